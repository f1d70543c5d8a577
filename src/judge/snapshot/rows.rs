//! Names the column and the row in which a table differs from its snapshot.

use super::Observed;
use crate::snapshot::table::{BETWEEN_CELLS, LEFT_OUT, about_column};
use crate::snapshot::{Key, Section};
use crate::text::some_of;

/// A headline that names the changed column and row. `None` if they cannot be identified, as when
/// rows were added or removed.
pub fn headline(stored: &Section, seen: &Observed) -> Option<String> {
    let count = |line: &str| line.split(',').next().map(str::to_string);
    if count(&stored.lines(Key::Rows).next()?) != count(seen.text(Key::Rows)) {
        return None;
    }
    match stored.field(Key::Values) {
        None => by_listed_rows(stored, seen, &seen.cell_names),
        Some(_) => by_digests(stored, seen, &seen.cell_names),
    }
}

fn by_listed_rows(stored: &Section, seen: &Observed, names: &[String]) -> Option<String> {
    let mut new: Vec<&str> = seen.text(Key::Row).lines().collect();
    let mut old: Vec<String> =
        stored.field(Key::Row)?.lines().map(|line| line.texts().collect()).collect();
    old.retain(|row| new.iter().position(|it| it == row).map(|place| new.remove(place)).is_none());
    let more = if old.len() > 1 { format!("; {} rows differ", old.len()) } else { String::new() };
    let old: Vec<&str> = old.first()?.split(BETWEEN_CELLS).collect();
    let changed = |row: &Vec<&str>| -> Vec<usize> {
        (0..names.len()).filter(|&column| old.get(column) != row.get(column)).collect()
    };
    let rows = new.iter().map(|row| row.split(BETWEEN_CELLS).collect::<Vec<_>>());
    let new = rows.min_by_key(|row| changed(row).len())?;
    let changed = changed(&new);
    let (name, was, is) =
        changed.first().and_then(|&it| Some((&names[it], old.get(it)?, new.get(it)?)))?;
    Some(format!(
        "column `{name}` was {was} and is now {is}{}{more}",
        in_the_row(&new, names, &changed)
    ))
}

fn by_digests(stored: &Section, seen: &Observed, names: &[String]) -> Option<String> {
    let has_changed = |name: &str| {
        let now =
            seen.text(Key::Values).lines().find(|line| line.starts_with(&about_column(name, "")));
        let then = stored.digest_of_column(name).map(crate::snapshot::table::digest);
        now.zip(then).is_some_and(|(now, then)| !now.ends_with(&then))
    };
    let changed: Vec<usize> =
        (0..names.len()).filter(|&column| has_changed(&names[column])).collect();
    let first = *changed.first()?;
    let Some(row) = &seen.changed_row else {
        let quoted: Vec<String> =
            changed.iter().map(|&column| format!("`{}`", names[column])).collect();
        return Some(format!("several rows have other values in {}", some_of(&quoted, 8)));
    };
    let row: Vec<&str> = row.split(BETWEEN_CELLS).collect();
    Some(format!(
        "column `{}` is now {}{}",
        names[first],
        row.get(first)?,
        in_the_row(&row, names, &changed)
    ))
}

/// Identifies a row by its first two unchanged cells, as ", in the row with id = 1 and …".
fn in_the_row(cells: &[&str], names: &[String], changed: &[usize]) -> String {
    let all = names.iter().zip(cells).enumerate();
    let lasting = all.filter(|(column, (_, cell))| !changed.contains(column) && **cell != LEFT_OUT);
    let named: Vec<String> =
        lasting.take(2).map(|(_, (name, cell))| format!("{name} = {cell}")).collect();
    if named.is_empty() {
        String::new()
    } else {
        format!(", in the row with {}", named.join(" and "))
    }
}
