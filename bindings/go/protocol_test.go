package halfopen

import (
	"testing"
	"time"

	"halfopen.dev/go/internal/check"
)

type headers map[string][]string

func (h headers) getValues(name string) []string { return h[name] }

func TestHTTPVerdictPassesEachHeaderSeparately(t *testing.T) {
	for name, testCase := range map[string]struct {
		headers  headers
		expected Verdict
	}{
		"no header":       {nil, VerdictFailure},
		"empty value":     {headers{ShedHeader: {""}}, VerdictBackOff},
		"repeated header": {headers{"retry-after": {"2", "3"}}, VerdictFailure.WithRetryAfter(2 * time.Second)},
		"two headers":     {headers{"retry-after": {"2"}, ShedHeader: {"1"}}, VerdictBackOff.WithRetryAfter(2 * time.Second)},
		"invalid bytes":   {headers{"retry-after": {"2\x00"}, ShedHeader: {"\xff"}}, VerdictBackOff},
		"unknown header":  {headers{"x-retry-after": {"2"}}, VerdictFailure},
	} {
		t.Run(name, func(t *testing.T) {
			check.Equal(t, HTTPVerdict(503, testCase.headers.getValues), testCase.expected)
		})
	}
}

func TestGRPCVerdictReadsOnlyGRPCMetadata(t *testing.T) {
	const unavailable = 14
	metadata := headers{"grpc-retry-pushback-ms": {"250"}, "retry-after": {"2"}}
	check.Equal(t, GRPCVerdict(unavailable, metadata.getValues), VerdictFailure.WithRetryAfter(250*time.Millisecond))
}
