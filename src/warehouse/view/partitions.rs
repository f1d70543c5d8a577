//! How a table is partitioned, and which partition a file is in.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use chrono::{DateTime, TimeDelta};
use iceberg::spec::PrimitiveLiteral;

use super::metadata::PartitionField;
use super::{DataFile, Table, cells, projection};

impl Table {
    /// What new files are partitioned by: `store_id`, `day(order_ts)`, `bucket[4](id)`.
    pub fn partitioning(&self) -> Vec<String> {
        let describe = |(transform, source): (&str, String)| match transform {
            "identity" => source,
            _ => format!("{transform}({source})"),
        };
        self.partition_fields()
            .into_iter()
            .filter(|(transform, _)| *transform != "void")
            .map(describe)
            .collect()
    }

    /// The transform and the source column's name of each field of the current partition spec.
    pub(super) fn partition_fields(&self) -> Vec<(&str, String)> {
        let source = |field: &PartitionField| {
            self.metadata
                .current_schema()
                .find(field.source_id)
                .map_or(field.name.clone(), |(name, _)| name)
        };
        let fields = self.metadata.spec(self.metadata.default_spec_id).unwrap_or_default();
        fields.iter().map(|field| (field.transform.as_str(), source(field))).collect()
    }

    /// The partition of one of its files, as in `order_ts_day=2026-08-03/store_id=S01`.
    pub fn partition_of(&self, file: &DataFile) -> Result<String> {
        let fields = self.metadata.spec(file.spec_id)?.iter().zip(&file.partition);
        let label = |(field, value): (&PartitionField, &Option<PrimitiveLiteral>)| {
            let mut schemas = self.metadata.schemas.iter().rev();
            let (_, source) = schemas
                .find_map(|it| it.find(field.source_id))
                .context("a partition's column is in no schema")?;
            Ok(format!(
                "{}={}",
                field.name,
                partition_value(
                    &field.transform,
                    &source.to_iceberg()?.field_type,
                    value.as_ref()
                )?
            ))
        };
        let labels = fields.filter(|(field, _)| field.transform != "void").map(label);
        Ok(labels.collect::<Result<Vec<_>>>()?.join("/"))
    }

    /// The number of partitions that hold a data file of the snapshot. An unpartitioned table with data
    /// has one.
    pub(crate) fn partition_count(&self) -> Result<usize> {
        let mut partitions = BTreeSet::new();
        for file in self.data_files()? {
            let fields = self.metadata.spec(file.spec_id)?.iter().zip(&file.partition);
            let key: BTreeSet<_> = (fields.filter(|(field, _)| field.transform != "void"))
                .map(|(field, value)| (field.source_id, &field.transform, format!("{value:?}")))
                .collect();
            partitions.insert(key);
        }
        Ok(partitions.len())
    }
}

/// The readable text of a partition value, which `transform` made from a column of the type `source`.
pub fn partition_value(
    transform: &str,
    source: &iceberg::spec::Type,
    value: Option<&PrimitiveLiteral>,
) -> Result<String> {
    let number = match value {
        None => return Ok("null".into()),
        Some(PrimitiveLiteral::Int(number)) => i64::from(*number),
        Some(PrimitiveLiteral::Long(number)) => *number,
        Some(_) => 0,
    };
    let time = |since: Option<TimeDelta>, form: &str| {
        let time = since.and_then(|since| DateTime::UNIX_EPOCH.checked_add_signed(since));
        time.map_or(number.to_string(), |time| time.format(form).to_string())
    };
    Ok(match transform {
        "year" => number.saturating_add(1970).to_string(),
        "month" => format!("{}-{:02}", 1970 + number.div_euclid(12), number.rem_euclid(12) + 1),
        "day" => time(TimeDelta::try_days(number), "%Y-%m-%d"),
        "hour" => time(TimeDelta::try_hours(number), "%Y-%m-%d-%H"),
        _ if transform.starts_with("bucket") => number.to_string(),
        _ => {
            let array =
                projection::repeated(value, &iceberg::arrow::type_to_arrow_type(source)?, 1)?;
            cells::values(&array, &source.to_string())?.remove(0).to_string()
        }
    })
}
