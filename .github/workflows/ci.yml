name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

# Pinned, because a newer clippy or rustfmt can reject unchanged code.
env:
  RUSTUP_TOOLCHAIN: 1.100.1

jobs:
  test:
    runs-on: ubuntu-24.04
    # The steps run as root in the container, so make installs the Debian packages that it needs.
    container: gcc:16
    steps:
      - uses: actions/checkout@v7
      - run: git config --global safe.directory "$PWD"
      - uses: ./.github/actions/install-toolchains
      - run: .ci/run

  platform:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux-x86_64-glibc, runner: ubuntu-24.04, container: "gcc:16" }
          - { name: linux-aarch64-glibc, runner: ubuntu-24.04-arm, container: "gcc:16" }
          - { name: linux-x86_64-musl, runner: ubuntu-24.04, alpine: true }
          - { name: linux-aarch64-musl, runner: ubuntu-24.04-arm, alpine: true }
          - { name: macos-x86_64, runner: macos-15-intel }
          - { name: macos-aarch64, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/install-toolchains
      - if: runner.os == 'macOS'
        run: |
          brew install gnu-tar
          echo "$(brew --prefix gnu-tar)/libexec/gnubin" >>"$GITHUB_PATH"
          echo MACOSX_DEPLOYMENT_TARGET=11.0 >>"$GITHUB_ENV"
      - if: ${{ !matrix.alpine }}
        run: |
          git config --global safe.directory "$PWD"
          make dist
          scripts/test-platform
      # JavaScript actions do not run in Alpine containers on ARM64, so this step starts its own.
      # Go and Maven do not depend on the libc, and are mounted from the host.
      - if: ${{ matrix.alpine }}
        run: |
          docker run --rm -w /src -v "$PWD:/src" -v "$(go env GOROOT):/opt/go" \
            -v "$(dirname "$(command -v mvn)")/..:/opt/maven" "rust:$RUSTUP_TOOLCHAIN-alpine" sh -ec '
            export PATH=/opt/go/bin:/opt/maven/bin:$PATH
            apk add bash build-base git openjdk25-jdk tar
            git config --global safe.directory /src
            make dist
            scripts/test-platform'
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.name }}
          path: target/dist-archives
