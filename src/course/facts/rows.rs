//! Compares a table's rows with the rows that it should hold, in bounded memory.

use std::collections::HashMap;

use anyhow::Result;

use super::{Finding, Mismatch};
use crate::text::count;
use crate::warehouse::{Row, Table};

const MOST_SHOWN: usize = 3;

pub fn compare(table: &Table, key: &str, expected: &[Row]) -> Result<Finding> {
    let columns: Vec<&str> =
        expected.first().map_or(vec![key], |row| row.cells().map(|(name, _)| name).collect());
    let by_key: HashMap<String, usize> =
        expected.iter().enumerate().map(|(index, row)| (row[key].to_string(), index)).collect();
    anyhow::ensure!(
        by_key.len() == expected.len(),
        "two of the expected rows have the same `{key}`"
    );
    let mut seen = vec![0_usize; expected.len()];
    let mut differences = Differences::default();
    table.scan(&columns, |row| {
        let name = row[key].to_string();
        let Some(&index) = by_key.get(&name) else {
            return differences.note(|| Mismatch::Unexpected { key: name });
        };
        seen[index] += 1;
        for (column, value) in
            expected[index].cells().filter(|(column, value)| !value.agrees_with(&row[column]))
        {
            differences.note(|| Mismatch::Cell {
                key: name.clone(),
                column: column.into(),
                expected: value.into(),
                actual: (&row[column]).into(),
            });
        }
    })?;
    for (row, &times) in expected.iter().zip(&seen).filter(|(_, times)| **times != 1) {
        let key = row[key].to_string();
        differences.note(|| match times {
            0 => Mismatch::Missing { key },
            _ => Mismatch::Repeated { key, times },
        });
    }
    Ok(differences.finding(key, expected.len()))
}

#[derive(Default)]
struct Differences {
    shown: Vec<Mismatch>,
    total: usize,
}

impl Differences {
    fn note(&mut self, mismatch: impl FnOnce() -> Mismatch) {
        self.total += 1;
        if self.shown.len() < MOST_SHOWN {
            self.shown.push(mismatch());
        }
    }

    fn finding(self, key_column: &str, rows: usize) -> Finding {
        if self.total == 0 {
            let summary = format!("the lesson's {}", count(rows, "row"));
            return Finding::equal(&summary, &summary);
        }
        let more =
            (self.total > MOST_SHOWN).then(|| format!("; and {} more", self.total - MOST_SHOWN));
        let (expected, actual): (Vec<String>, Vec<String>) =
            self.shown.iter().map(|mismatch| mismatch.describe(key_column)).unzip();
        Finding {
            holds: false,
            expected: expected.join("; "),
            actual: actual.join("; ") + &more.unwrap_or_default(),
            mismatches: self.shown,
        }
    }
}
