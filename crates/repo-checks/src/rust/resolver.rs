//! Resolves a path to the modules that define it, through aliases, re-exports and globs.

use super::module::{CRATE_ROOT, Module, ModuleIndex};

#[derive(Clone, Copy)]
enum Definition {
    Module(ModuleIndex),
    ItemIn(ModuleIndex),
}

/// Returns the modules that define the item which `path` names in the module `scope`. There are
/// none if `path` names a module, a local variable or an item of another crate.
pub fn find_defining_modules(
    modules: &[Module],
    scope: ModuleIndex,
    path: &[String],
) -> impl Iterator<Item = ModuleIndex> {
    let definitions = Resolver { modules, active_lookups: Vec::new() }.resolve_path(scope, path);
    definitions.into_iter().filter_map(|definition| match definition {
        Definition::ItemIn(index) => Some(index),
        Definition::Module(_) => None,
    })
}

/// Returns the module that defines the macro `name`, if the module `scope` neither defines it nor
/// imports it by path. `macro_rules!` has textual scope, so it needs no `use`.
pub fn find_macro_module(
    modules: &[Module],
    scope: ModuleIndex,
    name: &str,
) -> Option<ModuleIndex> {
    let is_imported = modules[scope].aliases.iter().any(|(alias, _)| alias == name);
    if is_imported || modules[scope].macros.contains(name) {
        return None;
    }
    modules.iter().position(|module| module.macros.contains(name))
}

struct Resolver<'a> {
    modules: &'a [Module],
    /// Stops the recursion in `use run::run` and in globs that import each other.
    active_lookups: Vec<(ModuleIndex, &'a str)>,
}

impl<'a> Resolver<'a> {
    fn resolve_path(&mut self, scope: ModuleIndex, path: &'a [String]) -> Vec<Definition> {
        let Some((name, prefix)) = path.split_last() else { return Vec::new() };
        if prefix.is_empty() {
            return self.resolve_name(scope, name);
        }
        let prefix_definitions = self.resolve_path(scope, prefix);
        let parents = select_modules(&prefix_definitions);
        if parents.is_empty() {
            // An associated item or an enum variant belongs to its type's module.
            return prefix_definitions;
        }
        let mut definitions = Vec::new();
        for parent in parents {
            match self.resolve_name(parent, name) {
                // A macro generates the item, or `parent` re-exports it from another crate.
                found if found.is_empty() => definitions.push(Definition::ItemIn(parent)),
                found => definitions.extend(found),
            }
        }
        definitions
    }

    fn resolve_name(&mut self, scope: ModuleIndex, name: &'a str) -> Vec<Definition> {
        let module = &self.modules[scope];
        match name {
            "crate" => return vec![Definition::Module(CRATE_ROOT)],
            "self" => return vec![Definition::Module(scope)],
            "super" => return module.parent.map(Definition::Module).into_iter().collect(),
            _ => {}
        }
        let children = module.children.iter().filter(|(child, _)| child == name);
        let mut definitions: Vec<_> =
            children.map(|&(_, index)| Definition::Module(index)).collect();
        if module.items.contains(name) {
            definitions.push(Definition::ItemIn(scope));
        }
        if !self.active_lookups.contains(&(scope, name)) {
            self.active_lookups.push((scope, name));
            let mut is_declared = !definitions.is_empty();
            for (_, path) in module.aliases.iter().filter(|(alias, _)| alias == name) {
                is_declared = true;
                definitions.extend(self.resolve_path(scope, path));
            }
            if !is_declared {
                definitions = self.resolve_through_globs(scope, name);
            }
            self.active_lookups.pop();
        }
        definitions
    }

    fn resolve_through_globs(&mut self, scope: ModuleIndex, name: &'a str) -> Vec<Definition> {
        let mut definitions = Vec::new();
        for glob in &self.modules[scope].globs {
            for source in select_modules(&self.resolve_path(scope, glob)) {
                definitions.extend(self.resolve_name(source, name));
            }
        }
        definitions
    }
}

fn select_modules(definitions: &[Definition]) -> Vec<ModuleIndex> {
    let get_module = |definition: &Definition| match *definition {
        Definition::Module(index) => Some(index),
        Definition::ItemIn(_) => None,
    };
    definitions.iter().filter_map(get_module).collect()
}
