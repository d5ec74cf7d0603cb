//! The result of a call, as a breaker records it.

use crate::named_enum::named_enum;

named_enum! {
    /// What a call's result says about the dependency's health.
    pub enum Outcome {
        /// The dependency responded, even if with an application error such as "not found".
        Success = "success",
        /// The dependency did not respond, or responded with a server error.
        Failure = "failure",
        /// The result says nothing about the dependency, as when the caller cancelled.
        Ignored = "ignored",
    }
}
