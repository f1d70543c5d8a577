//! Rebuilds some tables, and keeps the rest of a student's catalog.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::student::Syllabus;
use crate::text::some_of;
use crate::warehouse::{Warehouse, replace_tables};

/// Replaces the staged catalog with a copy of the student's, in which only `tables` have their staged
/// entries.
///
/// Returns the paths to move away, and those to move in.
pub fn exchange(
    course: &Syllabus,
    home: &Path,
    staging: &Path,
    tables: &[String],
) -> Result<(Vec<String>, Vec<String>)> {
    let layout = course
        .layout
        .as_ref()
        .context("--table needs a [warehouse] in the course's course.toml")?;
    let (own, staged) =
        (Warehouse::open(home, Some(layout))?, Warehouse::open(staging, Some(layout))?);
    let is_in_use =
        ["-journal", "-wal"].iter().any(|end| home.join(format!("{}{end}", layout.file)).exists());
    ensure!(!is_in_use, "{} is in use; close the program that has it open", layout.file);
    let folder_of = |warehouse: &Warehouse, table: &str| {
        let location = &warehouse.row(table).ok()?.metadata_location;
        let (_, inside) = location.rsplit_once(&format!("/{}/", layout.folder))?;
        Some(format!("{}/{}", layout.folder, inside.rsplit_once("/metadata/")?.0))
            .filter(|path| crate::files::stays_inside(path))
    };
    let (mut old, mut new, mut rows) = (Vec::new(), Vec::new(), Vec::new());
    for table in tables {
        let facts = course.lessons.iter().flat_map(|lesson| &lesson.facts);
        let taught = BTreeSet::from_iter(facts.filter_map(|fact| fact.table.as_deref()));
        ensure!(
            taught.contains(table.as_str()) || own.row(table).is_ok(),
            "neither the course nor your catalog has a table {table}; the course has {}",
            some_of(&Vec::from_iter(taught), 8)
        );
        let rebuilt = folder_of(&staged, table);
        old.extend(
            folder_of(&own, table)
                .into_iter()
                .chain(rebuilt.clone())
                .filter(|path| home.join(path).exists()),
        );
        new.extend(rebuilt);
        rows.push((table.as_str(), staged.row(table).ok().cloned()));
    }
    for paths in [&mut old, &mut new] {
        paths.sort();
        paths.dedup();
        paths.push(layout.file.clone());
    }
    std::fs::write(staging.join(&layout.file), std::fs::read(home.join(&layout.file))?)?;
    replace_tables(&staging.join(&layout.file), &layout.catalog, &rows, &staged.namespaces())?;
    Ok((old, new))
}
