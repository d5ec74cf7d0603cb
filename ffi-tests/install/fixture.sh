#!/usr/bin/env bash
# Sourced by the install tests. Sets `root` to the repository and `temp_directory` to an empty
# directory that is removed on exit.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT

run_make() { make --silent --no-print-directory -C "$root" "$@"; }

# Usage: print_example MARKDOWN_FILE LANGUAGE [BLOCK_NUMBER]
print_example() { "$root/scripts/doc-example" "$root/$1" "${@:2}"; }

enter_empty_directory() { cd "$(mktemp -d "$temp_directory/XXXXXX")" || exit; }
