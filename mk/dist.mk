# `make dist` writes one release archive per language to target/dist-archives. Each language adds to
# `dist-files` a target that populates target/dist-files/LANGUAGE.

.PHONY: dist dist-files dist-files-c dist-c licenses test-install

SHA256SUM = $(if $(filter Darwin,$(shell uname -s)),shasum -a 256,sha256sum)
ZIG_VERSION := 0.17.1
ZIG_DIRECTORY := target/zig-$(ZIG_VERSION)
ZIG := $(ZIG_DIRECTORY)/ziglang/zig

dist: dist-files
	rm -rf target/dist-archives
	scripts/archive target/dist-files/*
	cd target/dist-archives && $(SHA256SUM) *.tar.gz >SHA256SUMS

dist-files-c dist-files-go dist-files-java: licenses target/lib/portable.stamp

licenses:
	scripts/collect-licenses

# Relinks the shared library in target/lib against glibc 2.17, the oldest that Rust supports. Releases
# and tests depend on this; `make install` does not, so it needs no zig. With libgcc_s as an input,
# the library uses the same unwinder as its callers, instead of a private copy of zig's.
test-c: target/lib/portable.stamp
target/lib/portable.stamp: target/lib/libhalfopen.a
ifeq ($(filter x86_64-%-gnu,$(MAKE_HOST)),)
	touch $@
else
	scripts/link-elf-shared-lib target/lib/$$(readlink target/lib/libhalfopen.so) \
		$(ZIG) cc -target x86_64-linux-gnu.2.17 "$$($(CC) -print-file-name=libgcc_s.so.1)"
	touch $@
target/lib/portable.stamp: $(ZIG)
endif

$(ZIG):
	scripts/require-package pip3 python3-pip
	pip3 install --quiet --no-compile --target $(ZIG_DIRECTORY) ziglang==$(ZIG_VERSION)

dist-files: dist-files-c
dist-files-c:
	rm -rf target/dist-files/c
	scripts/install target/dist-files/c
	cp -r docs target/dist-files/c
	mkdir target/dist-files/c/examples
	cp examples/curl.c target/dist-files/c/examples

dist-c: dist-files-c
	scripts/archive target/dist-files/c

test: test-install
test-install:
	ffi-tests/install/rust
	ffi-tests/install/c
	ffi-tests/install/cpp
	ffi-tests/install/readme
	ffi-tests/install/release-archives
