//! The writer's changes to a table's rows. Each makes the same snapshots as PyIceberg would.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_array::{BooleanArray, RecordBatch};
use arrow_select::concat::concat_batches;
use arrow_select::filter::filter_record_batch;
use iceberg::spec::{MAIN_BRANCH, Operation};

use super::Writer;
use super::batch::batch;
use super::draft::MetadataDraft;
use super::snapshot::NewSnapshot;
use crate::warehouse::view::each_row;
use crate::warehouse::{Row, Table};

/// The rows of one data file, read into memory with the table's current schema.
struct FileRows {
    location: String,
    batch: RecordBatch,
    rows: Vec<Row>,
}

impl Writer {
    /// Adds rows, in one `append` snapshot.
    pub fn append(&self, table: &str, rows: &[Row]) -> Result<()> {
        self.commit(table, |draft| draft.append(MAIN_BRANCH, rows))
    }

    /// Adds rows to `branch`, in one `append` snapshot. Other branches stay as they are.
    pub fn append_to_branch(&self, table: &str, branch: &str, rows: &[Row]) -> Result<()> {
        self.commit(table, |draft| {
            ensure!(
                self.view(table)?.branches().iter().any(|name| name == branch),
                "the table has no branch `{branch}`"
            );
            draft.append(branch, rows)
        })
    }

    /// Removes all rows, in one `delete` snapshot. If the table is empty, nothing is committed.
    pub fn delete_all(&self, table: &str) -> Result<()> {
        self.commit(table, |draft| draft.empty(&self.view(table)?))
    }

    /// Replaces all rows: a `delete` snapshot and an `append` snapshot in one metadata file.
    pub fn overwrite(&self, table: &str, rows: &[Row]) -> Result<()> {
        self.commit(table, |draft| {
            draft.empty(&self.view(table)?)?;
            draft.append(MAIN_BRANCH, rows)
        })
    }

    /// Removes the rows for which `goes` is true. Files that lose all their rows are dropped in a
    /// `delete` snapshot. Files that lose only some are then rewritten in an `overwrite` snapshot.
    pub fn delete_where(&self, table: &str, goes: impl Fn(&Row) -> bool) -> Result<()> {
        self.commit(table, |draft| {
            let files = draft.read(&self.view(table)?)?;
            draft.delete(&files, &goes, |_| true)
        })
    }

    /// Replaces the rows whose value in the column `key` exists already, and adds the others. Returns
    /// the numbers of rows updated and inserted. A row that is unchanged counts as neither.
    pub fn upsert(&self, table: &str, key: &str, rows: &[Row]) -> Result<(usize, usize)> {
        let mut counts = (0, 0);
        self.commit(table, |draft| {
            let view = self.view(table)?;
            let files = draft.read(&view)?;
            // Convert the rows to the table's types, so that 1 and 1.0 compare equal in a column of floats.
            let (given, mut typed) = (batch(draft.metadata.current_schema(), rows)?, Vec::new());
            each_row(&view.columns(), given.columns(), rows.len(), &mut |row| {
                typed.push(row.clone())
            })?;
            let (mut updated, mut inserted, mut keys) = (Vec::new(), Vec::new(), Vec::new());
            for (row, typed) in rows.iter().zip(&typed) {
                match files.iter().flat_map(|file| &file.rows).find(|old| old[key] == typed[key]) {
                    Some(old) if old == typed => {}
                    Some(_) => {
                        updated.push(row.clone());
                        keys.push(&typed[key]);
                    }
                    None => inserted.push(row.clone()),
                }
            }
            // PyIceberg drops a file without rewriting it only if its bounds prove that all rows have
            // one key.
            let has_one_key =
                |file: &FileRows| file.rows.iter().all(|row| row[key] == file.rows[0][key]);
            draft.delete(&files, &|row| keys.contains(&&row[key]), has_one_key)?;
            for rows in [&updated, &inserted].into_iter().filter(|rows| !rows.is_empty()) {
                draft.append(MAIN_BRANCH, rows)?;
            }
            counts = (updated.len(), inserted.len());
            Ok(())
        })?;
        Ok(counts)
    }

    /// Rewrites the rows into one file for each partition of the current spec, in a `replace` snapshot.
    pub fn compact(&self, table: &str) -> Result<()> {
        self.commit(table, |draft| {
            let view = self.view(table)?;
            let files = draft.read(&view)?;
            let Some(first) = files.first() else { return Ok(()) };
            let rows =
                concat_batches(first.batch.schema_ref(), files.iter().map(|file| &file.batch))?;
            draft.replace(Operation::Replace, &locations(&view)?, &[rows])
        })
    }
}

impl MetadataDraft {
    fn append(&mut self, branch: &str, rows: &[Row]) -> Result<()> {
        let added = &[batch(self.metadata.current_schema(), rows)?];
        self.snapshot(NewSnapshot {
            branch,
            operation: Operation::Append,
            added,
            removed: &HashSet::new(),
        })
    }

    pub(in crate::warehouse) fn empty(&mut self, table: &Table) -> Result<()> {
        self.replace(Operation::Delete, &locations(table)?, &[])
    }

    /// Adds a snapshot that replaces the `removed` files with the `added` rows, unless `removed` is empty.
    fn replace(
        &mut self,
        operation: Operation,
        removed: &HashSet<String>,
        added: &[RecordBatch],
    ) -> Result<()> {
        if removed.is_empty() {
            Ok(())
        } else {
            self.snapshot(NewSnapshot { branch: MAIN_BRANCH, operation, added, removed })
        }
    }

    fn delete(
        &mut self,
        files: &[FileRows],
        goes: &dyn Fn(&Row) -> bool,
        may_be_dropped: impl Fn(&FileRows) -> bool,
    ) -> Result<()> {
        let (mut dropped, mut rewritten, mut rest) = (HashSet::new(), HashSet::new(), Vec::new());
        for file in files {
            let stays: BooleanArray = file.rows.iter().map(|row| Some(!goes(row))).collect();
            if stays.false_count() == 0 {
                continue;
            } else if stays.true_count() == 0 && may_be_dropped(file) {
                dropped.insert(file.location.clone());
            } else {
                rewritten.insert(file.location.clone());
                rest.push(filter_record_batch(&file.batch, &stays)?);
            }
        }
        self.replace(Operation::Delete, &dropped, &[])?;
        self.replace(Operation::Overwrite, &rewritten, &rest)
    }

    fn read(&self, table: &Table) -> Result<Vec<FileRows>> {
        let schema =
            Arc::new(iceberg::arrow::schema_to_arrow_schema(self.metadata.current_schema())?);
        let (columns, mut files) = (table.columns(), Vec::<FileRows>::new());
        let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
        table.batches(&names, &mut |file, arrays, count| {
            let begun = files.pop_if(|last| last.location == file.location);
            let (earlier, mut rows) =
                begun.map_or((None, Vec::new()), |held| (Some(held.batch), held.rows));
            each_row(&columns, &arrays, count, &mut |row| rows.push(row.clone()))?;
            let more = RecordBatch::try_new(schema.clone(), arrays)?;
            let batch = concat_batches(&schema, earlier.iter().chain([&more]))?;
            files.push(FileRows { location: file.location.clone(), batch, rows });
            Ok(())
        })?;
        Ok(files)
    }
}

fn locations(table: &Table) -> Result<HashSet<String>> {
    Ok(table.data_files()?.into_iter().map(|file| file.location).collect())
}
