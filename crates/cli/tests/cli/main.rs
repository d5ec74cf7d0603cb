//! End-to-end tests of the `halfopen` binary.

mod check;
mod cluster;
mod docs;
mod import;
mod play;
mod replay;
mod simulate;
mod support;
