//! Reads manifest lists and manifests by field name, since the names are the same in every format version.
//!
//! The `iceberg` crate's parser is not used: its checks of a manifest's partition spec and bounds
//! refuse valid manifests.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use apache_avro::types::Value as Avro;
use iceberg::spec::{DataContentType, PrimitiveLiteral};

/// One entry of a manifest list.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Manifest {
    /// The manifest's path.
    pub location: String,
    /// Its size, as the list records it.
    pub size: u64,
    /// The snapshot that wrote it.
    pub added_by: i64,
    spec_id: i32,
    sequence: i64,
    entries: Option<i64>,
    pub(crate) lists_deletes: bool,
}

/// One entry of a manifest.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DataFile {
    /// The file's path.
    pub location: String,
    /// `PARQUET`, `AVRO` or `ORC`, or `PUFFIN` for a deletion vector.
    pub format: String,
    /// Its rows, as the manifest records them.
    pub record_count: u64,
    /// Its size, as the manifest records it.
    pub size: u64,
    pub(crate) is_deleted: bool,
    pub(crate) content: DataContentType,
    pub(crate) spec_id: i32,
    /// One value for each field of the partition spec `spec_id`.
    pub(crate) partition: Vec<Option<PrimitiveLiteral>>,
    pub(super) sequence: i64,
    pub(super) is_encrypted: bool,
    /// The field ids of the columns by which an equality delete matches rows.
    pub(super) equality_ids: Vec<i32>,
    /// The data file that a position delete applies to, if it applies to only one.
    pub(super) referenced: Option<String>,
    /// The offset and the length of a deletion vector in its Puffin file.
    pub(super) blob: (Option<i64>, Option<i64>),
}

impl DataFile {
    /// Whether this is a delete file, and not a data file.
    pub(crate) fn holds_deletes(&self) -> bool {
        self.content != DataContentType::Data
    }
}

pub fn read_list(path: &Path) -> Result<Vec<Manifest>> {
    read(path, |record| {
        // Java once called these `added_data_files_count` and so on.
        let count = |what: &str| {
            let named = |kind: &str| record.number(&format!("{what}_{kind}_count"));
            named("files").or_else(|| named("data_files"))
        };
        Ok(Manifest {
            location: record.text("manifest_path").context("an entry has no path")?,
            size: record.needed("manifest_length")?,
            added_by: record.number("added_snapshot_id").unwrap_or(0),
            spec_id: record.needed("partition_spec_id")?,
            sequence: record.number("sequence_number").unwrap_or(0),
            entries: ["added", "existing", "deleted"]
                .into_iter()
                .try_fold(0, |sum: i64, what| sum.checked_add(count(what)?)),
            lists_deletes: record.number("content") == Some(1),
        })
    })
}

pub fn read_manifest(path: &Path, manifest: &Manifest) -> Result<Vec<DataFile>> {
    let files = read(path, |entry| {
        let file = Record(entry.get("data_file").context("an entry has no file")?);
        let Some(Avro::Record(partition)) = file.get("partition") else {
            bail!("an entry has no partition")
        };
        let equality_ids = match file.get("equality_ids") {
            Some(Avro::Array(ids)) => {
                ids.iter().filter_map(|id| number(id)?.try_into().ok()).collect()
            }
            _ => Vec::new(),
        };
        Ok(DataFile {
            location: file.text("file_path").context("an entry has no path")?,
            format: file.text("file_format").context("an entry has no format")?.to_uppercase(),
            record_count: file.needed("record_count")?,
            size: file.needed("file_size_in_bytes")?,
            is_deleted: entry.needed::<u8>("status")? == 2,
            content: i32::try_from(file.number("content").unwrap_or(0))?.try_into()?,
            spec_id: manifest.spec_id,
            partition: partition.iter().map(|(_, value)| literal(value)).collect::<Result<_>>()?,
            sequence: entry.number("sequence_number").unwrap_or(manifest.sequence),
            is_encrypted: file.get("key_metadata").is_some(),
            equality_ids,
            referenced: file.text("referenced_data_file"),
            blob: (file.number("content_offset"), file.number("content_size_in_bytes")),
        })
    })?;
    // An Avro file that is truncated between two blocks still parses, so check that nothing is missing.
    let size = path.metadata()?.len();
    let has_all = manifest.entries == Some(files.len().try_into()?);
    ensure!(has_all || size >= manifest.size, "it has {size} of its {} bytes", manifest.size);
    Ok(files)
}

fn read<T>(path: &Path, convert: impl Fn(Record) -> Result<T>) -> Result<Vec<T>> {
    crate::warehouse::avro::records(&std::fs::read(path)?, |value| convert(Record(value)))
}

#[derive(Clone, Copy)]
struct Record<'a>(&'a Avro);

impl<'a> Record<'a> {
    fn get(self, name: &str) -> Option<&'a Avro> {
        let Avro::Record(fields) = self.0 else { return None };
        match &fields.iter().find(|(own, _)| own == name)?.1 {
            Avro::Union(_, value) => Some(&**value).filter(|value| **value != Avro::Null),
            value => Some(value),
        }
    }

    fn text(self, name: &str) -> Option<String> {
        if let Avro::String(text) = self.get(name)? { Some(text.clone()) } else { None }
    }

    fn number(self, name: &str) -> Option<i64> {
        number(self.get(name)?)
    }

    fn needed<T: TryFrom<i64>>(self, name: &str) -> Result<T> {
        let number = self.number(name).and_then(|number| number.try_into().ok());
        number.with_context(|| format!("an entry has no valid {name}"))
    }
}

fn number(value: &Avro) -> Option<i64> {
    use Avro::*;
    match value {
        Int(number) | Date(number) => Some((*number).into()),
        Long(number)
        | TimeMicros(number)
        | TimestampMicros(number)
        | TimestampNanos(number)
        | LocalTimestampMicros(number)
        | LocalTimestampNanos(number) => Some(*number),
        _ => None,
    }
}

/// Converts a partition value. Numbers are widened, so that a partition compares equal before and after
/// its column's type is promoted.
fn literal(value: &Avro) -> Result<Option<PrimitiveLiteral>> {
    Ok(Some(match value {
        Avro::Null => return Ok(None),
        Avro::Union(_, inner) => return literal(inner),
        Avro::Boolean(truth) => PrimitiveLiteral::Boolean(*truth),
        Avro::Float(number) => PrimitiveLiteral::Double(f64::from(*number).into()),
        Avro::Double(number) => PrimitiveLiteral::Double((*number).into()),
        Avro::String(text) => PrimitiveLiteral::String(text.clone()),
        Avro::Bytes(bytes) | Avro::Fixed(_, bytes) => PrimitiveLiteral::Binary(bytes.clone()),
        Avro::Uuid(uuid) => PrimitiveLiteral::Binary(uuid.as_bytes().into()),
        Avro::Decimal(decimal) => PrimitiveLiteral::Int128(signed(&Vec::try_from(decimal)?)),
        other => PrimitiveLiteral::Long(
            number(other).context("a partition has a value of no Iceberg type")?,
        ),
    }))
}

/// A big-endian number in two's complement.
pub fn signed(bytes: &[u8]) -> i128 {
    let sign = bytes.first().map_or(0, |first| -i128::from(first >> 7));
    bytes.iter().fold(sign, |number, byte| number << 8 | i128::from(*byte))
}
