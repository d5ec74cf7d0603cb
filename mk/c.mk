.PHONY: install test-c soak-c lint-c format-c

PREFIX ?= /usr/local
C_FILES = git ls-files -z '*.c' '*.h' '*.cpp' '*.hpp' ':!include/halfopen.h' ':!*/halfopen-[0-9]*.h'

# A file target, so that `make && sudo make install` needs no cargo as root.
libs: target/lib/libhalfopen.a
target/lib/libhalfopen.a: Cargo.toml Cargo.lock $(shell find src crates packaging scripts -type f)
	scripts/build-libs
	@touch $@

# Not every shell expands the tilde in PREFIX=~/.local.
install: target/lib/libhalfopen.a
	scripts/install "$(DESTDIR)$(PREFIX:~/%=$(HOME)/%)"

C_DIALECT = -std=c23 -D_POSIX_C_SOURCE=200809L
CXX_DIALECT = -std=c++23
C_TEST_FLAGS = -g -O1 -pthread -Iinclude -Wall -Wextra -Wpedantic -Wshadow -Werror \
	-fsanitize=address,undefined -fno-sanitize-recover=all
C_TEST_LIBS = -Ltarget/lib -lhalfopen -Wl,-rpath,'$$ORIGIN/../lib'
C_TEST_HEADERS = $(wildcard include/*.h* include/*/* ffi-tests/c/*.h ffi-tests/c/*/*.h ffi-tests/cpp/*.hpp)
list_c_objects = $(patsubst ffi-tests/%,target/c/objects/%.o,$(wildcard $(addprefix ffi-tests/,$1)))

target/c/objects/%.c.o: ffi-tests/%.c $(C_TEST_HEADERS) mk/c.mk
	@mkdir -p $(@D)
	$(CC) $(C_DIALECT) $(C_TEST_FLAGS) -c $< -o $@

target/c/objects/%.cpp.o: ffi-tests/%.cpp $(C_TEST_HEADERS) mk/c.mk
	@mkdir -p $(@D)
	$(CXX) $(CXX_DIALECT) -Wconversion -Wold-style-cast $(C_TEST_FLAGS) -O0 -c $< -o $@

target/c/scenarios: $(call list_c_objects,c/scenarios.c)
target/c/abi: $(call list_c_objects,c/check.c c/abi/*.c)
target/c/old-program: $(call list_c_objects,c/check.c c/compatibility/old_program.c)
target/c/wrapper: $(call list_c_objects,c/check.c cpp/*.cpp)
target/c/curl-test: $(call list_c_objects,c/check.c c/curl.c)
target/c/wrapper: C_LINKER = $(CXX)
$(addprefix target/c/,scenarios abi old-program wrapper curl-test): target/lib/libhalfopen.a
	$(or $(C_LINKER),$(CC)) $(C_TEST_FLAGS) $(filter %.o,$^) $(C_TEST_LIBS) -o $@

target/c/curl: examples/curl.c include/halfopen.h mk/c.mk target/lib/libhalfopen.a
	scripts/require-package pkg-config pkg-config
	scripts/require-package libcurl.pc libcurl4-openssl-dev
	@mkdir -p $(@D)
	$(CC) $(C_DIALECT) $(C_TEST_FLAGS) $< $(C_TEST_LIBS) $$(pkg-config --cflags --libs libcurl) -o $@

# Usage: $(call run_doc_example,LANGUAGE,N,M,COMPILER)
# Compiles and runs LANGUAGE block N of docs/c.md, and compares its output with text block M.
define run_doc_example
scripts/doc-example docs/c.md $1 $2 | $4 $(C_TEST_FLAGS) -O0 - $(C_TEST_LIBS) -o target/c/doc-example
target/c/doc-example >target/c/doc-example.txt
scripts/doc-example docs/c.md text $3 | diff - target/c/doc-example.txt
endef

test: test-c
test-c: $(addprefix target/c/,abi old-program wrapper curl curl-test)
	ffi-tests/run c $(SCENARIOS)
	target/c/abi
	target/c/old-program
	ffi-tests/c/compatibility/check-header
	target/c/wrapper
	target/c/curl-test
	$(call run_doc_example,c,2,3,$(CC) -std=c23 -x c)
	$(call run_doc_example,cpp,2,4,$(CXX) $(CXX_DIALECT) -x c++)
	$(call run_doc_example,cpp,3,5,$(CXX) $(CXX_DIALECT) -x c++)
	$(call run_doc_example,c,3,6,$(CC) -std=c23 -x c)
	ffi-tests/c/symbols

soak: soak-c
soak-c: target/c/abi
	target/c/abi

# Selects the libstdc++ of $(CXX). Clang defaults to the system's, which may predate C++23.
CLANG_LIBSTDCXX_FLAG = --gcc-install-dir=$(dir $(shell $(CXX) -print-libgcc-file-name))

lint: lint-c
lint-c: $(call list_c_objects,c/*.c c/*/*.c cpp/*.cpp)
	scripts/require-package libcurl.pc libcurl4-openssl-dev
	scripts/require-package clang-format-22 clang-format-22
	scripts/require-package clang-tidy-22 clang-tidy-22
	$(C_FILES) | xargs -0r clang-format-22 --dry-run --Werror
	clang-tidy-22 --quiet $(wildcard examples/*.c ffi-tests/c/*.c ffi-tests/c/*/*.c) -- $(C_DIALECT) -Iinclude
	clang-tidy-22 --quiet include/halfopen.hpp -- $(CXX_DIALECT) -Iinclude $(CLANG_LIBSTDCXX_FLAG)

format: format-c
format-c:
	scripts/require-package clang-format-22 clang-format-22
	$(C_FILES) | xargs -0r clang-format-22 -i
