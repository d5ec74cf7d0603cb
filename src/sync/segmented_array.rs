//! An array that grows without moving its items, so that reads need no lock.

use std::sync::OnceLock;

/// The width of an index.
pub(crate) const INDEX_BITS: u32 = 24;
/// Each doubling of capacity is split into 32 pages, so at most 1/32 of the memory is unused.
const PAGE_BITS: u32 = 5;
const PAGES_PER_TABLE: usize = 1 << PAGE_BITS;
const TABLE_COUNT: usize = (INDEX_BITS - PAGE_BITS + 1) as usize;

type PageTable<T> = [OnceLock<Box<[T]>>; PAGES_PER_TABLE];

/// `width` items for each index. Pages are freed only when the array is dropped.
#[derive(Debug)]
pub(crate) struct SegmentedArray<T> {
    width: usize,
    tables: [OnceLock<Box<PageTable<T>>>; TABLE_COUNT],
}

impl<T> SegmentedArray<T> {
    pub fn new(width: usize) -> Self {
        Self { width, tables: Default::default() }
    }

    /// The items at `index`, if its page is allocated.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<&[T]> {
        let (page, page_size) = locate_page(index);
        let page = self.tables.get(page / PAGES_PER_TABLE)?.get()?[page % PAGES_PER_TABLE].get()?;
        page.get((index & (page_size - 1)) * self.width..)?.get(..self.width)
    }

    /// Allocates the page that contains `index`, unless it exists.
    pub fn ensure_page(&self, index: usize, create_item: impl Fn() -> T) {
        let (page, page_size) = locate_page(index);
        let table = self.tables[page / PAGES_PER_TABLE].get_or_init(Box::default);
        table[page % PAGES_PER_TABLE]
            .get_or_init(|| (0..page_size * self.width).map(|_| create_item()).collect());
    }
}

/// The number of the page that contains `index`, and how many indexes that page has.
#[inline(always)]
fn locate_page(index: usize) -> (usize, usize) {
    let shift = (index | PAGES_PER_TABLE).ilog2() - PAGE_BITS;
    (shift as usize * PAGES_PER_TABLE + (index >> shift), 1 << shift)
}
