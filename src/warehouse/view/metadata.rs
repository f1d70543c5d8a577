//! A table's metadata file, in formats 1 to 3.
//!
//! The `iceberg` crate's `TableMetadata` is not used: it refuses files that PyIceberg and Spark write,
//! and does not list branches.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Deserializer};

use super::Unsupported;
use super::schema::Schema;
use crate::warehouse::gzip;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Metadata {
    pub format_version: u8,
    pub location: String,
    pub table_uuid: Option<String>,
    pub last_updated_ms: i64,
    /// Format 1 may have `schema` in place of `schemas`, and `partition_spec` in place of `partition_specs`.
    schema: Option<Schema>,
    #[serde(default, deserialize_with = "or_empty")]
    pub schemas: Vec<Schema>,
    current_schema_id: Option<i32>,
    partition_spec: Option<Vec<PartitionField>>,
    #[serde(default, deserialize_with = "or_empty")]
    partition_specs: Vec<PartitionSpec>,
    #[serde(default, deserialize_with = "or_empty")]
    pub default_spec_id: i32,
    #[serde(default, deserialize_with = "or_empty")]
    pub sort_orders: Vec<SortOrder>,
    #[serde(default, deserialize_with = "or_empty")]
    pub default_sort_order_id: i32,
    #[serde(default, deserialize_with = "or_empty")]
    pub properties: BTreeMap<String, String>,
    pub current_snapshot_id: Option<i64>,
    #[serde(default, deserialize_with = "or_empty")]
    pub snapshots: Vec<StoredSnapshot>,
    #[serde(default, deserialize_with = "or_empty")]
    pub snapshot_log: Vec<LogEntry>,
    #[serde(default, deserialize_with = "or_empty")]
    pub metadata_log: Vec<EarlierFile>,
    #[serde(default, deserialize_with = "or_empty")]
    pub refs: BTreeMap<String, Reference>,
    #[serde(default, deserialize_with = "or_empty")]
    statistics: Vec<StatisticsFile>,
    #[serde(default, deserialize_with = "or_empty")]
    partition_statistics: Vec<StatisticsFile>,
    #[serde(skip)]
    snapshot_places: HashMap<i64, usize>,
    #[serde(skip)]
    schema_place: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct PartitionSpec {
    spec_id: i32,
    fields: Vec<PartitionField>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct PartitionField {
    #[serde(default)]
    pub source_id: i32,
    pub name: String,
    pub transform: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct StoredSnapshot {
    pub snapshot_id: i64,
    #[serde(default, deserialize_with = "or_empty")]
    pub sequence_number: i64,
    pub timestamp_ms: i64,
    /// Empty in early tables of format 1, which list their manifests in the metadata file itself.
    #[serde(default)]
    pub manifest_list: String,
    #[serde(default, deserialize_with = "or_empty")]
    pub summary: BTreeMap<String, String>,
    pub schema_id: Option<i32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct LogEntry {
    pub snapshot_id: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct EarlierFile {
    pub metadata_file: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Reference {
    pub snapshot_id: i64,
    /// `branch` or `tag`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The remaining keys, which say how long the reference and its snapshots are kept.
    #[serde(flatten)]
    pub retention: BTreeMap<String, serde_json::Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct SortOrder {
    #[serde(default)]
    pub order_id: i32,
    #[serde(default, deserialize_with = "or_empty")]
    pub fields: Vec<SortField>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct SortField {
    pub source_id: i32,
    pub transform: String,
    pub direction: String,
    pub null_order: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct StatisticsFile {
    statistics_path: String,
}

fn or_empty<'a, D: Deserializer<'a>, T: Deserialize<'a> + Default>(json: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(json)?.unwrap_or_default())
}

impl Metadata {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = gzip::unpacked(std::fs::read(path)?)?;
        match serde_json::from_slice::<Self>(&bytes) {
            Ok(metadata) if metadata.format_version <= 3 => metadata.completed(),
            parsed => {
                let json: serde_json::Value = serde_json::from_slice(&bytes)?;
                let version = json["format-version"].as_u64().unwrap_or(0);
                ensure!(version <= 3, Unsupported(format!("format version {version}")));
                ensure!(json["view-uuid"].is_null(), Unsupported("a view".into()));
                Ok(parsed?)
            }
        }
    }

    /// Evens out the differences between format versions, builds the indexes, and checks the references.
    fn completed(mut self) -> Result<Self> {
        if self.schemas.is_empty() {
            self.schemas.extend(self.schema.take());
        }
        if self.partition_specs.is_empty() {
            let fields = self.partition_spec.take().unwrap_or_default();
            self.partition_specs.push(PartitionSpec { spec_id: self.default_spec_id, fields });
        }
        let is_current =
            |schema: &Schema| self.current_schema_id.is_none_or(|id| id == schema.schema_id);
        self.schema_place =
            self.schemas.iter().position(is_current).context("it has no current schema")?;
        self.spec(self.default_spec_id)?;
        self.snapshots.sort_by_key(|one| (one.sequence_number, one.timestamp_ms));
        self.snapshot_places = self.snapshots.iter().map(|one| one.snapshot_id).zip(0..).collect();
        self.current_snapshot_id.take_if(|id| *id == -1);
        if let Some(snapshot_id) = self.current_snapshot_id {
            self.refs.insert(
                "main".into(),
                Reference { snapshot_id, kind: "branch".into(), retention: BTreeMap::new() },
            );
        }
        for (name, reference) in &self.refs {
            ensure!(
                self.snapshot(reference.snapshot_id).is_some(),
                "the snapshot of `{name}` is not in it"
            );
        }
        Ok(self)
    }

    pub fn current_schema(&self) -> &Schema {
        &self.schemas[self.schema_place]
    }

    pub fn snapshot(&self, id: i64) -> Option<&StoredSnapshot> {
        self.snapshots.get(*self.snapshot_places.get(&id)?)
    }

    pub fn spec(&self, id: i32) -> Result<&[PartitionField]> {
        let spec = self.partition_specs.iter().find(|spec| spec.spec_id == id);
        Ok(&spec.with_context(|| format!("it has no partition spec {id}"))?.fields)
    }

    pub fn statistics_files(&self) -> impl Iterator<Item = &String> {
        self.statistics.iter().chain(&self.partition_statistics).map(|file| &file.statistics_path)
    }
}
