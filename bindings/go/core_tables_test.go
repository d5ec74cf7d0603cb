package halfopen

// These tests fail if the typed options or the enums disagree with the library's tables.

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"halfopen.dev/go/internal/check"
	"halfopen.dev/go/internal/coretables"
)

// typedOptions lists the function of each typed option.
var typedOptions = []any{
	FailureRate, SlowRate, SlowAfter, FailureCount, ConsecutiveFailures, ConsecutiveWithin, Window, WindowCalls,
	Buckets, MinCalls, QuietCalls, OpenFor, OpenBackoff, OpenMax, OpenJitter, Probes, ProbeFailures, ProbeTimeout,
	Ramp, HungAfter, Enforce, MaxKeys, KeyIdle, ParentKeys, ParentRate, Cluster, ClusterName, ClusterNode,
	Only, Timeout, Deadline, Attempts, RetryBase, RetryCap, RetryJitter, RetryBudget, RetryFloor,
	Bulkhead, BulkheadQueue, BulkheadWait, ShedLow, ShedNormal,
}

// parameterTypesByKind lists the parameter types of the options that a setting of each kind needs.
var parameterTypesByKind = map[string][]string{
	"count":    {"int"},
	"duration": {"time.Duration"},
	"percent":  {"halfopen.Rate"},
	"factor":   {"float64"},
	"flag":     {"bool"},
	"window":   {"time.Duration", "int"},
	"jitter":   {"halfopen.Jitter"},
	"defences": {"[]halfopen.Defence"},
	"url":      {"string"},
	"label":    {"string"},
}

func TestTypedOptionsMatchSettingsTable(t *testing.T) {
	parameterTypes := map[string][]string{}
	for _, option := range typedOptions {
		function := reflect.ValueOf(option)
		parameterType, call := function.Type().In(0), function.Call
		if function.Type().IsVariadic() {
			call = function.CallSlice
		}
		result := call([]reflect.Value{reflect.Zero(parameterType)})[0].Interface().(Option)
		name := newConfig([]Option{result}).settings[0].name
		parameterTypes[name] = append(parameterTypes[name], parameterType.String())
	}
	for name, kind := range coretables.GetSettingKinds() {
		actual, expected := parameterTypes[name], parameterTypesByKind[kind]
		if len(actual) == 0 || !slices.Equal(actual, expected) {
			t.Errorf("setting %s of kind %s has options of types %v, expected %v", name, kind, actual, expected)
		}
		delete(parameterTypes, name)
	}
	for name := range parameterTypes {
		t.Errorf("an option sets %s, which is not in the settings table", name)
	}
}

func TestTypedOptionsListIsComplete(t *testing.T) {
	listed := []string{"Set", "Clock", "Classify"}
	for _, option := range typedOptions {
		_, name, _ := strings.CutLast(runtime.FuncForPC(reflect.ValueOf(option).Pointer()).Name(), ".")
		listed = append(listed, name)
	}
	slices.Sort(listed)
	check.Elements(t, parseExportedNames()["Option"], listed...)
}

// enumConstants lists the constants of each enum type, by Go name.
var enumConstants = map[coretables.Enum]map[string]any{
	coretables.State: {
		"StateClosed": StateClosed, "StateOpen": StateOpen, "StateHalfOpen": StateHalfOpen,
		"StateForcedOpen": StateForcedOpen, "StateForcedClosed": StateForcedClosed,
	},
	coretables.Cause: {
		"CauseFailureRate": CauseFailureRate, "CauseQuietFailureRate": CauseQuietFailureRate, "CauseSlowRate": CauseSlowRate,
		"CauseFailureCount": CauseFailureCount, "CauseConsecutiveFailures": CauseConsecutiveFailures,
		"CauseWaitOver": CauseWaitOver, "CauseProbesPassed": CauseProbesPassed, "CauseProbesFailed": CauseProbesFailed,
		"CauseTripped": CauseTripped, "CauseForced": CauseForced, "CauseReset": CauseReset,
		"CausePeerPassed": CausePeerPassed, "CausePeerFailed": CausePeerFailed, "CauseOrdered": CauseOrdered,
	},
	coretables.Reason: {
		"ReasonOpen": ReasonOpen, "ReasonProbing": ReasonProbing, "ReasonRamping": ReasonRamping, "ReasonForced": ReasonForced,
	},
	coretables.Guard: {
		"GuardDependency": GuardDependency, "GuardTimeout": GuardTimeout, "GuardDeadline": GuardDeadline,
		"GuardBudget": GuardBudget, "GuardBreaker": GuardBreaker, "GuardBulkhead": GuardBulkhead,
		"GuardShedding": GuardShedding, "GuardCancelled": GuardCancelled,
	},
	coretables.Source: {
		"SourceBreaker": SourceBreaker, "SourceKey": SourceKey, "SourceOverflow": SourceOverflow, "SourceParent": SourceParent,
	},
	coretables.Priority: {"PriorityNormal": PriorityNormal, "PriorityLow": PriorityLow, "PriorityHigh": PriorityHigh},
	coretables.Outcome:  {"Success": Success, "Failure": Failure, "Ignored": Ignored},
	coretables.Jitter:   {"JitterFull": JitterFull, "JitterEqual": JitterEqual, "JitterNone": JitterNone},
	coretables.Defence: {
		"DefenceBreaker": DefenceBreaker, "DefenceTimeout": DefenceTimeout, "DefenceRetry": DefenceRetry,
		"DefenceBulkhead": DefenceBulkhead,
	},
	coretables.Verdict: {
		"VerdictSuccess": VerdictSuccess, "VerdictFailure": VerdictFailure, "VerdictIgnored": VerdictIgnored,
		"VerdictTimeout": VerdictTimeout, "VerdictUnreachable": VerdictUnreachable, "VerdictBackOff": VerdictBackOff,
		"VerdictConflict": VerdictConflict,
	},
}

func TestEnumsMatchLibraryNamesAndNumbers(t *testing.T) {
	declaredNames := parseExportedNames()
	for enum, constants := range enumConstants {
		goNames := slices.Sorted(maps.Keys(constants))
		typeName := reflect.TypeOf(constants[goNames[0]]).Name()
		t.Run(typeName, func(t *testing.T) {
			check.Elements(t, declaredNames[typeName], goNames...)
			libraryNames := coretables.ListEnumNames(enum)
			check.Equal(t, len(goNames), len(libraryNames))
			for _, goName := range goNames {
				index := slices.IndexFunc(libraryNames, func(name string) bool {
					return strings.EqualFold(strings.ReplaceAll(name, "_", ""), strings.TrimPrefix(goName, typeName))
				})
				if index < 0 {
					t.Fatalf("%s matches none of the library's names %v", goName, libraryNames)
				}
				checkEnumConstant(t, constants[goName], libraryNames[index], index)
			}
		})
	}
	// The library has no further enum.
	check.Elements(t, coretables.ListEnumNames(coretables.Enum(len(enumConstants))))
}

func checkEnumConstant(t *testing.T, constant any, expectedName string, index int) {
	t.Helper()
	switch constant := constant.(type) {
	case Jitter, Defence: // These are strings, and have no number.
		check.Equal(t, fmt.Sprint(constant), expectedName)
	case Reason:
		check.Equal(t, int(constant), coretables.FirstReason+index)
	case State, Cause, Guard, Source:
		check.Equal(t, fmt.Sprint(constant), expectedName)
		check.Equal(t, reflect.ValueOf(constant).Uint(), uint64(index))
	default:
		check.Equal(t, reflect.ValueOf(constant).Uint(), uint64(index))
	}
}

func TestArraysIndexedByEnumsCoverEveryValue(t *testing.T) {
	check.Equal(t, len(PolicySnapshot{}.stoppedCounts), len(coretables.ListEnumNames(coretables.Guard)))
	check.Equal(t, len(new(Breaker).rejections), coretables.FirstReason+len(coretables.ListEnumNames(coretables.Reason)))
}

func TestUndefinedEnumValuesAreNamedUnknown(t *testing.T) {
	check.Equal(t, fmt.Sprint(State(99), Cause(99), Guard(99), Source(99)), "unknown unknown unknown unknown")
}

// parseExportedNames maps a type name to the sorted names of this package's exported constants of
// that type. For Option, it lists the exported functions that return one.
func parseExportedNames() map[string][]string {
	names := map[string][]string{}
	addName := func(typeExpression ast.Expr, name *ast.Ident) {
		if typeName, ok := typeExpression.(*ast.Ident); ok && name.IsExported() {
			names[typeName.Name] = append(names[typeName.Name], name.Name)
			slices.Sort(names[typeName.Name])
		}
	}
	for _, path := range check.Must(filepath.Glob("*.go")) {
		for node := range ast.Preorder(check.Must(parser.ParseFile(token.NewFileSet(), path, nil, 0))) {
			switch node := node.(type) {
			case *ast.ValueSpec:
				addName(node.Type, node.Names[0])
			case *ast.FuncDecl:
				if results := node.Type.Results; results != nil && fmt.Sprint(results.List[0].Type) == "Option" {
					addName(results.List[0].Type, node.Name)
				}
			}
		}
	}
	return names
}
