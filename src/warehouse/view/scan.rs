//! Reads a table's rows with the `iceberg` crate's reader, one data file and one batch at a time.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, FieldRef, TimeUnit};
use futures::StreamExt;
use iceberg::arrow::{self, ArrowReader, ArrowReaderBuilder};
use iceberg::metadata_columns::RESERVED_FIELD_ID_POS;
use iceberg::scan::{FileScanTask, FileScanTaskDeleteFile};
use iceberg::spec::{self, DataFileFormat, MappedField, NestedField};

use super::deletes::Deletes;
use super::projection::{Ids, Projection, stored_id};
use super::schema::Field;
use super::{DataFile, ParquetFile, Table, Unsupported};
use crate::warehouse::storage::Disk;

const ROWS_IN_A_BATCH: usize = 16_384;

pub struct TableScan<'a> {
    table: &'a Table,
    columns: Vec<(&'a Field, DataType)>,
    deletes: Deletes,
    reader: ArrowReader,
}

/// The columns to read from one data file, as they are described to the `iceberg` crate.
struct Selection {
    fields: Vec<NestedField>,
    /// Columns of a type that the crate refuses, such as `uint64`, each read whole from the Parquet
    /// file. For these, the crate only gives the positions of the rows that are not deleted.
    read_apart: Vec<ArrayRef>,
    /// The ids of `fields`, and then those of `read_apart`.
    ids: Vec<Ids>,
    has_stored_ids: bool,
}

impl<'a> TableScan<'a> {
    pub fn new(table: &'a Table, fields: &[&'a Field]) -> Result<Self> {
        let kind =
            |field: &Field| anyhow::Ok(arrow::type_to_arrow_type(&field.to_iceberg()?.field_type)?);
        let columns =
            fields.iter().map(|field| Ok((*field, kind(field)?))).collect::<Result<_>>()?;
        // The reader can open these files and no others.
        let place =
            |file: DataFile| Some((file.location.clone(), table.source.path(&file.location).ok()?));
        let disk =
            Disk::Listed(Arc::new(table.live_files()?.into_iter().filter_map(place).collect()));
        let reader =
            ArrowReaderBuilder::new(disk.io(), iceberg::Runtime::new(table.source.runtime()?))
                .with_data_file_concurrency_limit(1)
                .with_batch_size(ROWS_IN_A_BATCH)
                .build();
        Ok(Self {
            table,
            columns,
            deletes: Deletes::new(table.delete_files()?, &table.metadata),
            reader,
        })
    }

    pub fn count(&self, file: &DataFile) -> Result<usize> {
        if self.deletes.of(file).is_empty() {
            return Ok(self.table.parquet(file)?.row_count);
        }
        let mut count = 0;
        self.read(file, &mut |_, rows| {
            count += rows;
            Ok(())
        })?;
        Ok(count)
    }

    /// Visits each batch of `file`, as the wanted columns and the number of rows.
    pub fn read(
        &self,
        file: &DataFile,
        visit: &mut dyn FnMut(Vec<ArrayRef>, usize) -> Result<()>,
    ) -> Result<()> {
        let (source, stored) = (&self.table.source, self.table.parquet(file)?);
        let deletes: Vec<_> = self
            .deletes
            .of(file)
            .into_iter()
            .map(|it| self.delete_task(it))
            .collect::<Result<_>>()?;
        let projection = self.projection(file)?;
        let runtime = source.runtime()?;
        let (selection, mut batches) = source.open(&file.location, |_| {
            let selection = self.select(&stored)?;
            let task = self.task(file, &stored, &selection, deletes, &projection)?;
            let tasks = futures::stream::iter([Ok(task)]).boxed();
            Ok((selection, self.reader.clone().read(tasks)?.stream()))
        })?;
        let project = |batch: RecordBatch| {
            let (stored, positions) = batch.columns().split_at(selection.fields.len());
            let mut stored = stored.to_vec();
            for whole in &selection.read_apart {
                stored.push(arrow_select::take::take(whole, &positions[0], None)?);
            }
            let column = |(field, kind): &(&Field, DataType)| {
                projection.column(field, kind, &stored, &selection.ids, batch.num_rows())
            };
            Ok((self.columns.iter().map(column).collect::<Result<_>>()?, batch.num_rows()))
        };
        let mut next = || runtime.block_on(batches.next()).transpose()?.map(project).transpose();
        while let Some((columns, rows)) = source.blaming(&stored.path, &mut next)? {
            visit(columns, rows)?;
        }
        Ok(())
    }

    fn projection<'f>(&self, file: &'f DataFile) -> Result<Projection<'f>> {
        let fields = self.table.metadata.spec(file.spec_id)?.iter().zip(&file.partition);
        let identities = fields.filter(|(field, _)| field.transform == "identity");
        Ok(Projection(identities.map(|(field, value)| (field.source_id, value.as_ref())).collect()))
    }

    /// Selects the wanted columns that the file has, in the file's order and with the file's types.
    fn select(&self, stored: &ParquetFile) -> Result<Selection> {
        let has_stored_ids = stored.columns.first().is_some_and(|first| first.id != 0);
        let mapping: Vec<Arc<MappedField>> =
            match self.table.property("schema.name-mapping.default") {
                _ if has_stored_ids => Vec::new(),
                Some(json) => serde_json::from_str(json)
                    .map_err(|error| Unsupported(format!("its table's name mapping ({error})")))?,
                None => Err(Unsupported(
                    "a file with no field ids, in a table with no name mapping".into(),
                ))?,
            };
        let schema = stored.arrow_schema(has_stored_ids)?;
        let is_wanted = |ids: &Ids| self.columns.iter().any(|(field, _)| Some(field.id) == ids.own);
        let mut selection = Selection {
            fields: Vec::new(),
            read_apart: Vec::new(),
            ids: Vec::new(),
            has_stored_ids,
        };
        let mut ids_apart = Vec::new();
        let mut free_id = i32::try_from(schema.fields().len())?;
        for (place, field) in (1..).zip(schema.fields()) {
            let ids = Ids::of(field, field.name(), &mapping);
            if !is_wanted(&ids) || field.data_type().is_null() {
                continue;
            }
            // In a file with no field ids, the `iceberg` crate uses a column's position as its id.
            let known = if has_stored_ids {
                field.clone()
            } else {
                with_field_ids(field, place, &mut free_id)
            };
            let Ok(kind) = arrow::arrow_type_to_type(known.data_type()) else {
                selection.read_apart.push(stored.values(usize::try_from(place)? - 1)?);
                ids_apart.push(ids);
                continue;
            };
            selection.fields.push(field_named_by_id(stored_id(&known).unwrap_or(place), kind));
            selection.ids.push(ids);
        }
        selection.ids.extend(ids_apart);
        Ok(selection)
    }

    fn task(
        &self,
        file: &DataFile,
        stored: &ParquetFile,
        selection: &Selection,
        deletes: Vec<FileScanTaskDeleteFile>,
        projection: &Projection,
    ) -> Result<FileScanTask> {
        let mut wanted: Vec<i32> = selection.fields.iter().map(|field| field.id).collect();
        if wanted.is_empty() || !selection.read_apart.is_empty() {
            wanted.push(RESERVED_FIELD_ID_POS);
        }
        let mut fields: HashMap<i32, NestedField> =
            selection.fields.iter().map(|it| (it.id, it.clone())).collect();
        for &id in deletes.iter().flat_map(|delete| delete.equality_ids.iter().flatten()) {
            // The column may have been dropped or promoted since, so use the newest schema that has it.
            let schemas = self.table.metadata.schemas.iter().rev();
            let key = schemas.flat_map(|schema| &schema.fields).find(|field| field.id == id);
            let is_stored = stored.columns.iter().any(|column| column.id == id);
            let is_plain = |key: &&Field| {
                selection.has_stored_ids
                    && (is_stored
                        || (key.initial_default.is_none() && !projection.0.contains_key(&id)))
            };
            let key = key.filter(is_plain).ok_or(Unsupported(
                "an equality delete on a nested column, or on one that is not in the file".into(),
            ))?;
            fields.insert(id, field_named_by_id(id, *key.to_iceberg()?.field_type));
        }
        Ok(FileScanTask::builder()
            .with_data_file_path(file.location.clone())
            .with_data_file_format(DataFileFormat::Parquet)
            .with_file_size_in_bytes(stored.size)
            .with_start(0)
            .with_length(0)
            .with_schema(
                spec::Schema::builder()
                    .with_fields(fields.into_values().map(Arc::new))
                    .build()?
                    .into(),
            )
            .with_project_field_ids(wanted)
            .with_deletes(deletes)
            .with_case_sensitive(true)
            .build()?)
    }

    fn delete_task(&self, file: &DataFile) -> Result<FileScanTaskDeleteFile> {
        let (format, size, equality_ids) = if file.format == "PUFFIN" {
            ensure!(!file.is_encrypted, Unsupported("encryption".into()));
            (
                DataFileFormat::Puffin,
                self.table.source.open(&file.location, |path| Ok(path.metadata()?.len()))?,
                Vec::new(),
            )
        } else {
            // The `iceberg` crate pairs these ids with the delete file's columns by position.
            let stored = self.table.parquet(file)?;
            let mut ids = file.equality_ids.clone();
            ids.sort_by_key(|id| stored.columns.iter().position(|column| column.id == *id));
            (DataFileFormat::Parquet, stored.size, ids)
        };
        Ok(FileScanTaskDeleteFile::builder()
            .with_file_path(file.location.clone())
            .with_file_size_in_bytes(size)
            .with_file_type(file.content)
            .with_file_format(format)
            .with_partition_spec_id(file.spec_id)
            .with_equality_ids(Some(equality_ids).filter(|ids| !ids.is_empty()))
            .with_referenced_data_file(file.referenced.clone())
            .with_content_offset(file.blob.0)
            .with_content_size_in_bytes(file.blob.1)
            .with_record_count(Some(file.record_count))
            .build())
    }
}

/// A field that is named after its id. The `iceberg` crate keeps an equality delete by column names, so
/// a column must have the same name in every file, even after a rename.
fn field_named_by_id(id: i32, kind: spec::Type) -> NestedField {
    NestedField::optional(id, format!("column {id}"), kind)
}

/// A copy of `field` with the field id `id`. Its members get new ids after `last_id`, and times in
/// coarser units become microseconds, as in Iceberg.
fn with_field_ids(field: &FieldRef, id: i32, last_id: &mut i32) -> FieldRef {
    let mut member = |field: &FieldRef| {
        *last_id += 1;
        with_field_ids(field, *last_id, last_id)
    };
    let kind = match field.data_type() {
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(member).collect()),
        DataType::List(item) => DataType::List(member(item)),
        DataType::Map(entry, is_sorted) => DataType::Map(member(entry), *is_sorted),
        DataType::Timestamp(TimeUnit::Millisecond, zone) => {
            DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
        }
        DataType::Time32(_) => DataType::Time64(TimeUnit::Microsecond),
        same => same.clone(),
    };
    let id = HashMap::from([(parquet::arrow::PARQUET_FIELD_ID_META_KEY.into(), id.to_string())]);
    Arc::new(arrow_schema::Field::new(field.name(), kind, field.is_nullable()).with_metadata(id))
}
