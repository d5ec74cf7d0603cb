package halfopenprom

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	halfopen "halfopen.dev/go"
	"halfopen.dev/go/internal/check"
)

func TestCollectorMatchesPrometheusText(t *testing.T) {
	var clock halfopen.ManualClock
	registry := check.Must(halfopen.NewRegistry(halfopen.Clock(&clock)))
	pedanticRegistry := prometheus.NewPedanticRegistry()
	pedanticRegistry.MustRegister(NewCollector(registry))
	check.Must(pedanticRegistry.Gather())

	check.NoError(t,
		registry.LoadText("test.toml", "[defaults]\nconsecutive_failures = 2\n[policies.fraud]\n[policies.\"a\\\"b\\\\c\\nd é\"]"),
		registry.AddBreaker("plain", check.Must(halfopen.New(halfopen.Clock(&clock)))),
		registry.AddKeyed("tenants", check.Must(halfopen.NewKeyed(halfopen.Clock(&clock)))),
	)
	for _, key := range []string{"", "", "\xff\n", "\xff\n", "\xfe", "\xfe"} {
		check.Must(registry.Policy("fraud")).Do(t.Context(), func(context.Context) error {
			clock.Advance(30 * time.Millisecond)
			return errors.New("down")
		}, halfopen.WithKey(key))
	}

	parser := expfmt.NewTextParser(model.LegacyValidation)
	parsedFamilies := check.Must(parser.TextToMetricFamilies(strings.NewReader(registry.PrometheusText())))
	gatheredFamilies := check.Must(pedanticRegistry.Gather())
	if len(gatheredFamilies) != len(parsedFamilies) || len(parsedFamilies) < 10 {
		t.Fatalf("gathered %d metric families, expected the %d of PrometheusText, and at least 10", len(gatheredFamilies), len(parsedFamilies))
	}
	for _, actual := range gatheredFamilies {
		expected := parsedFamilies[actual.GetName()]
		if actual.GetType() != expected.GetType() || actual.GetHelp() != expected.GetHelp() || !slices.Equal(formatSamples(actual), formatSamples(expected)) {
			t.Errorf("got %v, expected %v", actual, expected)
		}
	}
}

func TestLabelDistinguishesTwoRegistries(t *testing.T) {
	pedanticRegistry := prometheus.NewPedanticRegistry()
	for _, team := range []string{"payments", "search"} {
		registry := check.Must(halfopen.NewRegistry())
		check.NoError(t, registry.LoadText("test.toml", "[policies.fraud]"))
		prometheus.WrapRegistererWith(prometheus.Labels{"team": team}, pedanticRegistry).MustRegister(NewCollector(registry))
	}
	check.Contains(t, fmt.Sprint(formatSamples(check.Must(pedanticRegistry.Gather())[0])), `team="search"`)
}

func formatSamples(family *dto.MetricFamily) (lines []string) {
	for _, sample := range check.Must(expfmt.ExtractSamples(new(expfmt.DecodeOptions), family)) {
		lines = append(lines, sample.String())
	}
	slices.Sort(lines)
	return lines
}
