// Package coretables reads the library's settings table and enum names for tests, because a test
// file cannot use cgo.
package coretables

// #cgo pkg-config: --static halfopen-go
// #include <halfopen.h>
import "C"

// An Enum identifies one of the library's enums.
type Enum uint32

// The enums.
const (
	State    Enum = C.HALFOPEN_ENUM_STATE
	Cause    Enum = C.HALFOPEN_ENUM_CAUSE
	Reason   Enum = C.HALFOPEN_ENUM_REASON
	Guard    Enum = C.HALFOPEN_ENUM_GUARD
	Source   Enum = C.HALFOPEN_ENUM_SOURCE
	Priority Enum = C.HALFOPEN_ENUM_PRIORITY
	Outcome  Enum = C.HALFOPEN_ENUM_OUTCOME
	Jitter   Enum = C.HALFOPEN_ENUM_JITTER
	Defence  Enum = C.HALFOPEN_ENUM_DEFENCE
	Verdict  Enum = C.HALFOPEN_ENUM_VERDICT
)

// FirstReason is the number of the first Reason. Every other enum starts at 0.
const FirstReason = C.HALFOPEN_REJECTED_OPEN

// ListEnumNames returns the names of the values of enum, in numeric order. It returns nil for an
// unknown enum.
func ListEnumNames(enum Enum) (names []string) {
	for {
		name := C.halfopen_get_enum_name(C.halfopen_enum(enum), C.uint32_t(len(names)))
		if name == nil {
			return names
		}
		names = append(names, C.GoString(name))
	}
}

// GetSettingKinds maps the name of each setting to its kind, such as "duration".
func GetSettingKinds() map[string]string {
	kinds := map[string]string{}
	setting := C.halfopen_setting{size: C.sizeof_halfopen_setting}
	for i := C.size_t(0); C.halfopen_get_setting(i, &setting) == C.HALFOPEN_OK; i++ {
		kinds[C.GoString(setting.name)] = C.GoString(setting.kind)
	}
	return kinds
}
