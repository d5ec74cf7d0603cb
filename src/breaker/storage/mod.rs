//! The memory of a breaker, behind traits, so that one state machine serves standalone breakers and
//! keys.

mod configuration;
mod traits;
mod word_array;

pub(crate) use configuration::Configuration;
pub(crate) use traits::BreakerStorage;
pub(crate) use word_array::WordArray;
