//go:build !cgo

package halfopen

// Go has no #error directive, so this type error carries the message.
var _ int = "halfopen needs cgo: install a C compiler, pkg-config and libhalfopen, then build with CGO_ENABLED=1"
