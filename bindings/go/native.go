package halfopen

// Helpers for calls into libhalfopen. Two invariants hold in every file that imports C:
//
//  1. A method that uses a native pointer keeps the memory's owner alive until the use ends.
//  2. The library never calls back or retains a Go pointer, so arguments may stay on the stack.

// #cgo pkg-config: --static halfopen-go
// #include <halfopen.h>
import "C"

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// abiVersion is the version that this package requires. The installed header may differ.
const abiVersion = 1

func init() {
	if err := checkABI(C.HALFOPEN_ABI_VERSION, uint32(C.halfopen_abi_version())); err != nil {
		panic(err)
	}
}

func checkABI(headerVersion, libraryVersion uint32) error {
	if headerVersion == abiVersion && libraryVersion == abiVersion {
		return nil
	}
	return fmt.Errorf("halfopen: this package needs ABI version %d, but halfopen.h had %d and libhalfopen has %d: "+
		"install the library of the same release, and rebuild with go build -a", abiVersion, headerVersion, libraryVersion)
}

// An owner's native memory is freed when the owner becomes unreachable. It is a separate
// allocation, so that a copy of the struct that refers to it also keeps the memory alive.
type owner struct {
	// registries is the set of registries that contain the object. It keeps their watches and
	// listeners alive while the object is in use.
	registries sync.Map
}

// Estimates of native memory that the library does not measure, or that grows with use.
const (
	policyBytes   = 32 << 10 // Excludes the policy's breaker.
	keyedBytes    = 256 << 10
	registryBytes = 256 << 10
)

// newOwner returns an owner of nativeBytes of memory, which the function free releases.
func newOwner(nativeBytes uint64, free func()) *owner {
	// The garbage collector is paced by Go allocations, so allocate as much garbage as there is
	// native memory. A Builder does not zero its buffer, which makes this cheap.
	new(strings.Builder).Grow(int(nativeBytes))
	o := new(owner)
	runtime.AddCleanup(o, func(free func()) { free() }, free)
	return o
}

// newStatusError returns the error for a negative status.
func newStatusError(status C.halfopen_status) error {
	if status == C.HALFOPEN_ERROR_NULL {
		return errors.New("halfopen: use of a zero value: create it with New, NewKeyed, NewPolicy or NewRegistry")
	}
	return errors.New("halfopen: " + C.GoString(C.halfopen_status_text(status)))
}

// panicOnError checks the status of a call that only a programming error can make fail.
func panicOnError(status C.halfopen_status) {
	if status < 0 {
		panic(newStatusError(status))
	}
}

// callWithErrorOutput runs call, and returns the message that it writes on failure as an error.
func callWithErrorOutput(call func(*C.halfopen_error) C.halfopen_status) error {
	var errorOutput C.halfopen_error
	if call(&errorOutput) < 0 {
		return errors.New("halfopen: " + decodeString(errorOutput.message[:]))
	}
	return nil
}

// toHandle converts a native pointer to an integer, so that a hot call skips cgo's pointer check.
func toHandle(native unsafe.Pointer) C.uintptr_t { return C.uintptr_t(uintptr(native)) }

// toCString returns a NUL-terminated copy of text. It escapes each NUL, which would truncate it.
func toCString(text string) *C.char {
	return (*C.char)(unsafe.Pointer(unsafe.StringData(strings.ReplaceAll(text, "\x00", `\0`) + "\x00")))
}

// borrowBytes returns a non-nil pointer to the bytes of text, for a call that also takes a length.
func borrowBytes(text string) *C.char {
	if text == "" {
		text = " "
	}
	return (*C.char)(unsafe.Pointer(unsafe.StringData(text)))
}

func copyText(text C.halfopen_text) string {
	return strings.Clone(unsafe.String((*byte)(unsafe.Pointer(text.data)), text.len))
}

// toDuration saturates at the maximum Duration.
func toDuration(ns C.uint64_t) time.Duration { return time.Duration(min(ns, math.MaxInt64)) }

// toNanoseconds treats a negative duration as zero, as package time does.
func toNanoseconds(duration time.Duration) C.uint64_t { return C.uint64_t(max(duration, 0)) }

func asAtomic(address *C.uint64_t) *atomic.Uint64 {
	return (*atomic.Uint64)(unsafe.Pointer(address))
}

func getEnumName(enum C.halfopen_enum, value uint32) string {
	if name := C.halfopen_get_enum_name(enum, C.uint32_t(value)); name != nil {
		return C.GoString(name)
	}
	return "unknown"
}

// decodeString copies a NUL-terminated array. C.GoString would move the array's struct to the heap.
func decodeString(array []C.char) string {
	arrayBytes := unsafe.Slice((*byte)(unsafe.Pointer(&array[0])), len(array))
	return string(arrayBytes[:bytes.IndexByte(arrayBytes, 0)])
}
