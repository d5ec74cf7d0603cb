//! Parses a crate into a list of modules, following its `mod` declarations.

use super::module::{ItemPath, Module, ModuleIndex};
use crate::cycles::SourceFile;
use anyhow::{Context, Result};
use proc_macro2::{TokenStream, TokenTree};
use std::fs;
use std::path::{Path, PathBuf};
use syn::visit::{self, Visit};
use syn::{Expr, ExprLit, Item, ItemMod, ItemUse, Lit, UseTree, Visibility};

pub fn parse_crate(root_file: &Path) -> Result<Vec<Module>> {
    let mut modules = Vec::new();
    parse_file(&mut modules, root_file, vec!["crate".to_owned()], None, None)?;
    Ok(modules)
}

/// The context in which a module's `mod` declarations are resolved.
struct Location {
    module_path: ItemPath,
    default_directory: PathBuf,
    path_attribute_directory: PathBuf,
}

/// `subdirectory` holds the file's children. It is `None` if they are beside it, as for `mod.rs`.
fn parse_file(
    modules: &mut Vec<Module>,
    path: &Path,
    module_path: ItemPath,
    parent: Option<ModuleIndex>,
    subdirectory: Option<&str>,
) -> Result<()> {
    let describe_error = || format!("cannot parse {}", path.display());
    let source = fs::read_to_string(path).with_context(describe_error)?;
    let syntax = syn::parse_file(&source).with_context(describe_error)?;
    let location = Location {
        module_path: module_path.clone(),
        default_directory: path.with_file_name(subdirectory.unwrap_or_default()),
        path_attribute_directory: path.with_file_name(""),
    };
    let module = Module::new(SourceFile { path: path.canonicalize()?, module_path }, parent);
    parse_module(modules, module, &syntax.items, &location)
}

/// Appends `module`, and then its descendants, to `modules`.
fn parse_module(
    modules: &mut Vec<Module>,
    module: Module,
    items: &[Item],
    location: &Location,
) -> Result<()> {
    let mut collector = NameCollector { module, child_declarations: Vec::new() };
    items.iter().for_each(|item| collector.visit_item(item));
    let index = modules.len();
    modules.push(collector.module);
    for declaration in collector.child_declarations {
        let child = (declaration.ident.to_string(), modules.len());
        modules[index].children.push(child);
        parse_child(modules, index, declaration, location)?;
    }
    Ok(())
}

fn parse_child(
    modules: &mut Vec<Module>,
    parent: ModuleIndex,
    declaration: &ItemMod,
    location: &Location,
) -> Result<()> {
    let name = declaration.ident.to_string();
    let module_path = append_segment(&location.module_path, &name);
    let explicit_path =
        read_path_attribute(declaration).map(|path| location.path_attribute_directory.join(path));
    let default_path = location.default_directory.join(&name);

    if let Some((_, items)) = &declaration.content {
        let directory = explicit_path.unwrap_or(default_path);
        let location = Location {
            module_path,
            default_directory: directory.clone(),
            path_attribute_directory: directory,
        };
        let module = Module::new(modules[parent].file.clone(), Some(parent));
        return parse_module(modules, module, items, &location);
    }
    let (path, subdirectory) = match (explicit_path, default_path.join("mod.rs")) {
        (Some(path), _) => (path, None),
        (None, mod_file) if mod_file.exists() => (mod_file, None),
        (None, _) => (default_path.with_extension("rs"), Some(name.as_str())),
    };
    parse_file(modules, &path, module_path, Some(parent), subdirectory)
}

fn read_path_attribute(declaration: &ItemMod) -> Option<String> {
    let attribute = declaration.attrs.iter().find(|attribute| attribute.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(path), .. }) => Some(path.value()),
        _ => None,
    }
}

fn append_segment(prefix: &[String], segment: &(impl ToString + ?Sized)) -> ItemPath {
    [prefix, &[segment.to_string()]].concat()
}

/// Fills in one module, without descending into its children.
struct NameCollector<'ast> {
    module: Module,
    child_declarations: Vec<&'ast ItemMod>,
}

impl NameCollector<'_> {
    fn collect_use_tree(&mut self, prefix: &[String], tree: &UseTree, is_private: bool) {
        let (name, alias) = match tree {
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
            UseTree::Glob(_) => return self.module.globs.push(prefix.to_vec()),
            UseTree::Path(path) => {
                let prefix = append_segment(prefix, &path.ident);
                return self.collect_use_tree(&prefix, &path.tree, is_private);
            }
            UseTree::Group(group) => {
                let subtrees = group.items.iter();
                return subtrees.for_each(|tree| self.collect_use_tree(prefix, tree, is_private));
            }
        };
        let path = if name == "self" { prefix.to_vec() } else { append_segment(prefix, name) };
        if is_private {
            self.module.references.insert(path.clone());
        }
        self.module.aliases.extend(alias.or(path.last().cloned()).map(|alias| (alias, path)));
    }

    /// Collects each `a::b::c` in a macro's tokens, which need not parse as Rust.
    fn collect_token_paths(&mut self, tokens: TokenStream) {
        let mut path = ItemPath::new();
        let mut preceding_punctuation = String::new();
        for token in tokens {
            match token {
                TokenTree::Punct(punctuation) => {
                    preceding_punctuation.push(punctuation.as_char());
                    continue;
                }
                TokenTree::Ident(name) => {
                    if preceding_punctuation != "::" {
                        path.clear();
                    }
                    // After a dot, `name` is a field or a method.
                    if preceding_punctuation != "." {
                        path.push(name.to_string());
                        self.module.references.insert(path.clone());
                    }
                }
                TokenTree::Group(group) => self.collect_token_paths(group.stream()),
                TokenTree::Literal(_) => {}
            }
            preceding_punctuation.clear();
        }
    }
}

impl<'ast> Visit<'ast> for NameCollector<'ast> {
    fn visit_item(&mut self, item: &'ast Item) {
        let name = match item {
            Item::Const(item) => Some(&item.ident),
            Item::Enum(item) => Some(&item.ident),
            Item::Fn(item) => Some(&item.sig.ident),
            Item::Macro(item) => item.ident.as_ref(),
            Item::Static(item) => Some(&item.ident),
            Item::Struct(item) => Some(&item.ident),
            Item::Trait(item) => Some(&item.ident),
            Item::Type(item) => Some(&item.ident),
            Item::Union(item) => Some(&item.ident),
            _ => None,
        };
        self.module.items.extend(name.map(ToString::to_string));
        if matches!(item, Item::Macro(_)) {
            self.module.macros.extend(name.map(ToString::to_string));
        }
        visit::visit_item(self, item);
    }

    fn visit_item_mod(&mut self, declaration: &'ast ItemMod) {
        self.child_declarations.push(declaration);
    }

    fn visit_item_use(&mut self, declaration: &'ast ItemUse) {
        let is_private = matches!(declaration.vis, Visibility::Inherited);
        self.collect_use_tree(&[], &declaration.tree, is_private);
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        let segments = path.segments.iter().map(|segment| segment.ident.to_string());
        self.module.references.insert(segments.collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, invocation: &'ast syn::Macro) {
        self.module.invoked_macros.extend(invocation.path.get_ident().map(ToString::to_string));
        self.visit_path(&invocation.path);
        self.collect_token_paths(invocation.tokens.clone());
    }

    /// An attribute's name, such as `test`, is not a path to an item of the crate.
    fn visit_attribute(&mut self, _: &'ast syn::Attribute) {}
}
