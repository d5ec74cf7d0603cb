//! Reads the `#include` directives of C and C++ headers.

use crate::cycles::{Import, SourceFile};
use anyhow::{Context, Result};
use std::fs;
use std::path::PathBuf;

/// Returns every inclusion of one of `headers` by another. Each ancestor directory of the including
/// file counts as an include directory.
pub fn read_includes(headers: &[PathBuf]) -> Result<Vec<Import>> {
    let create_file = |path| SourceFile { path, module_path: Vec::new() };
    let mut imports = Vec::new();
    for header in headers {
        let source = fs::read_to_string(header).with_context(|| header.display().to_string())?;
        for name in source.lines().filter_map(parse_include) {
            let included = header
                .ancestors()
                .filter_map(|directory| directory.join(name).canonicalize().ok())
                .find(|path| headers.contains(path));
            imports.extend(included.map(|included| Import {
                from: create_file(header.clone()),
                to: create_file(included),
                name: name.to_owned(),
            }));
        }
    }
    Ok(imports)
}

fn parse_include(line: &str) -> Option<&str> {
    let operand = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    operand.split(['"', '<', '>']).nth(1)
}
