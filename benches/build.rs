//! Compiles `from_c.c`, and links the benchmarks to the shared library that `make libs` builds.

fn main() {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
    cc::Build::new()
        .file("from_c.c")
        .std("c23")
        .include(format!("{root}/include"))
        .warnings_into_errors(true)
        .compile("from_c");
    println!("cargo::rerun-if-changed=from_c.c");
    println!("cargo::rerun-if-changed={root}/include/halfopen.h");
    println!("cargo::rustc-link-arg-benches=-L{root}/target/lib");
    println!("cargo::rustc-link-arg-benches=-lhalfopen");
    println!("cargo::rustc-link-arg-benches=-Wl,-rpath,{root}/target/lib");
}
