//! Reads and edits the records of an Avro file, as Iceberg's writers make them.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};
use apache_avro::error::Details::AmbiguousSchemaDefinition;
use apache_avro::types::Value;
use apache_avro::validator::{RecordFieldNameValidator, set_record_field_name_validator};
use apache_avro::{AvroResult, Codec, Reader, Schema, Writer, from_avro_datum, to_avro_datum};
use serde_json::Value as Json;

pub const MAGIC: &[u8] = b"Obj\x01";
/// The length of the sync marker, the random bytes that end the header and each block.
const MARKER_LENGTH: usize = 16;

/// Call this before any Avro is read or written: the library's first use fixes its settings.
pub fn configure() {
    // The reader allocates room for as many items as a file claims to have, and aborts if that fails.
    // The limit leaves room for a manifest of Iceberg's usual 8 MiB.
    apache_avro::util::max_allocation_bytes(12 << 20);
    let _ = set_record_field_name_validator(Box::new(AnyName));
}

/// Avro allows only ASCII in a field's name, but PyIceberg writes a partition called `año` as it is.
struct AnyName;

impl RecordFieldNameValidator for AnyName {
    fn validate(&self, _: &str) -> AvroResult<()> {
        Ok(())
    }
}

pub fn records<T>(bytes: &[u8], convert: impl Fn(&Value) -> Result<T>) -> Result<Vec<T>> {
    let mended;
    let reader = match Reader::new(bytes) {
        Err(error) if matches!(error.details(), AmbiguousSchemaDefinition(_)) => {
            let mut file = AvroFile::split(bytes)?;
            rename_repeats(&mut file.schema, &mut HashSet::new());
            mended = file.joined()?;
            Reader::new(&mended[..])?
        }
        reader => reader?,
    };
    reader.map(|value| convert(&value?)).collect()
}

/// Rewrites an Avro file with `edit` applied to each record. The header and the codec stay the same.
pub fn edited(bytes: &[u8], mut edit: impl FnMut(&mut Value) -> Result<()>) -> Result<Vec<u8>> {
    let mut file = AvroFile::split(bytes)?;
    rename_repeats(&mut file.schema, &mut HashSet::new());
    // The library would write some logical types, such as a UUID, with different bytes than it read.
    remove_logical_types(&mut file.schema);
    let plain = file.joined()?;
    let reader = Reader::new(&plain[..])?;
    let schema = reader.writer_schema().clone();
    let marker = *file.body.first_chunk::<MARKER_LENGTH>().context("its header is cut short")?;
    let header = bytes[..bytes.len() - file.body.len() + MARKER_LENGTH].to_vec();
    let mut writer = Writer::append_to_with_codec(&schema, header, file.codec()?, marker);
    for record in reader {
        let mut record = record?;
        edit(&mut record)?;
        writer.append(record)?;
    }
    Ok(writer.into_inner()?)
}

/// The value of a record's field, if it has that field and the value is not null.
pub fn field<'a>(record: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    let Value::Record(fields) = record else { return None };
    match &mut fields.iter_mut().find(|(own, _)| own == name)?.1 {
        Value::Union(_, value) if **value == Value::Null => None,
        Value::Union(_, value) => Some(value),
        value => Some(value),
    }
}

/// An Avro file whose schema can be changed before the library sees it.
struct AvroFile<'a> {
    header: std::collections::HashMap<String, Value>,
    schema: Json,
    /// The marker that ends the header, and then the blocks.
    body: &'a [u8],
}

impl<'a> AvroFile<'a> {
    fn split(bytes: &'a [u8]) -> Result<Self> {
        let mut body = bytes.strip_prefix(MAGIC).context("it is no Avro file")?;
        let Value::Map(header) = from_avro_datum(&Schema::map(Schema::Bytes), &mut body, None)?
        else {
            bail!("it has no header")
        };
        let Some(Value::Bytes(text)) = header.get("avro.schema") else { bail!("it has no schema") };
        let schema = serde_json::from_slice(text).context("its schema is not JSON")?;
        Ok(Self { header, schema, body })
    }

    fn joined(&self) -> Result<Vec<u8>> {
        let mut header = self.header.clone();
        header.insert("avro.schema".into(), Value::Bytes(serde_json::to_vec(&self.schema)?));
        let header = to_avro_datum(&Schema::map(Schema::Bytes), Value::Map(header))?;
        Ok([MAGIC, &header, self.body].concat())
    }

    fn codec(&self) -> Result<Codec> {
        match self.header.get("avro.codec") {
            Some(Value::Bytes(name)) => Ok(std::str::from_utf8(name)?.parse()?),
            _ => Ok(Codec::Null),
        }
    }
}

/// Gives each `fixed` type a unique name. PyIceberg defines a type such as `fixed_2` again for each
/// partition field that has it, and the Avro library refuses the second definition.
fn rename_repeats(schema: &mut Json, names: &mut HashSet<String>) {
    if schema["type"] == "fixed"
        && let Some(Json::String(name)) = schema.get_mut("name")
    {
        while !names.insert(name.clone()) {
            name.push_str(&format!("_{}", names.len()));
        }
    }
    match schema {
        Json::Array(items) => items.iter_mut().for_each(|item| rename_repeats(item, names)),
        Json::Object(parts) => parts.values_mut().for_each(|part| rename_repeats(part, names)),
        _ => {}
    }
}

fn remove_logical_types(schema: &mut Json) {
    match schema {
        Json::Array(items) => items.iter_mut().for_each(remove_logical_types),
        Json::Object(parts) => {
            parts.remove("logicalType");
            parts.values_mut().for_each(remove_logical_types);
        }
        _ => {}
    }
}
