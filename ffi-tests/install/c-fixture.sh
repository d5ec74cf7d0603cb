#!/usr/bin/env bash
# Sourced by the C and C++ install tests.
# shellcheck source=ffi-tests/install/fixture.sh
source "$(dirname "${BASH_SOURCE[0]}")/fixture.sh"

# Runs shell block number $1 of docs/c.md in the current shell, so that its variables persist.
run_documented_commands() {
  local commands
  commands=$(print_example docs/c.md sh "$1")
  eval "$commands"
}

# Asserts that the file `output` ends with text block number $1 of docs/c.md.
assert_documented_output() {
  print_example docs/c.md text "$1" >expected
  tail -n "$(wc -l <expected)" output | diff expected -
}

# Runs the documented `make install` with a temporary HOME, and then enters an empty directory.
install_as_new_user() {
  # Builds first, because cargo needs the real HOME.
  run_make target/lib/libhalfopen.a
  export HOME=$temp_directory/home
  unset LD_LIBRARY_PATH PKG_CONFIG_PATH MAKEFLAGS MAKELEVEL DESTDIR
  cd "$root" || exit
  run_documented_commands 1 >/dev/null
  enter_empty_directory
}
