//! Finds the snapshots that a script left before it was run again and overwrote them.

use super::{Operation, Snapshot, Table};

/// The longest series of snapshots that is recognised as one run of a script.
const LONGEST_RUN: usize = 32;

impl Table {
    /// The ids of each series of snapshots that the next series repeats, with the same operations and
    /// the same row counts.
    pub(crate) fn reruns(&self) -> Vec<i64> {
        let history = self.history();
        let effect = |snapshot: &Snapshot| {
            let count = |name| snapshot.summary.get(name).cloned();
            (snapshot.operation, ["added-records", "deleted-records", "total-records"].map(count))
        };
        let effects: Vec<_> = history.iter().map(effect).collect();
        let (mut ids, mut start) = (Vec::new(), 0);
        while start < history.len() {
            let is_repeated = |&length: &usize| {
                let both = effects.get(start..start + 2 * length);
                // Repeated appends overwrite nothing, so they are not a harmless rerun.
                both.is_some_and(|both| {
                    both[..length] == both[length..]
                        && both.iter().any(|it| it.0 != Operation::Append)
                })
            };
            // An overwrite is a delete and then an append, so no series ends between the two.
            let ends_well =
                |length: &usize| effects[start + length - 1].0 != Operation::Delete || *length == 1;
            let length = (1..=LONGEST_RUN).filter(is_repeated).find(ends_well);
            ids.extend(history[start..start + length.unwrap_or(0)].iter().map(|it| it.id));
            start += length.unwrap_or(1);
        }
        // After a rollback the current snapshot is also earlier in the history, and must not be hidden.
        ids.retain(|&id| history.last().is_some_and(|current| current.id != id));
        ids
    }
}
