//! Equality deletes, which PyIceberg neither writes nor reads. The `iceberg` crate's writer makes them here.

use std::sync::Arc;

use futures::executor::block_on;
use iceberg::spec::{
    DataFileFormat, FormatVersion, ManifestList, ManifestListWriter, ManifestWriterBuilder,
    Operation, Snapshot, Summary,
};
use iceberg::writer::base_writer::equality_delete_writer::{
    EqualityDeleteFileWriterBuilder, EqualityDeleteWriterConfig,
};
use iceberg::writer::file_writer::ParquetWriterBuilder;
use iceberg::writer::file_writer::location_generator::{
    DefaultFileNameGenerator, DefaultLocationGenerator,
};
use iceberg::writer::file_writer::rolling_writer::RollingFileWriterBuilder;
use iceberg::writer::{IcebergWriter, IcebergWriterBuilder};

use super::{TABLE, layout, table};
use crate::warehouse::{Column, FileKind, Row, Writer, python, survey, write};

fn pairs(pairs: &[(i32, Option<i32>)]) -> Vec<Row> {
    pairs.iter().map(|&(a, b)| Row::new([("a", a.into()), ("b", b.into())])).collect()
}

/// Commits a file that deletes the rows which agree with one of `rows` in the columns `ids`.
fn delete_equal(writer: &Writer, ids: &[i32], rows: &[Row]) {
    let commit = writer.commit(TABLE, |draft| {
        let (io, metadata) = (&draft.io, &draft.metadata);
        let (schema, id) = (metadata.current_schema(), metadata.next_sequence_number());
        let config = EqualityDeleteWriterConfig::new(ids.into(), schema.clone())?;
        let keys = iceberg::arrow::arrow_schema_to_schema(config.projected_arrow_schema_ref())?;
        let files = RollingFileWriterBuilder::new_with_default_file_size(
            ParquetWriterBuilder::new(Default::default(), Arc::new(keys)),
            io.clone(),
            DefaultLocationGenerator::new(metadata)?,
            DefaultFileNameGenerator::new(format!("gone-{id}"), None, DataFileFormat::Parquet),
        );
        let mut deletes =
            block_on(EqualityDeleteFileWriterBuilder::new(files, config).build(None))?;
        block_on(deletes.write(write::batch(schema, rows)?))?;

        let [manifest, list] =
            ["m", "snap"].map(|it| format!("{}/metadata/{it}-{id}.avro", metadata.location()));
        let spec = (**metadata.default_partition_spec()).clone();
        let mut manifest =
            ManifestWriterBuilder::new(io.new_output(manifest)?, Some(id), schema.clone(), spec)
                .build_v2_deletes();
        manifest.add_file(block_on(deletes.close())?.remove(0), -1)?;
        let parent = metadata.current_snapshot().unwrap();
        let earlier = block_on(io.new_input(parent.manifest_list())?.read())?;
        let mut manifests = ManifestListWriter::v2(
            block_on(io.new_output(&list)?.writer())?,
            id,
            Some(parent.snapshot_id()),
            id,
        );
        manifests.add_manifests([block_on(manifest.write_manifest_file())?].into_iter())?;
        manifests.add_manifests(
            ManifestList::parse_with_version(&earlier, FormatVersion::V2)?
                .consume_entries()
                .into_iter(),
        )?;
        block_on(manifests.close())?;
        let snapshot = Snapshot::builder()
            .with_snapshot_id(id)
            .with_parent_snapshot_id(Some(parent.snapshot_id()))
            .with_sequence_number(id)
            .with_timestamp_ms(metadata.last_updated_ms())
            .with_manifest_list(list)
            .with_summary(Summary {
                operation: Operation::Delete,
                additional_properties: Default::default(),
            })
            .with_schema_id(schema.schema_id())
            .build();
        draft.change(|builder| builder.set_branch_snapshot(snapshot, "main"))
    });
    commit.unwrap();
}

#[test]
fn an_equality_delete_takes_older_rows_by_field_id_even_after_its_column_is_gone() {
    let folder = tempfile::tempdir().unwrap();
    let writer = Writer::open(folder.path(), folder.path(), &layout()).unwrap();
    writer.create_namespace("shop").unwrap();
    writer
        .create_table(TABLE, &[Column::required("a", "int"), Column::optional("b", "int")])
        .unwrap();
    writer.append(TABLE, &pairs(&[(1, Some(2)), (2, Some(1)), (3, None), (4, Some(4))])).unwrap();
    let rows = || python::list(table(folder.path()).rows().unwrap().iter().map(python::dict));

    delete_equal(&writer, &[2, 1], &pairs(&[(1, Some(2))]));
    delete_equal(&writer, &[2], &pairs(&[(0, None)]));
    assert_eq!(rows(), "[{'a': 2, 'b': 1}, {'a': 4, 'b': 4}]");
    writer.append(TABLE, &pairs(&[(1, Some(2))])).unwrap();
    writer.drop_column(TABLE, "b").unwrap();
    writer.rename_column(TABLE, "a", "b").unwrap();
    assert_eq!(rows(), "[{'b': 1}, {'b': 2}, {'b': 4}]");

    let table = table(folder.path());
    assert_eq!((table.row_count().unwrap(), table.sum("b").unwrap()), (3, 7.0));
    assert_eq!(table.files().unwrap().iter().filter(|it| it.kind == FileKind::Deletes).count(), 2);
    assert_eq!(survey::survey(folder.path()).unwrap().tables[0].rows, Some(3));
    writer.compact(TABLE).unwrap();
    assert_eq!(rows(), "[{'b': 1}, {'b': 2}, {'b': 4}]");
}
