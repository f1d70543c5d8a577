//! What else in a student's folder shows why a table is wrong. With no evidence, no cause is given.

use std::collections::HashSet;

use super::scripts::{OwnCode, ScriptMatches};
use super::slips::mistyped_line;
use super::{Code, Diagnosis, StudentFolder, timeline};
use crate::course::{Aspect, Digests, Lesson};
use crate::text::regex;
use crate::warehouse::{Column, ParquetFile, Table, Warehouse};

/// Why the rows or the writes of `table` are not those of `lesson`.
pub fn of_wrong_rows(
    student: &StudentFolder,
    warehouse: &Warehouse,
    table: &Table,
    lesson: &Lesson,
    found: &Diagnosis,
) -> Option<String> {
    let mut seen = HashSet::new();
    if !table.history().iter().all(|snapshot| seen.insert(snapshot.id)) {
        return Some(
            "The table was rolled back to an earlier snapshot, as its history shows.".into(),
        );
    }
    let is_about_rows = found.code == Code::RowsDiffer;
    let scripts = match found.mismatches.is_empty() {
        true => ScriptMatches::default(),
        false => ScriptMatches::of(student, &OwnCode::of(student), lesson, &[]).unwrap_or_default(),
    };
    mistyped_line(&scripts.parts, &found.mismatches)
        .or_else(|| is_about_rows.then(|| earlier_rows(student, warehouse, table, lesson))?)
        .or_else(|| repeated_write(warehouse, table, lesson))
}

fn repeated_write(warehouse: &Warehouse, table: &Table, lesson: &Lesson) -> Option<String> {
    let was_right = |file: &String| timeline::holds_at(warehouse, lesson, table.name(), file);
    let right = table.earlier_metadata().into_iter().find(was_right)?;
    timeline::repeats_writes(table, &timeline::table_at(warehouse, table.name(), &right)?)
        .then(|| "The table was right, and then the lesson's last write was made again.".into())
}

fn earlier_rows(
    student: &StudentFolder,
    warehouse: &Warehouse,
    table: &Table,
    lesson: &Lesson,
) -> Option<String> {
    let left_these = |earlier: &&Lesson| {
        let facts =
            || earlier.student_facts().filter(|fact| fact.table.as_deref() == Some(table.name()));
        let mut about_rows = facts().filter(|fact| {
            matches!(fact.aspect, Aspect::Rows | Aspect::RowCount(_) | Aspect::Aggregate)
        });
        facts().any(|fact| fact.aspect == Aspect::Rows)
            && about_rows.all(|fact| {
                fact.judge(warehouse, &Digests::new()).is_ok_and(|finding| finding.holds)
            })
    };
    let earlier = student.course.prerequisites(lesson).into_iter().find(left_these)?;
    Some(format!("These are still the rows that lesson {} left.", earlier.id))
}

/// Finds a Parquet file that the lesson's code names, and whose rows `table` would refuse. Returns the
/// file's name and the reason.
pub fn of_refused_file(
    student: &StudentFolder,
    table: &Table,
    lesson: &Lesson,
) -> Option<(String, String)> {
    let steps = student.course.entry(lesson).page.steps.iter();
    let mut names =
        steps.flat_map(|step| regex!(r#"["']([-\w.]+\.parquet)["']"#).captures_iter(&step.code));
    let wanted = table.columns();
    names.find_map(|name| {
        let path = Some(student.path.join(&name[1]))
            .filter(|path| path.symlink_metadata().is_ok_and(|it| it.is_file()))?;
        let own = crate::panics::catch(|| ParquetFile::open(&path)).ok()?.columns;
        let shared =
            own.iter().filter(|column| wanted.iter().any(|it| it.name == column.name)).count();
        // A file that has at most half of the table's columns is probably meant for another table.
        if shared * 2 <= wanted.len() {
            return None;
        }
        Some((name[1].to_string(), column_mismatch(&own, &wanted)?))
    })
}

fn column_mismatch(file: &[Column], table: &[Column]) -> Option<String> {
    if let Some(extra) = file.iter().find(|own| table.iter().all(|column| column.name != own.name))
    {
        return Some(format!("has a column `{}`, which the table does not have", extra.name));
    }
    table.iter().find_map(|column| {
        let name = &column.name;
        let Some(own) = file.iter().find(|own| own.name == *name) else {
            return column.required.then(|| format!("has no column `{name}`"));
        };
        let is_plain = !column.kind.contains(['<', '(']) && !column.kind.starts_with("timestamp");
        let is_widened =
            matches!((&*own.kind, &*column.kind), ("int", "long") | ("float", "double"));
        if is_plain && own.kind != column.kind && !is_widened {
            return Some(format!(
                "has `{name}` as {}, and the table has it as {}",
                in_both_spellings(&own.kind),
                in_both_spellings(&column.kind)
            ));
        }
        (column.required && !own.required)
            .then(|| format!("lets `{name}` be null, and the table requires it"))
    })
}

/// Iceberg's name for a type, followed by Arrow's name if that differs, since the student typed Arrow's.
fn in_both_spellings(kind: &str) -> String {
    let pairs = [("int", "int32"), ("long", "int64"), ("float", "float32"), ("double", "float64")];
    pairs
        .iter()
        .find(|(own, _)| *own == kind)
        .map_or(kind.into(), |(_, arrow)| format!("{kind} ({arrow})"))
}
