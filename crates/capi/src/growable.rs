//! Structs that start with a `size` field, so that later releases can append fields.
//!
//! To grow one, append a field whose offset is at least the struct's previous `sizeof`, and leave
//! its `impl_growable!` line unchanged. Zero must be the default of an input field. A struct that
//! is embedded in another can grow only if it is the last member, and the outer struct then cannot
//! append fields of its own. `ffi-tests/c/compatibility` fails if a released field moves.

use crate::boundary::{AbiResult, require_non_null};
use crate::status::HALFOPEN_ERROR_ARGUMENT;
use std::mem::MaybeUninit;
use std::ptr;

/// The implementer must be `repr(C)`, start with a `u32` size, and be valid when zeroed.
pub(crate) unsafe trait Growable: Sized {
    /// The struct's `sizeof` in the first release that had it.
    const MIN_SIZE: usize;
    /// The value of `size` in a complete struct.
    const SIZE: u32 = size_of::<Self>() as u32;
}

/// Implements [`Growable`], given the last field that the struct had in its first release.
macro_rules! impl_growable {
    ($struct:ty, $($last_field:ident).+) => {
        // SAFETY: the structs of the header hold only numbers and nullable pointers.
        unsafe impl $crate::growable::Growable for $struct {
            const MIN_SIZE: usize = {
                assert!(std::mem::offset_of!(Self, size) == 0);
                let offset = std::mem::offset_of!(Self, $($last_field).+);
                let size = $crate::growable::get_field_size(|value: &Self| &value.$($last_field).+);
                (offset + size).next_multiple_of(align_of::<Self>())
            };
        }
    };
}
pub(crate) use impl_growable;

pub(crate) const fn get_field_size<T, Field>(_get_field: fn(&T) -> &Field) -> usize {
    size_of::<Field>()
}

/// Returns how many bytes the caller's struct and the library's have in common, or `None` for NULL.
#[inline(always)]
unsafe fn read_common_size<T: Growable>(pointer: *const T) -> AbiResult<Option<usize>> {
    // SAFETY: `pointer` is NULL, or the caller has initialized `size`.
    match unsafe { pointer.cast::<u32>().as_ref() }.map(|&size| size as usize) {
        Some(size) if size < T::MIN_SIZE => Err(HALFOPEN_ERROR_ARGUMENT),
        size => Ok(size.map(|size| size.min(size_of::<T>()))),
    }
}

/// Copies an input struct, with zero in the fields that the caller's header lacks. `None` for NULL.
///
/// `pointer` must be NULL or point to as many bytes as its `size` field states.
#[inline(always)]
pub(crate) unsafe fn read_input<T: Growable>(pointer: *const T) -> AbiResult<Option<T>> {
    // SAFETY: `size` bytes are readable and fit in `value`, for which zero is valid.
    unsafe {
        Ok(read_common_size(pointer)?.map(|size| {
            if size == size_of::<T>() {
                return pointer.read();
            }
            let mut value = MaybeUninit::<T>::zeroed();
            ptr::copy_nonoverlapping(pointer.cast::<u8>(), value.as_mut_ptr().cast(), size);
            value.assume_init()
        }))
    }
}

/// An output struct with a valid `size`. Create it before any side effect, such as a queue pop, so
/// that an invalid argument changes nothing.
pub(crate) struct Output<T> {
    pointer: *mut T,
    size: usize,
}

impl<T: Growable> Output<T> {
    /// `pointer` must be NULL or point to as many writable bytes as its `size` field states.
    #[inline(always)]
    pub unsafe fn new_optional(pointer: *mut T) -> AbiResult<Option<Self>> {
        // SAFETY: the caller's guarantee is the same.
        Ok(unsafe { read_common_size(pointer) }?.map(|size| Self { pointer, size }))
    }

    /// Like [`Self::new_optional`], but NULL is an error.
    #[inline(always)]
    pub unsafe fn new(pointer: *mut T) -> AbiResult<Self> {
        // SAFETY: the caller's guarantee is the same.
        require_non_null(unsafe { Self::new_optional(pointer) }?)
    }

    /// Returns the number of bytes that [`Self::write`] writes.
    pub fn get_size(&self) -> usize {
        self.size
    }

    /// Writes as much of `value` as fits, and sets `size` to the number of bytes written.
    #[inline(always)]
    pub fn write(self, value: T) {
        let Self { pointer, size } = self;
        // SAFETY: `pointer` has `size` writable bytes, and `size` is at most `size_of::<T>()`.
        unsafe {
            if size == size_of::<T>() {
                return pointer.write(value);
            }
            ptr::copy_nonoverlapping((&raw const value).cast::<u8>(), pointer.cast(), size);
            pointer.cast::<u32>().write(size as u32);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[repr(C)]
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Released {
        size: u32,
        count: u64,
        flags: u32,
    }

    /// `Released`, after a later release appended a field.
    #[repr(C)]
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Grown {
        size: u32,
        count: u64,
        flags: u32,
        appended: u64,
    }

    impl_growable!(Released, flags);
    impl_growable!(Grown, flags);

    const CANARY: u64 = 0xABAB_ABAB_ABAB_ABAB;
    const VALUE: Grown = Grown { size: Grown::SIZE, count: 1, flags: 2, appended: 3 };
    /// The memory of an old program: a `Released`, followed by unrelated bytes.
    const OLD_MEMORY: Grown = Grown { size: Released::SIZE, count: 4, flags: 5, appended: CANARY };

    #[test]
    fn min_size_is_the_first_released_size() {
        assert_eq!(Grown::MIN_SIZE, size_of::<Released>());
        assert!(Grown::MIN_SIZE < size_of::<Grown>());
    }

    #[test]
    fn appended_input_field_is_zero_for_an_old_caller() {
        let input = unsafe { read_input(&OLD_MEMORY) };
        assert_eq!(input, Ok(Some(Grown { appended: 0, ..OLD_MEMORY })));
        assert_eq!(unsafe { read_input(&VALUE) }, Ok(Some(VALUE)));
    }

    #[test]
    fn appended_output_field_is_not_written_for_an_old_caller() {
        let mut memory = OLD_MEMORY;
        // The second write would overrun if the first had stored the library's size.
        for _ in 0..2 {
            unsafe { Output::new(&mut memory) }.unwrap().write(VALUE);
            assert_eq!(memory, Grown { size: Released::SIZE, appended: CANARY, ..VALUE });
        }
    }

    #[test]
    fn old_library_ignores_the_appended_field_of_a_new_caller() {
        let mut memory = VALUE;
        let pointer = (&raw mut memory).cast::<Released>();
        let input = unsafe { read_input(pointer) }.unwrap().unwrap();
        assert_eq!((input.count, input.flags), (1, 2));
        let output = Released { size: Released::SIZE, count: 4, flags: 5 };
        unsafe { Output::new(pointer) }.unwrap().write(output);
        assert_eq!(memory, Grown { appended: VALUE.appended, ..OLD_MEMORY });
    }

    #[test]
    fn size_below_the_first_released_size_is_rejected() {
        for size in 0..Released::SIZE {
            let mut memory = Grown { size, ..VALUE };
            assert_eq!(unsafe { read_input(&memory) }, Err(HALFOPEN_ERROR_ARGUMENT));
            assert_eq!(unsafe { Output::new(&mut memory) }.err(), Some(HALFOPEN_ERROR_ARGUMENT));
        }
    }
}
