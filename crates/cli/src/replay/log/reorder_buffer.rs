//! Sorts a nearly sorted stream of rows in bounded memory.

use super::decoder::Row;
use anyhow::{Result, ensure};
use std::mem;

const MIN_BATCH_SIZE: usize = 4096;

pub struct ReorderBuffer {
    rows: Vec<Row>,
    /// The number of rows that stay buffered after a batch is released.
    max_displacement: usize,
    batch_size: usize,
    /// The start time of the last released row.
    watermark: i64,
}

impl ReorderBuffer {
    pub fn new(max_displacement: usize) -> Self {
        let batch_size = max_displacement.max(MIN_BATCH_SIZE);
        Self { rows: Vec::new(), max_displacement, batch_size, watermark: i64::MIN }
    }

    /// Fails if a row with a later start time has already been released.
    #[inline]
    pub fn push_row(&mut self, row: Row) -> Result<()> {
        ensure!(
            row.start_time >= self.watermark,
            "the row is more than {} rows out of order; raise --reorder, or sort the log",
            self.max_displacement
        );
        self.rows.push(row);
        Ok(())
    }

    /// Releases the earliest `batch_size` rows in order, if the buffer is full.
    #[inline]
    pub fn pop_batch(&mut self) -> Option<Vec<Row>> {
        if self.rows.len() < self.batch_size.saturating_add(self.max_displacement) {
            return None;
        }
        self.rows.sort_by_key(|row| row.start_time);
        self.watermark = self.rows[self.batch_size - 1].start_time;
        let mut remaining_rows = Vec::with_capacity(self.rows.len());
        remaining_rows.extend(self.rows.drain(self.batch_size..));
        Some(mem::replace(&mut self.rows, remaining_rows))
    }

    pub fn into_sorted_rows(mut self) -> Vec<Row> {
        self.rows.sort_by_key(|row| row.start_time);
        self.rows
    }
}
