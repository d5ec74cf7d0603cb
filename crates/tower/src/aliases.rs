//! Aliases for type-erased errors and futures.

use std::error::Error;
use std::pin::Pin;

pub type DynError = dyn Error + 'static;
pub type BoxError = Box<dyn Error + Send + Sync>;
pub type BoxFuture<T> = Pin<Box<dyn Future<Output = T> + Send>>;
