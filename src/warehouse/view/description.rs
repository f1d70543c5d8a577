//! A table in words that hold on any machine, for a lesson's snapshot.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::fingerprint::{Fingerprint, Sieve};
use super::{FileKind, Operation, Table};
use crate::files::with_slashes;
use crate::text::count;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Description {
    pub format_version: u8,
    pub columns: Vec<String>,
    pub partitioning: Vec<String>,
    pub properties: Vec<String>,
    pub history: Vec<Operation>,
    /// Each snapshot, oldest first, with its id and the rows that it added and removed.
    pub snapshots: Vec<String>,
    /// Each branch and tag, with the id of its snapshot.
    pub refs: Vec<String>,
    pub files: String,
    /// Those of the current snapshot, and then those of each branch or tag that is elsewhere.
    pub rows: Vec<(String, Fingerprint)>,
    /// When it was last committed to, in milliseconds since 1970.
    pub changed_ms: i64,
}

impl Table {
    /// All that its metadata file tells.
    pub(crate) fn description(&self) -> Description {
        let snapshot = |snapshot: &super::Snapshot| {
            let counters = [("added-records", "added"), ("deleted-records", "deleted")];
            let rows = counters.into_iter().filter_map(|(key, verb)| {
                Some(format!(", {} {verb}", count(snapshot.summary.get(key)?.parse().ok()?, "row")))
            });
            format!("{} {}{}", snapshot.id, snapshot.operation, rows.collect::<String>())
        };
        // Spark names the user who made the table.
        let properties = self.metadata.properties.iter().filter(|(key, _)| *key != "owner");
        let refs = self.metadata.refs.iter();
        Description {
            format_version: self.format_version(),
            columns: self.columns().iter().map(ToString::to_string).collect(),
            partitioning: self.partitioning(),
            properties: properties.map(|(key, value)| format!("{key} = {value}")).collect(),
            history: self.history().iter().map(|snapshot| snapshot.operation).collect(),
            snapshots: self.snapshots().iter().map(snapshot).collect(),
            refs: refs
                .map(|(name, it)| format!("{} {name} at {}", it.kind, it.snapshot_id))
                .collect(),
            changed_ms: self.metadata.last_updated_ms,
            ..Description::default()
        }
    }

    /// "1 data file, 2 metadata files". What is no part of a table, such as a checksum, is left out.
    pub(crate) fn file_counts(&self) -> Result<String> {
        let mut counts = BTreeMap::new();
        for file in self.files()?.iter().filter(|file| file.kind != FileKind::Other) {
            *counts.entry(file.kind).or_default() += 1;
        }
        let counts = counts.iter().map(|(kind, number)| count(*number, &kind.to_string()));
        Ok(counts.collect::<Vec<_>>().join(", "))
    }

    /// The sizes of its files that hold ids or paths: all but its data files.
    pub(crate) fn varying_sizes(&self) -> Vec<u64> {
        let is_metadata = |path: &PathBuf| {
            !matches!(FileKind::of(&with_slashes(path)), FileKind::Data | FileKind::Other)
        };
        let paths = self.paths_on_disk().into_iter().flatten().filter(is_metadata);
        let mut sizes: Vec<u64> =
            paths.filter_map(|path| Some(path.metadata().ok()?.len())).collect();
        // These are known of a table on a server too.
        sizes.extend(self.manifests().into_iter().flatten().map(|manifest| manifest.size));
        sizes.extend(self.delete_files().into_iter().flatten().map(|file| file.size));
        sizes
    }

    /// For [`Description::rows`]. The current snapshot's name is empty.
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
