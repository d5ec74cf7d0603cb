module halfopen.dev/go/peers

go 1.27

require (
	github.com/cep21/circuit/v4 v4.0.0
	github.com/failsafe-go/failsafe-go v0.9.8
	github.com/sony/gobreaker/v2 v2.4.0
	golang.org/x/sys v0.51.0
	halfopen.dev/go v0.0.0
)

require github.com/bits-and-blooms/bitset v1.30.3 // indirect

replace halfopen.dev/go => ../
