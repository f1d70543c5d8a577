//! Names what is wrong with a table, from its files, its history and the facts that are false.

use super::code::Code;
use super::diagnosis::{Diagnosis, NO_EVIDENCE};
use crate::course::{Aspect, Fact, Finding};
use crate::text::{closest, count};
use crate::warehouse::{FileError, Operation, Table, Warehouse};

const NOT_RUN: &str = "The step that writes has not run yet, or it stopped with an error.";

fn not_made(table: &str) -> String {
    format!("The lesson's change to {table} has not been made yet.")
}

pub fn not_done(table: &str, found: String, expected: String) -> Diagnosis {
    Diagnosis::new(Code::NotDone, not_made(table), found, expected, NOT_RUN)
}

/// The diagnosis of a missing table. `taught` are the names of all the tables of the course.
pub fn no_table(name: &str, warehouse: &Warehouse, taught: &[&str]) -> Diagnosis {
    let own: Vec<String> = warehouse
        .tables()
        .iter()
        .map(|row| row.name())
        .filter(|own| !taught.contains(&own.as_str()))
        .collect();
    let short_name = |name: &str| name.rsplit('.').next().map(str::to_lowercase);
    let is_close = |own: &&str| {
        strsim::damerau_levenshtein(own, name) <= 2 || short_name(own) == short_name(name)
    };
    let near = closest(name, own.iter().map(String::as_str))
        .filter(is_close)
        .or(own.iter().map(String::as_str).find(is_close));
    if let Some(near) = near {
        let message = format!("Your table is called {near}, and the lessons use {name}.");
        let mut found = Diagnosis::new(
            Code::NoTable,
            message,
            near.into(),
            name.into(),
            "Your code spells the name another way, so later lessons would not find the table.",
        );
        found.needs_an_edit = true;
        return found;
    }
    let cause = "The step that creates the table has not run yet, or it ran in another folder or with another name.";
    let others: Vec<String> = warehouse.tables().iter().map(|row| row.name()).collect();
    let found = if others.is_empty() {
        "no table at all".into()
    } else {
        format!("only {}", crate::text::some_of(&others, 6))
    };
    Diagnosis::new(
        Code::NoTable,
        format!("There is no table {name} yet."),
        found,
        format!("the table {name}"),
        cause,
    )
}

/// The diagnosis of a file that is missing, damaged or outside the folder. `None` for any other error,
/// which keeps the check from being made at all.
pub fn broken_file(table: &str, file_error: &FileError) -> Option<Diagnosis> {
    let (code, message, cause) = match file_error {
        FileError::Missing(file) => (
            Code::MissingFiles,
            format!("{table} needs the file {file}, which is gone."),
            "Files of the warehouse were deleted, and the catalog still lists the table.",
        ),
        FileError::Damaged(file, _) => (
            Code::DamagedFile,
            format!("The file {file} is damaged."),
            "It was cut short or edited, perhaps by a copy that stopped or a full disk.",
        ),
        FileError::Outside(file) => (
            Code::PointsOutside,
            format!("{table} uses the file {file}, outside this folder."),
            "The table was written while its paths led to another folder.",
        ),
        FileError::Unreadable(..) | FileError::Remote(_) | FileError::Unanswered(..) => {
            return None;
        }
    };
    Some(Diagnosis::new(
        code,
        message,
        file_error.to_string(),
        "every file whole and in its place".into(),
        cause,
    ))
}

/// The one cause behind a table's false facts. `facts` are all the lesson's facts about it.
pub fn explain(
    table: &Table,
    facts: &[&Fact],
    false_facts: &[(&Fact, Finding)],
) -> Option<Diagnosis> {
    let (name, first_false) = (table.name(), false_facts.first()?);
    let first_of = |is_wanted: fn(&Aspect) -> bool| {
        false_facts.iter().find(|(fact, _)| is_wanted(&fact.aspect))
    };
    let from = |(fact, finding): &(&Fact, Finding), code, message: String, cause: &str| {
        let label = |value: &str| {
            if matches!(fact.aspect, Aspect::Columns | Aspect::Rows) {
                value.to_string()
            } else {
                format!("{}: {value}", fact.name)
            }
        };
        let message = format!("{message} ({}).", label(&finding.actual));
        let mut found =
            Diagnosis::new(code, message, label(&finding.actual), label(&finding.expected), cause);
        found.mismatches.clone_from(&finding.mismatches);
        found
    };
    if let Some((_, finding)) = first_of(|aspect| *aspect == Aspect::Columns)
        && !finding.mismatches.is_empty()
    {
        let (expected, found): (Vec<String>, Vec<String>) =
            finding.mismatches.iter().map(|mismatch| mismatch.describe("")).unzip();
        let message = format!("The columns of {name} are in another order than the lesson's.");
        let cause = "Your schema lists them in that order.";
        return Some(Diagnosis::new(
            Code::SchemaDiffers,
            message,
            found.join(", "),
            expected.join(", "),
            cause,
        ));
    }
    if let Some(schema) = first_of(|aspect| matches!(aspect, Aspect::Columns | Aspect::FieldIds)) {
        let cause =
            "A column was left out, or declared with another name, type or `required` setting.";
        return Some(from(
            schema,
            Code::SchemaDiffers,
            format!("The columns of {name} are not the lesson's"),
            cause,
        ));
    }
    if let Some(diagnosis) = from_history(table, facts) {
        return Some(diagnosis);
    }
    let values = first_of(|aspect| *aspect == Aspect::Rows);
    if let Some(rows) =
        values.or(first_of(|aspect| matches!(aspect, Aspect::RowCount(_) | Aspect::Aggregate)))
    {
        return Some(from(
            rows,
            Code::RowsDiffer,
            format!("The rows of {name} are not the lesson's"),
            NO_EVIDENCE,
        ));
    }
    if let Some(history) = first_of(|aspect| matches!(aspect, Aspect::History(_))) {
        return Some(from(
            history,
            Code::HistoryDiffers,
            format!("{name} was written to in other steps than the lesson's"),
            NO_EVIDENCE,
        ));
    }
    Some(from(
        first_false,
        Code::FactDiffers,
        format!("{name} is not as the lesson leaves it"),
        NO_EVIDENCE,
    ))
}

/// Diagnoses the mistakes that the table's history shows: a missing write, a repeated load, or an append
/// in place of an overwrite.
fn from_history(table: &Table, facts: &[&Fact]) -> Option<Diagnosis> {
    let (mut wanted_rows, mut wanted_history) = (None, &[][..]);
    for fact in facts {
        match &fact.aspect {
            Aspect::RowCount(rows) => wanted_rows = Some(*rows),
            Aspect::History(operations) => wanted_history = operations,
            _ => {}
        }
    }
    let (name, wanted_rows, rows) =
        (table.name(), wanted_rows.filter(|&rows| rows > 0)?, table.row_count().ok()?);
    let history: Vec<Operation> =
        table.history().iter().map(|snapshot| snapshot.operation).collect();
    let appends =
        history.iter().rev().take_while(|&&operation| operation == Operation::Append).count();
    let is_repeated = appends > 1 && rows == wanted_rows * appends;
    let has_appended = is_repeated || (appends > 1 && appends == history.len());
    let (code, message, cause) = if history.is_empty() {
        (
            Code::NotLoaded,
            format!("{name} exists, but nothing has been loaded into it."),
            "The step that writes the rows has not run yet, or it stopped with an error.",
        )
    } else if has_appended && wanted_history.contains(&Operation::Delete) {
        (
            Code::AppendedNotOverwritten,
            format!("{name} has {}: the new rows were added to the old ones.", count(rows, "row")),
            "The code calls `append` where the lesson calls `overwrite`.",
        )
    } else if is_repeated {
        let times = if appends == 2 { "twice".to_string() } else { format!("{appends} times") };
        (
            Code::LoadedTwice,
            format!("{name} was loaded {times}, so it has {rows} rows and not {wanted_rows}."),
            "`append` adds its rows each time it runs, and the load ran again.",
        )
    } else if history.len() < wanted_history.len() && wanted_history.starts_with(&history) {
        (Code::NotDone, not_made(name), NOT_RUN)
    } else {
        return None;
    };
    let describe = |rows: usize, history: &[Operation]| {
        let writes: Vec<String> = history.iter().map(Operation::to_string).collect();
        let after = (!writes.is_empty()).then(|| {
            format!(
                " after {} ({})",
                count(writes.len(), "write"),
                crate::text::some_of(&writes, 8)
            )
        });
        count(rows, "row") + &after.unwrap_or_default()
    };
    Some(Diagnosis::new(
        code,
        message,
        describe(rows, &history),
        describe(wanted_rows, wanted_history),
        cause,
    ))
}
