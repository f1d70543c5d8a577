//! Facts about how a table is laid out: its format, partitions, refs and live files.

use anyhow::Result;

use super::table_facts::joined;
use super::{Fact, Finding, TableFacts};
use crate::text::regex;
use crate::warehouse::Table;

impl TableFacts {
    /// The table uses this version of Iceberg's format.
    pub fn format_version(self, version: usize) -> Fact {
        self.counts("format version", version, |table| Ok(table.format_version().into()))
    }

    /// New files are partitioned by these fields, in this order. A field is written like `store_id`,
    /// `day(order_ts)` or `bucket[4](id)`.
    pub fn partitioning(self, fields: impl IntoIterator<Item = impl AsRef<str>>) -> Fact {
        let plain = |field: &str| regex!(r"^identity\((.*)\)$").replace(field, "$1").into_owned();
        let expected = joined(fields.into_iter().map(|field| plain(field.as_ref())));
        self.check("partitioning", move |table| {
            Ok(Finding::equal(&expected, joined(table.partitioning())))
        })
    }

    /// This many partitions hold a data file.
    pub fn partitions(self, count: usize) -> Fact {
        self.counts("partitions", count, Table::partition_count)
    }

    /// The table's metadata holds this many snapshots, on all branches together.
    pub fn snapshots(self, count: usize) -> Fact {
        self.counts("snapshots", count, |table| Ok(table.snapshots().len()))
    }

    /// The table has exactly these branches, `main` included.
    pub fn branches(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Fact {
        self.names("branches", names, Table::branches)
    }

    /// The table has exactly these tags.
    pub fn tags(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Fact {
        self.names("tags", names, Table::tags)
    }

    /// A table property is set to `value`.
    pub fn property(self, key: &str, value: &str) -> Fact {
        let (key, expected) = (key.to_string(), format!("\"{value}\""));
        self.check(&format!("property {key}"), move |table| {
            Ok(Finding::equal(
                &expected,
                table.property(&key).map_or("no such property".into(), |it| format!("\"{it}\"")),
            ))
        })
    }

    /// The table's snapshot has this many data files.
    pub fn live_data_files(self, count: usize) -> Fact {
        self.counts("live data files", count, |table| Ok(table.data_files()?.len()))
    }

    /// The table's snapshot has this many delete files. Each deletion vector counts as one file.
    pub fn live_delete_files(self, count: usize) -> Fact {
        self.counts("live delete files", count, |table| Ok(table.delete_files()?.len()))
    }

    fn counts(self, name: &str, expected: usize, count: fn(&Table) -> Result<usize>) -> Fact {
        self.check(name, move |table| Ok(Finding::equal(expected, count(table)?)))
    }

    fn names(
        self,
        name: &str,
        expected: impl IntoIterator<Item = impl AsRef<str>>,
        list: fn(&Table) -> Vec<String>,
    ) -> Fact {
        let mut expected: Vec<String> = expected.into_iter().map(|it| it.as_ref().into()).collect();
        expected.sort();
        self.check(name, move |table| Ok(Finding::equal(joined(&expected), joined(list(table)))))
    }
}
