//! `include/halfopen.h` is cbindgen's output for the current source. `make header` rewrites it.

use std::path::Path;
use std::{env, fs};

#[test]
fn committed_header_matches_the_source() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);

    let header_path = root.join("../../include/halfopen.h");
    if env::var_os("WRITE_HEADER").is_some() {
        fs::write(&header_path, &generated).unwrap();
    }
    assert!(
        fs::read(header_path).unwrap() == generated,
        "include/halfopen.h is out of date: run `make header`"
    );
}
