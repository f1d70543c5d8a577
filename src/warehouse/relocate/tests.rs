//! Tests of the kinds of file that only Spark writes. Those that PyIceberg writes are tested through `setup`.

use std::fs;
use std::path::Path;

use apache_avro::types::Value;
use apache_avro::{Schema, Writer};

use super::deletes::FILE_PATH_ID;
use super::relocate;
use crate::warehouse::{avro, gzip};

const FROM: &str = "/tmp/run-1/work";
const TO: &str = "/home/ann/my course";
const ENTRY: &str = r#"{"type": "record", "name": "entry", "fields": [{"name": "data_file", "type":
    {"type": "record", "name": "file", "fields": [
        {"name": "content", "type": "int"},
        {"name": "file_path", "type": "string"},
        {"name": "file_format", "type": "string"},
        {"name": "file_size_in_bytes", "type": "long"},
        {"name": "referenced_data_file", "type": "string"},
        {"name": "lower_bounds", "type": {"type": "array", "items": {"type": "record", "name": "bound",
            "fields": [{"name": "key", "type": "int"}, {"name": "value", "type": "bytes"}]}}}]}}]}"#;

fn record<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Record(fields.map(|(name, value)| (name.into(), value)).into())
}

fn puffin(root: &str) -> Vec<u8> {
    let footer = format!(r#"{{"referenced-data-file": "{root}/t/data/a.parquet"}}"#);
    let length = u32::try_from(footer.len()).unwrap().to_le_bytes();
    [b"PFA1\0blobPFA1", footer.as_bytes(), &length, b"\0\0\0\0PFA1"].concat()
}

fn entry(root: &str, format: &str, bounds: &[&str]) -> Value {
    let bound = |path: &&str| {
        record([("key", FILE_PATH_ID.into()), ("value", Value::Bytes(path.as_bytes().into()))])
    };
    let file = record([
        ("content", 1.into()),
        ("file_path", format!("file:{root}/t/data/d.puffin").into()),
        ("file_format", format.into()),
        ("file_size_in_bytes", Value::Long(puffin(root).len().try_into().unwrap())),
        ("referenced_data_file", format!("{root}/t/data/a.parquet").into()),
        ("lower_bounds", Value::Array(bounds.iter().map(bound).collect())),
    ]);
    record([("data_file", file)])
}

fn table_with(entry: Value) -> tempfile::TempDir {
    avro::configure();
    let schema = Schema::parse_str(ENTRY).unwrap();
    let mut manifest = Writer::new(&schema, Vec::new());
    manifest.append(entry).unwrap();
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in [
        ("t/data/d.puffin", puffin(FROM)),
        ("t/metadata/m.avro", manifest.into_inner().unwrap()),
        ("t/metadata/.m.avro.crc", Vec::new()),
        ("t/metadata/v1.gz.metadata.json", gzip::packed(format!("{FROM:?}").as_bytes()).unwrap()),
    ] {
        let path = folder.path().join(name);
        fs::create_dir_all(path.with_file_name("")).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

#[test]
fn deletion_vectors_bounds_checksums_and_packed_metadata_follow_the_move() {
    let folder = table_with(entry(FROM, "PUFFIN", &[FROM, &FROM[..8]]));
    relocate(folder.path(), Path::new(FROM), Path::new(TO)).unwrap();
    let read = |name: &str| fs::read(folder.path().join(name));
    assert_eq!(read("t/data/d.puffin").unwrap(), puffin(TO));
    let entries = avro::records(&read("t/metadata/m.avro").unwrap(), |entry| Ok(entry.clone()));
    assert_eq!(entries.unwrap(), [entry(TO, "PUFFIN", &[TO])]);
    assert!(read("t/metadata/.m.avro.crc").is_err());
    let metadata = read("t/metadata/v1.gz.metadata.json").unwrap();
    assert!(gzip::is_packed(&metadata));
    assert_eq!(gzip::unpacked(metadata).unwrap(), format!("{TO:?}").as_bytes());
}

#[test]
fn position_deletes_in_another_format_are_refused() {
    let folder = table_with(entry(FROM, "ORC", &[]));
    let error = relocate(folder.path(), Path::new(FROM), Path::new(TO)).unwrap_err();
    assert!(format!("{error:#}").contains("position deletes in ORC"), "{error:#}");
}
