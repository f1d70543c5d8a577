//! Reads the records of an Avro file.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};
use apache_avro::error::Details::AmbiguousSchemaDefinition;
use apache_avro::types::Value;
use apache_avro::{Reader, Schema, from_avro_datum, to_avro_datum};
use serde_json::Value as Json;

const MAGIC: &[u8] = b"Obj\x01";

pub fn records<T>(bytes: &[u8], convert: impl Fn(&Value) -> Result<T>) -> Result<Vec<T>> {
    let mended;
    let reader = match Reader::new(bytes) {
        Err(error) if matches!(error.details(), AmbiguousSchemaDefinition(_)) => {
            mended = with_distinct_names(bytes)?;
            Reader::new(&mended[..])?
        }
        reader => reader?,
    };
    reader.map(|value| convert(&value?)).collect()
}

/// PyIceberg defines a type such as `fixed_2` anew for each partition field that has it.
fn with_distinct_names(bytes: &[u8]) -> Result<Vec<u8>> {
    let (header_type, mut rest) = (Schema::map(Schema::Bytes), &bytes[MAGIC.len()..]);
    let Value::Map(mut header) = from_avro_datum(&header_type, &mut rest, None)? else {
        bail!("it has no header")
    };
    let Some(Value::Bytes(text)) = header.get_mut("avro.schema") else { bail!("it has no schema") };
    let mut schema = serde_json::from_slice(text).context("its schema is not JSON")?;
    rename_repeats(&mut schema, &mut HashSet::new());
    *text = serde_json::to_vec(&schema)?;
    Ok([MAGIC, &to_avro_datum(&header_type, Value::Map(header))?, rest].concat())
}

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
