name: Install toolchains
description: Installs the versions of Rust, Go, Java, Maven and CMake that the project requires.
runs:
  using: composite
  steps:
    - uses: dtolnay/rust-toolchain@master
      with:
        toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
        components: clippy,rustfmt
    - uses: actions/setup-go@v7
      with:
        go-version: "1.27"
        cache: false
    - uses: actions/setup-java@v6
      with:
        distribution: temurin
        java-version: 25
    - uses: stCarolas/setup-maven@v5
      with:
        maven-version: 3.10.3
    - uses: jwlawson/actions-setup-cmake@v2
      with:
        cmake-version: 4.4.x
