module halfopen.dev/go/ffi-tests

go 1.27

require halfopen.dev/go v0.0.0

replace halfopen.dev/go => ../../bindings/go
