//! The common facts about one table.

use std::fmt::Display;
use std::sync::Arc;

use anyhow::Result;

use super::{Aspect, Digests, Fact, Finding, Mismatch, digests, rows};
use crate::warehouse::{Column, FileKind, Operation, Row, Table, Total, Warehouse, rounded};

/// Makes facts about the table `namespace.table`.
pub fn table(name: &str) -> TableFacts {
    TableFacts { table: name.into(), moment: TableMoment::Now }
}

/// Made by [`table`].
#[derive(Clone)]
pub struct TableFacts {
    table: String,
    moment: TableMoment,
}

#[derive(Clone)]
enum TableMoment {
    Now,
    FirstSnapshot,
    Ref(String),
}

impl TableFacts {
    /// Makes the fact apply to the table as of its oldest snapshot.
    pub fn at_first_snapshot(self) -> Self {
        Self { moment: TableMoment::FirstSnapshot, ..self }
    }

    /// Makes the fact apply to the table at a branch or a tag.
    pub fn at(self, name: &str) -> Self {
        Self { moment: TableMoment::Ref(name.into()), ..self }
    }

    /// A fact of your own.
    pub fn check(
        self,
        name: &str,
        judge: impl Fn(&Table) -> Result<Finding> + Send + Sync + 'static,
    ) -> Fact {
        self.fact(name, Aspect::Other, judge)
    }

    /// A fact of your own that is simply true or false.
    pub fn has(
        self,
        name: &str,
        holds: impl Fn(&Table) -> Result<bool> + Send + Sync + 'static,
    ) -> Fact {
        self.check(name, move |table| Ok(Finding::equal(true, holds(table)?)))
    }

    pub(super) fn fact(
        self,
        name: &str,
        aspect: Aspect,
        judge: impl Fn(&Table) -> Result<Finding> + Send + Sync + 'static,
    ) -> Fact {
        let (table, moment) = (self.table.clone(), self.moment);
        let (name, aspect) = match &moment {
            TableMoment::Now => (name.into(), aspect),
            TableMoment::FirstSnapshot => (format!("{name} at the first snapshot"), Aspect::Other),
            TableMoment::Ref(reference) => (format!("{name} at {reference}"), Aspect::Other),
        };
        let fact = Fact::new(&name, move |warehouse| {
            let table = warehouse.table(&table)?;
            judge(&match &moment {
                TableMoment::Now => table,
                TableMoment::FirstSnapshot => table.at_first_snapshot()?,
                TableMoment::Ref(reference) => table.at_ref(reference)?,
            })
        });
        Fact { table: Some(self.table), aspect, ..fact }
    }

    /// The table has exactly these columns, in this order.
    pub fn columns(self, expected: Vec<Column>) -> Fact {
        self.fact("schema", Aspect::Columns, move |table| {
            let mut actual = table.columns();
            for column in &mut actual {
                let is_it = |wanted: &&Column| {
                    wanted.name == column.name && table.has_type(&column.name, &wanted.kind)
                };
                column.kind = expected.iter().find(is_it).unwrap_or(column).kind.clone();
            }
            Ok(compare_columns(&expected, &actual))
        })
    }

    /// The table's columns have these field ids.
    pub fn field_ids(self, ids: impl IntoIterator<Item = i32>) -> Fact {
        let expected = joined(ids);
        self.fact("field ids", Aspect::FieldIds, move |table| {
            Ok(Finding::equal(&expected, joined(table.columns().iter().map(|column| column.id))))
        })
    }

    /// The table's data files hold this many rows.
    pub fn rows(self, count: usize) -> Fact {
        self.fact("rows", Aspect::RowCount(count), move |table| {
            Ok(Finding::equal(count, table.row_count()?))
        })
    }

    /// The table holds exactly these rows, in any order. `key` is the column that identifies a row.
    pub fn holds(self, key: &str, expected: Vec<Row>) -> Fact {
        let key = key.to_string();
        self.fact("values", Aspect::Rows, move |table| rows::compare(table, &key, &expected))
    }

    /// A column adds up to `total`, to six decimals.
    pub fn sum(self, column: &str, total: f64) -> Fact {
        self.sum_that(column, total.to_string(), move |found, text| {
            found.is(text) || found.is_near(total)
        })
    }

    /// Like [`Self::sum`], with `total` as text, since it may have more digits than a float can hold.
    pub(super) fn sum_as_written(self, column: &str, total: String) -> Fact {
        self.sum_that(column, total, Total::is)
    }

    fn sum_that(
        self,
        column: &str,
        total: String,
        agrees: impl Fn(&Total, &str) -> bool + Send + Sync + 'static,
    ) -> Fact {
        let column = column.to_string();
        self.fact(&format!("sum of {column}"), Aspect::Aggregate, move |table| {
            let found = table.total(&column)?;
            Ok(if agrees(&found, &total) {
                Finding::equal(found, found)
            } else {
                Finding::equal(&total, found)
            })
        })
    }

    /// A column adds up to these totals, for each value of the column `by`.
    pub fn sums_by(self, column: &str, by: &str, totals: &[(&str, f64)]) -> Fact {
        let listed = |mut totals: Vec<(String, f64)>| {
            totals.sort_by(|one, other| one.0.cmp(&other.0));
            joined(totals.iter().map(|(group, total)| format!("{group} {}", rounded(*total))))
        };
        let expected =
            listed(totals.iter().map(|(group, total)| (group.to_string(), *total)).collect());
        let (column, by) = (column.to_string(), by.to_string());
        self.fact(&format!("sum of {column} by {by}"), Aspect::Aggregate, move |table| {
            Ok(Finding::equal(
                &expected,
                listed(table.sums_by(&column, &by)?.into_iter().collect()),
            ))
        })
    }

    /// A column is null in this many rows.
    pub fn nulls(self, column: &str, count: usize) -> Fact {
        let column = column.to_string();
        self.fact(&format!("nulls in {column}"), Aspect::Aggregate, move |table| {
            Ok(Finding::equal(count, table.null_count(&column)?))
        })
    }

    /// The table's snapshots record these operations, oldest first.
    pub fn history(self, operations: impl IntoIterator<Item = Operation>) -> Fact {
        let expected: Vec<Operation> = operations.into_iter().collect();
        self.fact("history", Aspect::History(expected.clone()), move |table| {
            Ok(Finding::equal(
                joined(&expected),
                joined(table.history().iter().map(|snapshot| snapshot.operation)),
            ))
        })
    }

    /// The table's snapshots record these total row counts, oldest first.
    pub fn totals(self, totals: impl IntoIterator<Item = usize>) -> Fact {
        let expected = joined(totals);
        self.check("total records of each snapshot", move |table| {
            let totals = table
                .history()
                .into_iter()
                .map(|mut snapshot| snapshot.summary.remove("total-records").unwrap_or("?".into()));
            Ok(Finding::equal(&expected, joined(totals)))
        })
    }

    /// The table's folder holds this many files of a kind.
    ///
    /// Students are not judged by a count of metadata files, which any harmless change adds to.
    pub fn files(self, kind: FileKind, count: usize) -> Fact {
        let fact = self.fact(&format!("{kind}s"), Aspect::Files, move |table| {
            Ok(Finding::equal(
                count,
                table.files()?.iter().filter(|file| file.kind == kind).count(),
            ))
        });
        if kind == FileKind::Metadata { fact.authors_only() } else { fact }
    }

    /// The lesson added this many files of a kind. Students are not judged by it.
    pub fn adds_files(self, kind: FileKind, count: usize) -> Fact {
        self.fact_about_earlier_files(&format!("new {kind}s"), move |table, _, before| {
            let new = table
                .files()?
                .into_iter()
                .filter(|file| file.kind == kind && !before.contains_key(&file.path));
            Ok(Finding::equal(count, new.count()))
        })
    }

    /// Every file that the table had before the lesson is still there, byte for byte. Students are not
    /// judged by this fact.
    pub fn keeps_earlier_files(self) -> Fact {
        self.fact_about_earlier_files("earlier files", |table, warehouse, before| {
            let (now, folder) = (digests(warehouse.folder()), format!("{}/", table.folder()?));
            anyhow::ensure!(
                !folder.starts_with('/'),
                "{folder} is outside the working folder, whose files alone are compared"
            );
            let changed = before
                .iter()
                .find(|(path, digest)| path.starts_with(&folder) && now.get(*path) != Some(digest));
            Ok(Finding::equal(
                "unchanged",
                changed
                    .map_or("unchanged".into(), |(path, _)| format!("{path} is changed or gone")),
            ))
        })
    }

    fn fact_about_earlier_files(
        self,
        name: &str,
        judge: impl Fn(&Table, &Warehouse, &Digests) -> Result<Finding> + Send + Sync + 'static,
    ) -> Fact {
        let table = self.table.clone();
        let judge = Arc::new(move |warehouse: &Warehouse, before: &Digests| {
            judge(&warehouse.table(&table)?, warehouse, before)
        });
        Fact {
            name: name.into(),
            table: Some(self.table),
            aspect: Aspect::EarlierFiles,
            judges_students: false,
            line: None,
            is_midway: false,
            declared: None,
            judge,
        }
    }
}

pub(super) fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { "none".into() } else { items.join(", ") }
}

/// Compares two schemas. If some columns differ in more than their order, the finding names only those.
fn compare_columns(expected: &[Column], actual: &[Column]) -> Finding {
    let describe =
        |columns: &[Column], name: &str| match columns.iter().find(|column| column.name == name) {
            Some(column) => column.to_string(),
            None => format!("no column {name}"),
        };
    let extra =
        actual.iter().filter(|column| expected.iter().all(|known| known.name != column.name));
    let pairs = expected
        .iter()
        .chain(extra)
        .map(|column| (describe(expected, &column.name), describe(actual, &column.name)));
    let (wanted, found): (Vec<String>, Vec<String>) =
        pairs.filter(|(wanted, found)| wanted != found).unzip();
    if wanted.is_empty() {
        let places = (1..).zip(expected.iter().zip(actual));
        let moved = places.filter(|(_, (expected, actual))| expected.name != actual.name);
        let mismatches = moved.map(|(place, (expected, actual))| Mismatch::ColumnOrder {
            place,
            expected: expected.name.clone(),
            actual: actual.name.clone(),
        });
        Finding {
            mismatches: mismatches.collect(),
            ..Finding::equal(joined(expected), joined(actual))
        }
    } else {
        Finding::equal(joined(wanted), joined(found))
    }
}
