//! Data files, and the partitions that they are split by.

use anyhow::{Context, Result};
use arrow_array::RecordBatch;
use futures::executor::block_on;
use iceberg::arrow::RecordBatchPartitionSplitter;
use iceberg::spec::{DataFile, Literal, Schema, Struct, Transform, UnboundPartitionSpec};
use iceberg::writer::file_writer::{FileWriter, FileWriterBuilder, ParquetWriterBuilder};
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use uuid::Uuid;

use super::draft::MetadataDraft;
use crate::text::regex;
use crate::warehouse::view::partition_value;

/// Parses `fields`, which are written as `store_id`, `day(order_ts)` or `bucket[4](id)`. Each partition
/// field gets the name that PyIceberg would give it.
pub fn partition_spec(schema: &Schema, fields: &[&str]) -> Result<UnboundPartitionSpec> {
    let mut spec = UnboundPartitionSpec::builder();
    for field in fields {
        let parts = regex!(r"^([a-z]+(?:\[[0-9]+\])?)\((.+)\)$")
            .captures(field)
            .map(|parts| parts.extract().1);
        let [transform, column] = parts.unwrap_or(["identity", field]);
        let transform = transform.parse().ok().filter(|it| {
            !matches!(it, Transform::Unknown | Transform::Bucket(0) | Transform::Truncate(0))
        });
        let transform = transform.with_context(|| format!("`{field}` has no Iceberg transform"))?;
        let name = match transform {
            Transform::Identity => column.to_string(),
            Transform::Bucket(count) => format!("{column}_bucket_{count}"),
            Transform::Truncate(width) => format!("{column}_trunc_{width}"),
            Transform::Void => format!("{column}_null"),
            other => format!("{column}_{other}"),
        };
        let source = schema
            .field_id_by_name(column)
            .with_context(|| format!("the table has no column `{column}`"))?;
        spec = spec.add_partition_field(source, name, transform)?;
    }
    Ok(spec.build())
}

/// Writes one file for each partition of each batch.
pub fn write_files(
    draft: &MetadataDraft,
    commit: Uuid,
    batches: &[RecordBatch],
) -> Result<Vec<DataFile>> {
    let (metadata, mut files) = (&draft.metadata, Vec::new());
    for batch in batches.iter().filter(|batch| batch.num_rows() > 0) {
        for (folder, partition, rows) in split(draft, batch)? {
            let path = format!(
                "{}/data/{folder}00000-{}-{commit}.parquet",
                metadata.location(),
                files.len()
            );
            let properties =
                WriterProperties::builder().set_compression(Compression::SNAPPY).build();
            let builder = ParquetWriterBuilder::new(properties, metadata.current_schema().clone());
            let mut writer = block_on(builder.build(draft.io.new_output(path)?))?;
            block_on(writer.write(&rows))?;
            let mut file = block_on(writer.close())?.pop().context("no data file was written")?;
            files.push(
                file.partition_spec_id(metadata.default_partition_spec_id())
                    .partition(partition)
                    .build()?,
            );
        }
    }
    Ok(files)
}

/// Each partition's folder, values and rows, in the order of the folders.
fn split(draft: &MetadataDraft, batch: &RecordBatch) -> Result<Vec<(String, Struct, RecordBatch)>> {
    let (schema, spec) = (draft.metadata.current_schema(), draft.metadata.default_partition_spec());
    if spec.is_unpartitioned() {
        return Ok(vec![(
            String::new(),
            spec.fields().iter().map(|_| None).collect(),
            batch.clone(),
        )]);
    }
    let splitter =
        RecordBatchPartitionSplitter::try_new_with_computed_values(schema.clone(), spec.clone())?;
    let escaped =
        |text: &str| url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
    let mut parts = Vec::new();
    for (key, rows) in splitter.split(batch)? {
        let mut folder = String::new();
        for (field, value) in spec.fields().iter().zip(key.data().iter()) {
            let source =
                schema.field_by_id(field.source_id).context("a partition's column is gone")?;
            let value = value.and_then(Literal::as_primitive_literal);
            let value =
                partition_value(&field.transform.to_string(), &source.field_type, value.as_ref())?;
            folder += &format!("{}={}/", escaped(&field.name), escaped(&value));
        }
        parts.push((folder, key.data().clone(), rows));
    }
    parts.sort_by(|one, other| one.0.cmp(&other.0));
    Ok(parts)
}
