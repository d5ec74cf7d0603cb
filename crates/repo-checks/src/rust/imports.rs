//! Groups Rust files into crates, and lists the imports within each crate.

use super::module::Module;
use super::parser::parse_crate;
use super::resolver::{find_defining_modules, find_macro_module};
use crate::cycles::Import;
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::PathBuf;

/// A crate root is a `lib.rs`, a `main.rs`, or any of `files` that no other declares as a module.
pub fn read_imports_by_crate(mut files: Vec<PathBuf>) -> Result<Vec<Vec<Import>>> {
    // Sorts each crate root before its modules.
    files.sort_by_cached_key(|file| {
        let is_root = file.ends_with("lib.rs") || file.ends_with("main.rs");
        (!is_root, file.components().count(), file.clone())
    });
    let mut parsed_files = BTreeSet::new();
    let mut imports_by_crate = Vec::new();
    for file in files {
        if !parsed_files.contains(&file) {
            let modules = parse_crate(&file)?;
            parsed_files.extend(modules.iter().map(|module| module.file.path.clone()));
            imports_by_crate.push(list_imports(&modules));
        }
    }
    Ok(imports_by_crate)
}

fn list_imports(modules: &[Module]) -> Vec<Import> {
    let mut imports = Vec::new();
    for (index, module) in modules.iter().enumerate() {
        let create_import = |target_index: usize, name| Import {
            from: module.file.clone(),
            to: modules[target_index].file.clone(),
            name,
        };
        for path in &module.references {
            let targets = find_defining_modules(modules, index, path);
            imports.extend(targets.map(|target| create_import(target, path.join("::"))));
        }
        for name in &module.invoked_macros {
            let target = find_macro_module(modules, index, name);
            imports.extend(target.map(|target| create_import(target, format!("{name}!"))));
        }
    }
    imports
}
