//! The names that a Rust module defines, imports and refers to.

use crate::cycles::SourceFile;
use std::collections::BTreeSet;

/// An index into a crate's list of modules.
pub type ModuleIndex = usize;

pub const CRATE_ROOT: ModuleIndex = 0;

/// The segments of a path such as `crate::config::Config`.
pub type ItemPath = Vec<String>;

/// A file or an inline module. Declarations inside a function count as its module's.
pub struct Module {
    pub file: SourceFile,
    pub parent: Option<ModuleIndex>,
    /// A name can repeat here and in `aliases`, under different `cfg` conditions.
    pub children: Vec<(String, ModuleIndex)>,
    pub items: BTreeSet<String>,
    pub macros: BTreeSet<String>,
    /// The names that `use` declarations bind.
    pub aliases: Vec<(String, ItemPath)>,
    /// The prefixes of `use prefix::*` declarations.
    pub globs: Vec<ItemPath>,
    /// The paths in code and in private `use` declarations.
    pub references: BTreeSet<ItemPath>,
    /// The macros that are invoked by an unqualified name.
    pub invoked_macros: BTreeSet<String>,
}

impl Module {
    pub fn new(file: SourceFile, parent: Option<ModuleIndex>) -> Self {
        Self {
            file,
            parent,
            children: Vec::new(),
            items: BTreeSet::new(),
            macros: BTreeSet::new(),
            aliases: Vec::new(),
            globs: Vec::new(),
            references: BTreeSet::new(),
            invoked_macros: BTreeSet::new(),
        }
    }
}
