# CASES         a regular expression that selects the cases of `make bench-rust`
# ONLY          text that selects the mutants of `make mutants` by name
# FUZZ_SECONDS  the duration of `make fuzz`, per fuzz target
# FUZZ_TARGETS  the fuzz targets that it runs

.PHONY: libs header settings-docs cli-docs cli-tools test-rust test-cli test-ops test-fuzz tsan loom mutants fuzz
.PHONY: soak-rust soak-loom lint-rust lint-loom lint-fuzz format-rust bench-rust bench-cli

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(notdir $(wildcard fuzz/seeds/*))

# mk/cluster.mk runs the cluster tests.
WORKSPACE_TEST_FLAGS := --workspace --all-features --exclude halfopen-benches --exclude halfopen-cluster-tests
# Capturing a backtrace would overflow the small stack of a loom thread.
LOOM_TEST := cd loom-tests && RUST_BACKTRACE=0 cargo test --quiet --lib

test: test-rust test-ops test-fuzz tsan loom mutants
soak: soak-rust soak-loom mutants fuzz
lint: lint-rust lint-loom lint-fuzz
format: format-rust
bench: bench-rust bench-cli

# Libraries and generated files

libs:
	scripts/build-libs

header:
	WRITE_HEADER=1 cargo test --quiet -p halfopen-capi --test header

settings-docs:
	WRITE_DOCS=1 cargo test --quiet -p halfopen --test settings

cli-docs:
	WRITE_DOCS=1 cargo test --quiet -p halfopen-cli transcripts

# Tests

cli-tools: redis-server
	scripts/require-package tmux tmux

test-rust: cli-tools
	cargo test $(WORKSPACE_TEST_FLAGS)
	ffi-tests/run rust $(SCENARIOS)

# A subset of test-rust.
test-cli: cli-tools
	cargo test --quiet -p halfopen-cli

# WORKSPACE_TEST_FLAGS selects the same features as in test-rust, so no dependency is rebuilt.
test-ops:
	ops/require-prometheus
	promtool check rules ops/alerts.yml
	promtool test rules ops/alerts_test.yml
	cargo build --quiet $(WORKSPACE_TEST_FLAGS) --example checkout --bin halfopen-ops-check
	target/debug/halfopen-ops-check target/debug/examples/checkout

test-fuzz:
	cd fuzz && cargo test --quiet

# RUSTC_BOOTSTRAP: -Zsanitizer is unstable, although the stable toolchain includes its runtime.
# --target: keeps RUSTFLAGS from applying to build scripts.
# --skip: ThreadSanitizer does not support starting threads after fork, and cannot see the
# synchronisation of a OnceLock inside the uninstrumented standard library.
tsan:
	RUSTC_BOOTSTRAP=1 RUSTFLAGS='-Zsanitizer=thread -Cunsafe-allow-abi-mismatch=sanitizer' \
	TSAN_OPTIONS='halt_on_error=1 suppressions=tests/stress/tsan.supp' \
	cargo test --release -p halfopen --test stress \
		--target-dir target/tsan --target "$$(rustc --print host-tuple)" \
		-- --test-threads=1 --skip fork:: --skip concurrent_subscriptions_are_all_registered

loom:
	$(LOOM_TEST)

# Depends on `loom`: a model's failure detects a mutant only if the model passes without it.
mutants: loom
	cd loom-tests && cargo run --quiet --package mutants -- $(ONLY)

# Soak tests

soak-rust:
	cargo test --release -p halfopen --lib --test breaker --test keyed --test stress

# The run takes longer than the build, so every crate is optimised.
soak-loom:
	export CARGO_PROFILE_DEV_OPT_LEVEL=3 CARGO_TARGET_DIR=target/soak && $(LOOM_TEST)

fuzz:
	fuzz/run $(FUZZ_SECONDS) $(FUZZ_TARGETS)

# Linters and formatters

# Usage: $(call lint_each_feature,PACKAGE,FEATURES)
# --all-features cannot detect code that fails to compile when a feature is off.
lint_each_feature = for feature in '' $2; do \
	cargo clippy --quiet -p $1 --features "$$feature" -- --deny warnings || exit; done

lint-rust:
	cargo fmt --all --check
	cargo clippy --quiet --workspace --all-targets --all-features -- --deny warnings
	$(call lint_each_feature,halfopen,keyed policy)
	$(call lint_each_feature,halfopen-tower,axum hyper reqwest tonic)
	cargo clippy --quiet -p halfopen-capi --no-default-features -- --deny warnings
	RUSTDOCFLAGS='--deny warnings' cargo doc --quiet --no-deps --all-features -p halfopen -p halfopen-tower

lint-loom:
	cd loom-tests && cargo fmt --all --check
	cd loom-tests && cargo clippy --quiet --workspace --exclude subject --all-targets --no-deps -- --deny warnings

lint-fuzz:
	cd fuzz && cargo fmt --check
	cd fuzz && cargo clippy --quiet --all-targets --features libfuzzer --no-deps -- --deny warnings

format-rust:
	cargo fmt --all
	cd loom-tests && cargo fmt --all
	cd fuzz && cargo fmt

# Benchmarks

bench-rust: libs redis-server
	cargo bench --quiet -p halfopen-benches -- --quiet '$(CASES)'

bench-cli:
	mkdir -p target/bench
	cargo bench --quiet -p halfopen-cli --bench speed >target/bench/cli.md
	@cat target/bench/cli.md
