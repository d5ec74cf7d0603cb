//! The mutants, by subject. Each is a fault that another library has shipped, or a small edit to
//! this one.

mod cluster;
mod half_open;
mod listeners;
mod memory_ordering;
mod policy;
mod progress;
mod transitions;
mod window;

use crate::mutant::Mutant;

pub const MUTANT_GROUPS: &[&[Mutant]] = &[
    half_open::MUTANTS,
    transitions::MUTANTS,
    window::MUTANTS,
    memory_ordering::MUTANTS,
    progress::MUTANTS,
    cluster::MUTANTS,
    policy::MUTANTS,
    listeners::MUTANTS,
];
