//! Runs `check-import-cycles` on small source trees.

use std::fs;
use std::process::{Command, Output};

/// Each element of `files` is a relative path and the file's contents.
fn run_checker(files: &[(&str, &str)]) -> Output {
    let directory = tempfile::tempdir().unwrap();
    for (path, contents) in files {
        let path = directory.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_check-import-cycles"));
    command.arg(".").current_dir(&directory).output().unwrap()
}

#[track_caller]
fn assert_cycles(files: &[(&str, &str)], expected: &[&str]) {
    let output = run_checker(files);
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let stdout = String::from_utf8(output.stdout).unwrap();
    let cycles: Vec<_> = stdout.lines().filter(|line| line.contains(" cycle: ")).collect();
    assert_eq!(cycles, expected, "files: {files:?}");
    assert_eq!(output.status.success(), expected.is_empty());
}

#[test]
fn report_names_each_file_and_import_of_a_cycle() {
    let output = run_checker(&[
        ("lib.rs", "mod a; mod b; mod c;"),
        ("a.rs", "use crate::b::B; pub struct A;"),
        ("b.rs", "use crate::c::C; pub struct B;"),
        ("c.rs", "use crate::a::A; pub struct C;"),
    ]);
    let expected = "\
file cycle: a.rs -> b.rs -> c.rs -> a.rs
    a.rs imports `crate::b::B` from b.rs
    b.rs imports `crate::c::C` from c.rs
    c.rs imports `crate::a::A` from a.rs
import cycles: 1 in 4 files
";
    let stdout = String::from_utf8(output.stdout).unwrap();
    assert_eq!(stdout, expected);
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn every_form_of_reference_is_an_import() {
    let references = [
        "use super::b::B;",
        "use crate::{b::{B as _}};",
        "use crate::Renamed;",
        "use crate::prelude::B;",
        "use crate::b::*; fn run(_: B) {}",
        "use crate::b::{self as other}; fn run(_: Vec<other::B>) {}",
        "pub use crate::b::B; fn run(_: B) {}",
        "impl crate::b::B {}",
        "fn run() { use crate::b::B; }",
        "fn run() { crate::Renamed::new(); }",
        "fn run() { crate::b::GENERATED.get(); }",
        "fn run() { assert!(matches!(1, crate::b::B::ONE)); }",
        "fn run() { defined_in_b!(); }",
        "macro_rules! create { () => { $crate::b::B } }",
        "#[cfg(test)] mod tests { use super::super::b::B; }",
    ];
    for reference in references {
        let files = [
            (
                "lib.rs",
                "mod b; mod a; pub use b::B as Renamed; mod prelude { pub use crate::b::*; }",
            ),
            ("a.rs", &format!("pub struct A; {reference}")),
            ("b.rs", "use crate::a::A; pub struct B; macro_rules! defined_in_b { () => {} }"),
        ];
        assert_cycles(&files, &["file cycle: a.rs -> b.rs -> a.rs"]);
    }
}

#[test]
fn declarations_and_reexports_are_not_imports() {
    let files = [
        ("lib.rs", "mod a; mod run; pub use a::*; pub(crate) use run::run; pub struct Root;"),
        ("a.rs", "use crate::{Root, run}; pub struct A;"),
        ("run.rs", "use crate::Root; pub fn run() {}"),
    ];
    assert_cycles(&files, &[]);
}

#[test]
fn local_and_external_names_are_not_imports() {
    let files = [
        ("lib.rs", "mod a; mod b;"),
        ("a.rs", "use crate::b::*; use std::fmt::Error; pub struct A(Error); struct B; impl B {}"),
        ("b.rs", "use crate::a; pub struct B; pub struct Error; fn run(a: a::A) { dbg!(a.a); }"),
    ];
    assert_cycles(&files, &[]);
}

#[test]
fn parent_and_child_that_use_each_other_are_a_cycle() {
    let files = [
        ("main.rs", "mod a;"),
        ("a.rs", "mod child; pub struct A(child::Child);"),
        ("a/child.rs", "pub struct Child(Box<super::A>);"),
    ];
    assert_cycles(&files, &["file cycle: a.rs -> a/child.rs -> a.rs"]);
}

#[test]
fn directories_can_form_a_cycle_without_a_file_cycle() {
    let files = [
        ("lib.rs", "mod a; mod b;"),
        ("a/mod.rs", "pub mod high; pub mod low;"),
        ("a/high.rs", "use crate::b::B;"),
        ("a/low.rs", "pub struct Low;"),
        ("b/mod.rs", "use crate::a::low::Low; pub struct B;"),
    ];
    assert_cycles(&files, &["module cycle: crate::a -> crate::b -> crate::a"]);
}

#[test]
fn nested_directories_can_form_a_cycle() {
    let files = [
        ("lib.rs", "mod top;"),
        ("top/mod.rs", "mod a; mod b;"),
        ("top/a/mod.rs", "pub mod high; pub mod low;"),
        ("top/a/high.rs", "use crate::top::b::B;"),
        ("top/a/low.rs", "pub struct Low;"),
        ("top/b.rs", "use super::a::low::Low; pub struct B;"),
    ];
    assert_cycles(&files, &["module cycle: crate::top::a -> crate::top::b -> crate::top::a"]);
}

#[test]
fn path_attributes_are_followed_from_any_crate_root() {
    let files = [
        (
            "tests/suite.rs",
            r#"#[path = "../common/code"] mod code { pub mod a; } struct Root(code::a::A);"#,
        ),
        ("common/code/a.rs", r#"#[path = "other.rs"] mod b; pub struct A(b::B);"#),
        ("common/code/other.rs", "pub struct B(crate::Root);"),
    ];
    let expected = "file cycle: common/code/a.rs -> common/code/other.rs -> tests/suite.rs -> common/code/a.rs";
    assert_cycles(&files, &[expected, "module cycle: crate -> crate::code -> crate"]);
}

#[test]
fn headers_that_include_each_other_are_a_cycle() {
    let mut files = [
        ("include/all.hpp", "#include <vector>\n#include \"lib/a.hpp\""),
        ("include/lib/a.hpp", "#  include <lib/b.hpp>"),
        ("include/lib/b.hpp", "// #include \"../all.hpp\""),
    ];
    assert_cycles(&files, &[]);
    files[2].1 = "#include \"../all.hpp\"";
    let expected =
        "file cycle: include/all.hpp -> include/lib/a.hpp -> include/lib/b.hpp -> include/all.hpp";
    assert_cycles(&files, &[expected]);
}

#[test]
fn missing_or_invalid_source_is_an_error() {
    for (file, expected) in [
        (("lib.rs", "mod missing;"), "missing.rs"),
        (("lib.rs", "fn"), "cannot parse"),
        (("target/lib.rs", ""), "no source file found"),
    ] {
        let output = run_checker(&[file]);
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && stderr.contains(expected), "stderr: {stderr}");
    }
}
