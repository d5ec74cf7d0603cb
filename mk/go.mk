.PHONY: install-go dist-files-go dist-go test-go soak-go lint-go format-go bench-go go-tools

GO = ffi-tests/go/go
GO_SOURCE_DIRECTORIES = bindings/go ffi-tests/go ffi-tests/cluster/nodes/go
GO_MODULES = $(GO_SOURCE_DIRECTORIES) $(addprefix bindings/go/,halfopengrpc halfopenprom peers tools)
GO_PACKAGER = target/go/package-modules
GO_PACKAGE_MODULES = umask 022 && $(GO_PACKAGER) "v$$(scripts/print-version)"

go-tools: target/lib/libhalfopen.a
	@scripts/require-package pkg-config pkg-config

# A file target, so that `sudo make install-go` needs no Go toolchain once it is built.
$(GO_PACKAGER): bindings/go/tools/go.mod $(wildcard bindings/go/tools/package-modules/*.go)
	go -C bindings/go/tools build -buildvcs=false -o "$(CURDIR)/$@" ./package-modules
	@touch $@

install-go: install $(GO_PACKAGER)
	$(GO_PACKAGE_MODULES) "$(DESTDIR)$(PREFIX:~/%=$(HOME)/%)"

dist-files: dist-files-go
dist-files-go: target/lib/libhalfopen.a $(GO_PACKAGER)
	rm -rf target/dist-files/go
	scripts/install target/dist-files/go
	$(GO_PACKAGE_MODULES) target/dist-files/go
	cp -r docs target/dist-files/go

dist-go: dist-files-go
	scripts/archive target/dist-files/go

# -count=1 disables Go's test result cache, which does not track the library.
test: test-go
test-go: go-tools
	ffi-tests/run go $(SCENARIOS)
	$(GO) -C bindings/go test -count=1
	$(GO) -C bindings/go test -count=1 -race ./...
	GOEXPERIMENT=cgocheck2 $(GO) -C bindings/go test -count=1 ./...
	$(GO) -C bindings/go/halfopengrpc test -count=1 -race
	$(GO) -C bindings/go/halfopenprom test -count=1
	$(GO) -C bindings/go/peers test -count=1
	$(GO) -C ffi-tests/go test -count=1 -race
	ffi-tests/install/go

soak: soak-go
soak-go: go-tools
	for module in bindings/go bindings/go/peers ffi-tests/go; do $(GO) -C $$module test -count=1 || exit; done

# bindings/go/tools/go.mod pins the version of staticcheck.
lint: lint-go
lint-go: go-tools
	gofmt -d $(GO_SOURCE_DIRECTORIES) | (! grep '')
	for module in $(GO_MODULES); do $(GO) -C $$module vet ./... || exit; done
	staticcheck=$$(go -C bindings/go/tools tool -n staticcheck) && \
	for module in $(GO_MODULES); do (cd $$module && "$(CURDIR)/ffi-tests/go/with-library" "$$staticcheck" ./...) || exit; done

format: format-go
format-go:
	gofmt -w $(GO_SOURCE_DIRECTORIES)

bench: bench-go
bench-go: go-tools
	mkdir -p target/bench
	$(GO) -C bindings/go/peers test -run '^$$' -bench . -benchtime 1x -csv "$(CURDIR)/target/bench/go.csv"
