//! Finds the columns of a table whose values vary.
//!
//! The digest of a table's rows can only be taken while it is read. So a column that is found to vary
//! is left out from the next run on, and that run's digest then stands for the earlier runs too.

use std::collections::BTreeSet;

use super::evidence::Route;
use super::sampling::SampleRun;
use crate::record::ChangedTable;
use crate::warehouse::Fingerprint;

/// Marks the varying columns as left out in all `samples`. An earlier fingerprint whose digest still
/// includes such a column is replaced with the last sample's.
pub fn settle(samples: &mut [SampleRun], route: &Route) {
    let Some((last, earlier)) = samples.split_last_mut() else { return };
    let now = last.lifetime.1.into();
    let newest = tables(last);
    let count = newest.len();
    for (place, table) in newest.iter_mut().enumerate() {
        let name = table.name.clone();
        let mut twins: Vec<&mut ChangedTable> = earlier
            .iter_mut()
            .filter_map(|it| {
                let tables = tables(it);
                let by_name = tables.iter().position(|it| it.name == name);
                let place = by_name.or((tables.len() == count).then_some(place))?;
                tables.get_mut(place)
            })
            .collect();
        let mut varying = BTreeSet::new();
        for (index, (_, print)) in fingerprints(table).iter().enumerate() {
            for (column, own) in print.columns.iter().enumerate() {
                let mut others = twins
                    .iter_mut()
                    .filter_map(|twin| fingerprints(twin).get(index)?.1.columns.get(column));
                if own.is_left_out
                    || others.any(|other| other.digest != own.digest)
                    || route.fills_from_the_calendar(print, column, now)
                {
                    varying.insert(own.name.clone());
                }
            }
        }
        for twin in &mut twins {
            for ((_, old), (_, new)) in fingerprints(twin).iter_mut().zip(&*fingerprints(table)) {
                if old.is_provisional {
                    *old = Fingerprint { count: old.count, ..new.clone() };
                }
            }
        }
        for (_, print) in twins.into_iter().chain([table]).flat_map(fingerprints) {
            for column in print.columns.iter_mut().filter(|it| varying.contains(&it.name)) {
                print.is_provisional |= !std::mem::replace(&mut column.is_left_out, true);
            }
        }
    }
}

fn tables(sample: &mut SampleRun) -> &mut [ChangedTable] {
    sample.record.aftermath.as_mut().map_or(&mut [], |it| &mut it.tables)
}

fn fingerprints(table: &mut ChangedTable) -> &mut [(String, Fingerprint)] {
    table.description.as_mut().map_or(&mut [], |it| &mut it.rows)
}
