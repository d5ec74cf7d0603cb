module halfopen.dev/go

go 1.27
