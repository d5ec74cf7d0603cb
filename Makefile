# make          build the C libraries in target/lib
# make install  install them under PREFIX
# make dist     write the release archives to target/dist-archives
# make test     run every test, with small iteration counts
# make soak     run the randomised and concurrent tests with full iteration counts, and the fuzzers
# make lint     check formatting, lints and import cycles
# make format   apply the formatters
# make bench    benchmark every language, and update docs/performance.md
#
# Each file in mk/ adds its own prerequisites to these targets.

.PHONY: test soak lint format bench lint-shell lint-imports
.DEFAULT_GOAL := libs
.NOTPARALLEL:

SCENARIOS := $(wildcard ffi-tests/scenarios/*.txt)

include mk/rust.mk mk/c.mk mk/go.mk mk/java.mk mk/cluster.mk mk/dist.mk

# The tests of every language read this variable.
soak-%: export HALFOPEN_SOAK := 1

lint: lint-shell lint-imports

lint-shell:
	scripts/require-package shellcheck shellcheck
	git grep -l '^#!/usr/bin/env bash' | xargs shellcheck

lint-imports:
	cargo run --quiet -p halfopen-repo-checks -- .

bench:
	benches/describe-host >target/bench/machine.md
	cargo run --quiet -p halfopen-bench-report -- update-docs
