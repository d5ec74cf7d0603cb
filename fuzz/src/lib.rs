//! The fuzz targets. Each public module exports one function that takes arbitrary bytes, and panics
//! if halfopen violates an invariant on that input.

pub mod abi;
pub mod log;
pub mod settings;

/// The modules of `halfopen replay`, included by path: the CLI has no library target, and depending
/// on it would enable cluster mode.
#[allow(dead_code, unused_imports, reason = "used by the other subcommands")]
#[path = "../../crates/cli/src"]
mod command {
    pub mod format;
    pub mod html;
    pub mod input;
    pub mod output;
    pub mod policy_args;
    pub mod replay;
    pub mod resolved_policy;
    pub mod simulation;
    pub mod table;
    pub mod value_parsers;
}
// The included modules refer to these as `crate::NAME`.
use command::{
    format, html, input, output, policy_args, resolved_policy, simulation, table, value_parsers,
};
