//! The writer's changes to branches, tags and history. None of them touches a data file.

use anyhow::{Result, ensure};
use iceberg::spec::{MAIN_BRANCH, SnapshotReference, SnapshotRetention};

use super::Writer;

impl Writer {
    /// Starts a branch at a snapshot.
    pub fn create_branch(&self, table: &str, name: &str, snapshot_id: i64) -> Result<()> {
        self.create_ref(table, name, snapshot_id, SnapshotRetention::branch(None, None, None))
    }

    /// Gives a snapshot a name.
    pub fn create_tag(&self, table: &str, name: &str, snapshot_id: i64) -> Result<()> {
        self.create_ref(table, name, snapshot_id, SnapshotRetention::Tag { max_ref_age_ms: None })
    }

    fn create_ref(&self, table: &str, name: &str, id: i64, kind: SnapshotRetention) -> Result<()> {
        self.commit(table, |draft| {
            ensure!(draft.head(name).is_err(), "the table has a branch or tag `{name}` already");
            draft.change(|builder| builder.set_ref(name, SnapshotReference::new(id, kind)))
        })
    }

    /// Moves `branch` forward to the branch or tag `to`, which must descend from the head of `branch`.
    pub fn fast_forward(&self, table: &str, branch: &str, to: &str) -> Result<()> {
        self.commit(table, |draft| {
            let (old, new) = (draft.head(branch)?, draft.head(to)?);
            ensure!(
                !self.view(table)?.tags().iter().any(|tag| tag == branch),
                "`{branch}` is a tag"
            );
            ensure!(draft.descends_from(new, old), "`{branch}` has snapshots that `{to}` lacks");
            if old == new { Ok(()) } else { draft.move_branch(branch, new) }
        })
    }

    /// Makes one of the current snapshot's ancestors current again.
    pub fn roll_back(&self, table: &str, snapshot_id: i64) -> Result<()> {
        self.commit(table, |draft| {
            let current = draft.head(MAIN_BRANCH)?;
            ensure!(
                draft.descends_from(current, snapshot_id),
                "{snapshot_id} is no ancestor of the current snapshot"
            );
            if current == snapshot_id {
                Ok(())
            } else {
                draft.move_branch(MAIN_BRANCH, snapshot_id)
            }
        })
    }

    /// Removes from the metadata every snapshot that no branch or tag is at. No file is deleted.
    pub fn expire_old_snapshots(&self, table: &str) -> Result<()> {
        self.commit(table, |draft| {
            let view = self.view(table)?;
            let names = [view.branches(), view.tags()].concat();
            let heads: Vec<i64> =
                names.iter().map(|name| draft.head(name)).collect::<Result<_>>()?;
            let ids = draft.metadata.snapshots().map(|snapshot| snapshot.snapshot_id());
            let old: Vec<i64> = ids.filter(|id| !heads.contains(id)).collect();
            draft.change(|builder| Ok(builder.remove_snapshots(&old)))
        })
    }
}
