//! Sorts what the `iceberg` crate keeps in hash maps into the order in which PyIceberg writes it.
//!
//! The order is visible to students: PyIceberg returns lists in the file's order, as in
//! `table.snapshots()[0]`.

use anyhow::Result;
use apache_avro::types::Value as Avro;
use iceberg::spec::TableMetadata;
use serde_json::Value;

use crate::warehouse::avro;

/// Each list of a metadata file, and the key to sort it by, whose value grows with each item that is added.
const LISTS: [(&str, &str); 4] = [
    ("snapshots", "sequence-number"),
    ("schemas", "schema-id"),
    ("partition-specs", "spec-id"),
    ("sort-orders", "order-id"),
];
/// The keys of a snapshot's summary, in PyIceberg's order.
const SUMMARY: &str = "operation added-files-size removed-files-size added-data-files \
    deleted-data-files added-records deleted-records changed-partition-count total-data-files \
    total-delete-files total-records total-files-size total-position-deletes total-equality-deletes";
/// The fields of a manifest's entry that have a value for each column.
const STATISTICS: &str =
    "column_sizes value_counts null_value_counts nan_value_counts lower_bounds upper_bounds";

/// The JSON of `metadata`. Branches, tags and properties keep the order that they have in the
/// `previous` file, and new ones come last.
pub fn ordered_metadata(metadata: &TableMetadata, previous: &Value) -> Result<Vec<u8>> {
    let mut json = serde_json::to_value(metadata)?;
    for (list, number) in LISTS {
        if let Some(Value::Array(items)) = json.get_mut(list) {
            items.sort_by_key(|item| item[number].as_i64());
        }
    }
    for map in ["refs", "properties"] {
        let earlier = previous[map].as_object().into_iter().flat_map(|earlier| earlier.keys());
        order_keys(json.get_mut(map), earlier.map(String::as_str));
    }
    for snapshot in json.get_mut("snapshots").and_then(Value::as_array_mut).into_iter().flatten() {
        order_keys(snapshot.get_mut("summary"), SUMMARY.split(' '));
    }
    Ok(serde_json::to_vec(&json)?)
}

/// Reorders an object's keys: those in `first` come in that order, and the others follow, sorted by name.
fn order_keys<'a>(object: Option<&mut Value>, first: impl Iterator<Item = &'a str>) {
    let Some(Value::Object(object)) = object else { return };
    let mut others = std::mem::take(object);
    object.extend(first.filter_map(|key| others.remove_entry(key)));
    others.sort_keys();
    object.extend(others);
}

/// Rewrites a manifest with each file's statistics sorted by column id.
pub fn ordered_manifest(bytes: &[u8]) -> Result<Vec<u8>> {
    let column_id = |pair: &Avro| match pair {
        Avro::Record(fields) if let Some((_, Avro::Int(id))) = fields.first() => *id,
        _ => 0,
    };
    avro::edited(bytes, |entry| {
        let Some(file) = avro::field(entry, "data_file") else { return Ok(()) };
        for name in STATISTICS.split(' ') {
            if let Some(Avro::Array(pairs)) = avro::field(file, name) {
                pairs.sort_by_key(column_id);
            }
        }
        Ok(())
    })
}
