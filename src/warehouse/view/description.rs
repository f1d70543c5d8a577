//! A description of a table that does not depend on the machine, for a lesson's snapshot.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::fingerprint::{Fingerprint, Sieve};
use super::metadata::{Reference, SortField};
use super::schema::Field;
use super::{FileKind, Operation, Snapshot, Table};
use crate::files::with_slashes;
use crate::text::{count, regex};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Description {
    pub format_version: u8,
    pub columns: Vec<String>,
    pub partitioning: Vec<String>,
    pub sort_order: Vec<String>,
    pub properties: Vec<String>,
    pub history: Vec<Operation>,
    /// Each Iceberg snapshot, oldest first: its id, its operation, the numbers of rows that it added
    /// and removed, and the properties that the user set on it.
    pub snapshots: Vec<String>,
    /// Each branch and tag, with the id of its snapshot and its retention.
    pub refs: Vec<String>,
    pub files: String,
    /// The fingerprint of the current rows, under an empty name. Then, by name, the fingerprint of each
    /// branch or tag that is at another snapshot.
    pub rows: Vec<(String, Fingerprint)>,
    /// The time of the table's last commit, in milliseconds since 1970.
    pub changed_ms: i64,
}

impl Table {
    /// The parts of the description that come from the metadata file. `files` and `rows` are left empty.
    pub(crate) fn description(&self) -> Description {
        // Spark sets `owner` to the user who created the table, which differs between machines.
        let properties = self.metadata.properties.iter().filter(|(key, _)| *key != "owner");
        let column = |field: &Field| {
            let doc = field.doc.iter().map(|doc| format!(" ({doc})"));
            field.column().to_string() + &doc.collect::<String>()
        };
        Description {
            format_version: self.format_version(),
            columns: self.schema().fields.iter().map(column).collect(),
            partitioning: self.partitioning(),
            sort_order: self.sort_order(),
            properties: properties.map(|(key, value)| format!("{key} = {value}")).collect(),
            history: self.history().iter().map(|snapshot| snapshot.operation).collect(),
            snapshots: self.snapshots().iter().map(describe_snapshot).collect(),
            refs: self.metadata.refs.iter().map(describe_ref).collect(),
            changed_ms: self.metadata.last_updated_ms,
            ..Description::default()
        }
    }

    fn sort_order(&self) -> Vec<String> {
        let orders = self.metadata.sort_orders.iter();
        let current = orders.filter(|order| order.order_id == self.metadata.default_sort_order_id);
        let describe = |field: &SortField| {
            let column =
                self.schema().find(field.source_id).map(|(name, _)| name).unwrap_or_default();
            format!("{}({column}) {} {}", field.transform, field.direction, field.null_order)
        };
        current.flat_map(|order| &order.fields).map(describe).collect()
    }

    /// The table's files, counted by kind: "1 data file, 2 metadata files". Other files in its folder,
    /// such as checksums, are left out.
    pub(crate) fn file_counts(&self) -> Result<String> {
        let mut counts = BTreeMap::new();
        for file in self.files()?.iter().filter(|file| file.kind != FileKind::Other) {
            *counts.entry(file.kind).or_default() += 1;
        }
        let counts = counts.iter().map(|(kind, number)| count(*number, &kind.to_string()));
        Ok(counts.collect::<Vec<_>>().join(", "))
    }

    /// The sizes of all the table's files but its data files. These files hold ids or paths, so their
    /// sizes vary from run to run.
    pub(crate) fn varying_sizes(&self) -> Vec<u64> {
        let is_metadata = |path: &PathBuf| {
            !matches!(FileKind::of(&with_slashes(path)), FileKind::Data | FileKind::Other)
        };
        let paths = self.paths_on_disk().into_iter().flatten().filter(is_metadata);
        let mut sizes: Vec<u64> =
            paths.filter_map(|path| Some(path.metadata().ok()?.len())).collect();
        // The sizes that manifest lists and manifests record are known even for a table on a server.
        sizes.extend(self.manifests().into_iter().flatten().map(|manifest| manifest.size));
        sizes.extend(self.delete_files().into_iter().flatten().map(|file| file.size));
        sizes
    }

    /// The value for [`Description::rows`].
    pub(crate) fn fingerprints(&self, sieve: &Sieve) -> Result<Vec<(String, Fingerprint)>> {
        let mut all = vec![(String::new(), self.fingerprint(sieve)?)];
        for (name, reference) in &self.metadata.refs {
            if Some(reference.snapshot_id) != self.metadata.current_snapshot_id {
                let print = self.at_ref(name)?.fingerprint(sieve)?;
                all.push((name.clone(), print));
            }
        }
        Ok(all)
    }
}

fn describe_snapshot(snapshot: &Snapshot) -> String {
    let mut text = format!("{} {}", snapshot.id, snapshot.operation);
    for (key, verb) in [("added-records", "added"), ("deleted-records", "deleted")] {
        let rows = snapshot.summary.get(key).and_then(|rows| rows.parse().ok());
        text.extend(rows.map(|rows| format!(", {} {verb}", count(rows, "row"))));
    }
    // The summary keys that writers add themselves: counters, their versions and the ids of their jobs.
    let is_the_writers = regex!(concat!(
        r"^(?:(?:added|deleted|removed|total|manifests|entries|engine|app)-|changed-partition",
        r"|partition-summaries|iceberg-version|(?:partitions|spark|flink|trino)[._])"
    ));
    let own = snapshot.summary.iter().filter(|(key, _)| !is_the_writers.is_match(key));
    text + &own.map(|(key, value)| format!(", {key} = {value}")).collect::<String>()
}

fn describe_ref((name, reference): (&String, &Reference)) -> String {
    let retention = reference.retention.iter().filter(|(_, value)| !value.is_null());
    let retention: String = retention.map(|(key, value)| format!(", {key} = {value}")).collect();
    format!("{} {name} at {}{retention}", reference.kind, reference.snapshot_id)
}
