package halfopen

// #include <halfopen.h>
// #cgo noescape halfopen_classify_response_packed
// #cgo nocallback halfopen_classify_response_packed
import "C"

import (
	"strings"
	"unsafe"
)

// The names of the headers, or gRPC metadata, that a server sets on a response. Any value counts.
const (
	ShedHeader    = C.HALFOPEN_SHED_HEADER    // The server shed the request.
	RetriedHeader = C.HALFOPEN_RETRIED_HEADER // The failure was already retried downstream.
)

// A protocol holds what is needed to pass the headers of a response to the library.
type protocol struct {
	id C.halfopen_protocol
	// headerNames lists the headers that the library's rules read.
	headerNames []string
	// mergeValues reduces the values of a repeated header to one.
	mergeValues func([]string) string
}

var (
	httpProtocol = newProtocol(C.HALFOPEN_PROTOCOL_HTTP, func(values []string) string { return values[0] })
	grpcProtocol = newProtocol(C.HALFOPEN_PROTOCOL_GRPC, func(values []string) string { return strings.Join(values, ",") })
)

func newProtocol(id C.halfopen_protocol, mergeValues func([]string) string) *protocol {
	p := &protocol{id: id, mergeValues: mergeValues}
	for {
		name := C.halfopen_get_header_name(id, C.size_t(len(p.headerNames)))
		if name == nil {
			return p
		}
		p.headerNames = append(p.headerNames, C.GoString(name))
	}
}

func (p *protocol) classifyResponse(status C.int32_t, getValues func(name string) []string) Verdict {
	var data string
	lengths := make([]C.int32_t, len(p.headerNames))
	for i, name := range p.headerNames {
		lengths[i] = -1
		if values := getValues(name); len(values) > 0 {
			value := p.mergeValues(values)
			data, lengths[i] = data+value, C.int32_t(len(value))
		}
	}
	return Verdict(C.halfopen_classify_response_packed(p.id, status, borrowBytes(data), unsafe.SliceData(lengths), C.size_t(len(lengths))))
}

// HTTPVerdict classifies a response by its status and headers, as docs/http.md specifies:
// HTTPVerdict(r.StatusCode, r.Header.Values). It calls header with lower-case names.
func HTTPVerdict(status int, header func(name string) []string) Verdict {
	return httpProtocol.classifyResponse(C.int32_t(status), header)
}

// GRPCVerdict classifies a gRPC status code and its metadata, as docs/http.md specifies.
func GRPCVerdict(code uint32, metadata func(name string) []string) Verdict {
	return grpcProtocol.classifyResponse(C.int32_t(code), metadata)
}

// IsIdempotent reports whether an HTTP request may be retried, given its method and the value of
// its Idempotency-Key header.
func IsIdempotent(method, idempotencyKey string) bool {
	return C.halfopen_is_idempotent(toCString(method), toCString(idempotencyKey)) != 0
}
