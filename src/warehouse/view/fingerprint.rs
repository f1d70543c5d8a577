//! A fingerprint of a table's rows. It does not depend on their order, and takes bounded memory to compute.
//!
//! A column's digest is the sum of its cells' hashes. The digest of the rows is the sum of one mixed
//! hash for each row, so it also changes when two rows swap a value.

use std::collections::BinaryHeap;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, TimestampMicrosecondType};
use arrow_array::{Array, ArrayRef};
use chrono::{Datelike, NaiveDate};
use serde::{Deserialize, Serialize};

use super::Table;
use super::cell_hashes::{Scrub, cell_hashes, hash, mix};
use super::cells::values;
use super::schema::{Field, Type};
use crate::warehouse::{Column, Value};

/// A table with no more rows than this has all of them in its fingerprint.
const MOST_KEPT_ROWS: usize = 100;
const LONGEST_CELL: usize = 60;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub count: usize,
    /// The digest of all rows, over the columns that are not left out.
    pub digest: u64,
    pub columns: Vec<ColumnPrint>,
    /// A sample of rows, as the text of their cells. It takes the rows with the lowest hashes, so it
    /// does not depend on the order in which rows are read.
    pub kept: Vec<Vec<String>>,
    /// Whether a column was marked as left out after the table was read, so that `digest` still covers it.
    pub is_provisional: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ColumnPrint {
    pub name: String,
    pub digest: u64,
    pub nulls: usize,
    pub is_left_out: bool,
    pub has_today: bool,
}

/// The options for reading rows into a fingerprint.
pub struct Sieve<'a> {
    /// Whether the column of this name is left out of the digests.
    pub leaves_out: &'a dyn Fn(&str) -> bool,
    pub scrub: Scrub<'a>,
    /// If given, each column is searched for this date, to set [`ColumnPrint::has_today`].
    pub today: Option<NaiveDate>,
}

impl Fingerprint {
    /// Whether `kept` holds every row, with no cell cut short.
    pub fn is_whole(&self) -> bool {
        self.kept.len() == self.count && !self.kept.iter().flatten().any(|cell| cell.ends_with('…'))
    }
}

impl Table {
    pub(crate) fn fingerprint(&self, sieve: &Sieve) -> Result<Fingerprint> {
        let (columns, mut kept) = (self.leaves(), BinaryHeap::new());
        let mut print = Fingerprint::default();
        print.columns = self.hash_rows(sieve, &mut |arrays, sums| {
            print.count += sums.len();
            for (row, hash) in sums.iter().map(|&sum| mix(sum)).enumerate() {
                print.digest = print.digest.wrapping_add(hash);
                if kept.len() < MOST_KEPT_ROWS || kept.peek().is_some_and(|(last, _)| hash < *last)
                {
                    kept.push((hash, cells(&columns, arrays, row, &sieve.scrub)?));
                    (kept.len() > MOST_KEPT_ROWS).then(|| kept.pop());
                }
            }
            Ok(())
        })?;
        print.kept = kept.into_sorted_vec().into_iter().map(|(_, cells)| cells).collect();
        Ok(print)
    }

    /// Finds the one row that was changed or added since an earlier fingerprint. `of_columns` is the
    /// change in the sum of the columns' digests, and `of_rows` the change in the digest of the rows.
    ///
    /// If one row changed, the sum of its cells' hashes changed by `of_columns`. So each row is tested:
    /// would undoing that change, or removing the row, change the digest of the rows by exactly
    /// `of_rows`?
    pub(crate) fn changed_row(
        &self,
        sieve: &Sieve,
        (of_columns, of_rows): (u64, u64),
    ) -> Result<Option<Vec<String>>> {
        let (columns, mut found) = (self.leaves(), None);
        self.hash_rows(sieve, &mut |arrays, sums| {
            let explains = |&sum: &u64| {
                [0, mix(sum.wrapping_sub(of_columns))].contains(&mix(sum).wrapping_sub(of_rows))
            };
            if let Some(row) = sums.iter().position(explains) {
                found = Some(cells(&columns, arrays, row, &sieve.scrub)?);
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// The table's columns, with each member of a struct as a separate column, so that one member can
    /// be left out when it varies.
    fn leaves(&self) -> Vec<Column> {
        fn of(field: &Field, start: &str) -> Vec<Column> {
            let name = format!("{start}{}", field.name);
            match &field.kind {
                Type::Struct(members) if !members.is_empty() => {
                    members.iter().flat_map(|member| of(member, &format!("{name}."))).collect()
                }
                _ => vec![Column { name, ..field.column() }],
            }
        }
        self.schema().fields.iter().flat_map(|field| of(field, "")).collect()
    }

    /// Visits each batch with the sum of the cell hashes of each of its rows. Returns each column's digest.
    fn hash_rows(&self, sieve: &Sieve, visit: &mut BatchVisitor) -> Result<Vec<ColumnPrint>> {
        let columns = self.leaves();
        let blank = |column: &Column| ColumnPrint {
            name: column.name.clone(),
            is_left_out: (sieve.leaves_out)(&column.name),
            ..ColumnPrint::default()
        };
        let mut prints: Vec<ColumnPrint> = columns.iter().map(blank).collect();
        let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
        self.batches(&names, &mut |_, arrays, rows| {
            let mut sums = vec![0_u64; rows];
            for (print, array) in prints.iter_mut().zip(&arrays) {
                print.nulls += array.logical_null_count();
                print.has_today |= sieve.today.is_some_and(|today| has_day(array, today));
                if print.is_left_out {
                    continue;
                }
                let seed = hash(print.name.as_bytes());
                for (sum, cell) in sums.iter_mut().zip(cell_hashes(array, &sieve.scrub)?) {
                    let own = mix(cell ^ seed);
                    (*sum, print.digest) = (sum.wrapping_add(own), print.digest.wrapping_add(own));
                }
            }
            visit(&arrays, &sums)
        })?;
        Ok(prints)
    }
}

type BatchVisitor<'a> = dyn FnMut(&[ArrayRef], &[u64]) -> Result<()> + 'a;

/// A row's cells as text. A string is quoted, and has no `|` that could be taken for a border.
fn cells(
    columns: &[Column],
    arrays: &[ArrayRef],
    row: usize,
    scrub: &Scrub,
) -> Result<Vec<String>> {
    let cell = |(column, array): (&Column, &ArrayRef)| {
        let text = match values(&array.slice(row, 1), &column.kind)?.pop().unwrap_or(Value::Null) {
            Value::Null => return Ok("null".into()),
            Value::Text(text) if scrub.has_sign(text.as_bytes()) => (scrub.clean)(&text),
            other => other.to_string(),
        };
        let (start, rest) = text.split_at(text.floor_char_boundary(LONGEST_CELL));
        let shown = match column.kind.as_str() {
            "string" => serde_json::Value::from(start).to_string(),
            _ => start.into(),
        };
        Ok(shown.replace('|', r"\u007c") + if rest.is_empty() { "" } else { "…" })
    };
    columns.iter().zip(arrays).map(cell).collect()
}

fn has_day(array: &ArrayRef, day: NaiveDate) -> bool {
    const MICROSECONDS_IN_A_DAY: i64 = 86_400_000_000;
    let number = day.num_days_from_ce() - chrono::DateTime::UNIX_EPOCH.num_days_from_ce();
    if let Some(dates) = array.as_primitive_opt::<Date32Type>() {
        dates.values().contains(&number)
    } else if let Some(times) = array.as_primitive_opt::<TimestampMicrosecondType>() {
        times.values().iter().any(|time| time / MICROSECONDS_IN_A_DAY == i64::from(number))
    } else if let Some(texts) = array.as_string_opt::<i32>() {
        memchr::memmem::find(texts.value_data(), day.to_string().as_bytes()).is_some()
    } else {
        false
    }
}
