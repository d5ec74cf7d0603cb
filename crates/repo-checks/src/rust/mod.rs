//! Reads the imports between the files of a Rust crate.
//!
//! A file imports another if it names an item that the other defines, directly or through
//! re-exports. `mod x;` and `pub use` are not imports. Code counts under every `cfg`, including
//! `test`. Method calls are not resolved, since that needs type inference.

mod imports;
mod module;
mod parser;
mod resolver;

pub use imports::read_imports_by_crate;
