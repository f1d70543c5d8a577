//! A table's next metadata, built one change at a time.

use anyhow::{Context, Result};
use iceberg::io::FileIO;
use iceberg::spec::{
    NestedFieldRef, Schema, SnapshotReference, SnapshotRetention, TableMetadata,
    TableMetadataBuilder,
};

pub struct MetadataDraft {
    pub io: FileIO,
    pub metadata: TableMetadata,
    /// The previous metadata file. The first change moves it into the metadata log, so it is `Some`
    /// only while the draft is unchanged.
    pub unlogged: Option<String>,
}

impl MetadataDraft {
    /// Applies one change, and builds the metadata at once. If one builder added two snapshots, only
    /// the last would reach the history.
    pub fn change(
        &mut self,
        change: impl FnOnce(TableMetadataBuilder) -> iceberg::Result<TableMetadataBuilder>,
    ) -> Result<()> {
        self.metadata =
            change(self.metadata.clone().into_builder(self.unlogged.take()))?.build()?.metadata;
        Ok(())
    }

    pub fn change_fields(
        &mut self,
        change: impl FnOnce(&mut Vec<NestedFieldRef>) -> Result<()>,
    ) -> Result<()> {
        let mut fields = self.metadata.current_schema().as_struct().fields().to_vec();
        change(&mut fields)?;
        let schema = Schema::builder().with_fields(fields).build()?;
        self.change(|builder| builder.add_current_schema(schema))
    }

    /// The id of the snapshot that the branch or tag `name` points at.
    pub fn head(&self, name: &str) -> Result<i64> {
        let head = self.metadata.snapshot_for_ref(name);
        Ok(head.with_context(|| format!("the table has no branch or tag `{name}`"))?.snapshot_id())
    }

    pub fn descends_from(&self, snapshot: i64, ancestor: i64) -> bool {
        let parent = |id: &i64| self.metadata.snapshot_by_id(*id)?.parent_snapshot_id();
        std::iter::successors(Some(snapshot), parent).any(|id| id == ancestor)
    }

    pub fn move_branch(&mut self, name: &str, snapshot: i64) -> Result<()> {
        let branch = SnapshotReference::new(snapshot, SnapshotRetention::branch(None, None, None));
        self.change(|builder| builder.set_ref(name, branch))
    }
}
