//! Finds the tables that a lesson changed, and reads each as its snapshot needs it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::Tables;
use crate::course::Entry;
use crate::engine::{Secrets, Workbench};
use crate::record::{Aftermath, ChangedTable, Neutral, Observation};
use crate::snapshot::Section;
use crate::warehouse::{CatalogRow, Fingerprint, Scrub, Sieve, Table, Warehouse};

/// For each table by name, the location of its metadata file and its file counts. A table has changed
/// if either has.
pub type TableMarks = BTreeMap<String, (String, String)>;

pub fn marks(warehouse: &Warehouse) -> TableMarks {
    let mark = |(name, row): (String, &CatalogRow)| {
        let files = warehouse.table_of(row).and_then(|table| table.file_counts());
        (name, (row.metadata_location.clone(), files.unwrap_or_default()))
    };
    named(warehouse).into_iter().map(mark).collect()
}

/// `before` are the marks from just before the lesson's first step.
pub fn aftermath(
    entry: &Entry,
    bench: &Workbench,
    warehouse: Result<Warehouse>,
    before: &TableMarks,
    wanted: Tables,
) -> Result<Aftermath> {
    // Binary cells are shown in hex, so the hex form of each secret has to be masked too.
    let in_hex = |secret: &String| secret.bytes().map(|byte| format!("{byte:02x}")).collect();
    let mut signs = entry.settings.secrets();
    signs.retain(|secret| Secrets::can_hide(secret));
    signs.extend(Vec::<String>::from_iter(signs.iter().map(in_hex)));
    let (secrets, neutral) = (Secrets::new(&signs)?, Neutral::new(bench.seen_root(), entry));
    let clean = |text: &str| neutral.text(&secrets.hidden(text)).into_owned();
    let problem = |error: anyhow::Error| {
        let mut problem = Observation::from(&error);
        problem.text_mut().into_iter().for_each(|text| *text = clean(text));
        Some(problem)
    };
    let warehouse = match warehouse {
        Ok(warehouse) => warehouse,
        Err(error) => return Ok(Aftermath { problem: problem(error), ..Aftermath::default() }),
    };
    let signs = [signs, vec![bench.seen_root().display().to_string()]].concat();
    let (after, rows) = (marks(&warehouse), named(&warehouse));
    let mut found = Aftermath::default();
    for name in BTreeSet::from_iter(before.keys().chain(after.keys())) {
        let table = rows.get(name).map(|row| warehouse.table_of(row));
        if let (Tables::Sampled, Some(Ok(table))) = (wanted, &table) {
            found.varying_sizes.extend(table.varying_sizes());
        }
        if before.get(name) == after.get(name) {
            continue;
        }
        let mut changed = ChangedTable { name: clean(name), ..ChangedTable::default() };
        let stored = entry.held_to().and_then(|snapshot| snapshot.table(&changed.name));
        let sieve = Sieve {
            leaves_out: &|column| stored.is_some_and(|section| section.leaves_out(column)),
            scrub: Scrub { signs: &signs, clean: &clean },
            today: (wanted == Tables::Sampled).then(|| chrono::Utc::now().date_naive()),
        };
        let stored = if wanted == Tables::Read { stored } else { None };
        let read = table.map(|table| read(&table?, &sieve, stored, &mut changed));
        changed.problem = read.and_then(Result::err).and_then(problem);
        found.tables.push(changed);
    }
    Ok(found)
}

/// Fills in `changed` as far as the table can be read.
fn read(
    table: &Table,
    sieve: &Sieve,
    stored: Option<&Section>,
    changed: &mut ChangedTable,
) -> Result<()> {
    let description = changed.description.insert(table.description());
    description
        .properties
        .iter_mut()
        .chain(&mut description.snapshots)
        .for_each(|text| *text = (sieve.scrub.clean)(text));
    description.files = table.file_counts()?;
    description.rows = table.fingerprints(sieve)?;
    let shifts = stored.zip(description.rows.first()).and_then(|(old, (_, new))| shifts(old, new));
    if let Some(shifts) = shifts {
        changed.changed_row = table.changed_row(sieve, shifts)?;
    }
    Ok(())
}

/// The change since the snapshot in the sum of the columns' digests, and in the digest of the rows.
/// `None` if the rows are unchanged, or the snapshot lacks a digest.
fn shifts(stored: &Section, now: &Fingerprint) -> Option<(u64, u64)> {
    let of_rows = Some(now.digest.wrapping_sub(stored.digest_of_rows()?)).filter(|it| *it != 0)?;
    let mut columns = now.columns.iter().filter(|column| !column.is_left_out);
    let of_columns = columns.try_fold(0_u64, |sum, column| {
        Some(sum.wrapping_add(column.digest).wrapping_sub(stored.digest_of_column(&column.name)?))
    })?;
    Some((of_columns, of_rows))
}

/// The tables by name. A name includes the catalog only if it would be ambiguous without.
fn named(warehouse: &Warehouse) -> BTreeMap<String, &CatalogRow> {
    // A table that is in no catalog is named by its path, which may start with a random temp folder.
    let short = |row: &CatalogRow| match row.namespace.rsplit_once('.') {
        Some((_, last)) if row.catalog.is_empty() => format!("{last}.{}", row.table),
        _ => row.name(),
    };
    let mut alike: BTreeMap<String, Vec<&CatalogRow>> = BTreeMap::new();
    warehouse.tables().iter().for_each(|row| alike.entry(short(row)).or_default().push(row));
    let mut all = BTreeMap::new();
    for (name, rows) in alike {
        for (place, row) in rows.iter().enumerate() {
            let whole =
                format!("{}.{}", row.catalog, row.name()).trim_start_matches('.').to_string();
            let name = match rows.len() {
                1 => name.clone(),
                _ if all.contains_key(&whole) => format!("{whole} ({})", place + 1),
                _ => whole,
            };
            all.insert(name, *row);
        }
    }
    all
}
