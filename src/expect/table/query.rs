//! A query's result has no style of its own, so it takes the page's spellings and order.

use std::collections::HashMap;

use super::{Strictness, Table, partners};
use crate::text::{is_among, regex};

pub fn spell_as_on_the_page(page: &Table, result: &mut Table) {
    for column in 0..result.header.cells.len() {
        let own_type = result.types.as_mut().and_then(|types| types.cells.get_mut(column));
        let family = own_type.as_deref().and_then(|name| family_of(name));
        let written_type = page.types.as_ref().and_then(|types| types.cells.get(column));
        if let (Some(own), Some(written)) = (own_type, written_type)
            && family.zip(family_of(written)).is_none_or(|(one, other)| one == other)
        {
            own.clone_from(written);
        }
        let written: Vec<&String> =
            page.rows.iter().filter_map(|row| row.cells.get(column)).collect();
        let spellings: HashMap<String, &String> =
            written.iter().map(|cell| (meaning(cell), *cell)).collect();
        let cut: Vec<&String> =
            written.iter().copied().filter(|cell| cell.ends_with('…')).take(100).collect();
        for cell in result.rows.iter_mut().filter_map(|row| row.cells.get_mut(column)) {
            let spelling = match cell.as_str() {
                same if written.len() < 1000 && written.iter().any(|it| *it == same) => continue,
                "NULL" => spellings.get("NULL").or(spellings.get("")),
                "true" => spellings.get("true").or(spellings.get("t")),
                "false" => spellings.get("false").or(spellings.get("f")),
                other if family != Some(Family::Text) && regex!(r"^-?[0-9.]+$").is_match(other) => {
                    spellings.get(&meaning(other))
                }
                // polars cuts a long text short.
                other => cut.iter().find(|start| {
                    start.len() > 12 && other.starts_with(start.trim_end_matches('…'))
                }),
            };
            if let Some(spelling) = spelling {
                cell.clone_from(spelling);
            }
        }
    }
}

/// Each client has its own names for types, so only this much of one is compared.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    Text,
    Number,
}

fn family_of(name: &str) -> Option<Family> {
    if is_among(name, "varchar string str text") {
        return Some(Family::Text);
    }
    regex!(r"^(?:u?(?:tiny|small|big|huge)?int(?:eger|[0-9]*)|[iuf][0-9]+|float|double|decimal.*)$")
        .is_match(name)
        .then_some(Family::Number)
}

/// What the spellings of one value share.
fn meaning(cell: &str) -> String {
    match cell {
        _ if is_among(cell, "NULL null Null None") => "NULL".into(),
        _ if is_among(cell, "True TRUE False FALSE") => cell.to_lowercase(),
        // `sqlite3` prints 15 digits of a float.
        _ if regex!(r"^-?[0-9]{1,4}\.[0-9]{14,}$").is_match(cell) => {
            let short = cell
                .parse::<f64>()
                .ok()
                .and_then(|number| format!("{number:.14e}").parse::<f64>().ok());
            short.map_or(cell.into(), |number| number.to_string())
        }
        _ if regex!(r"^-?[0-9]+\.[0-9]*$").is_match(cell) => {
            cell.trim_end_matches('0').trim_end_matches('.').into()
        }
        _ => cell.into(),
    }
}

/// A row that the page lacks goes where the page has a false one, or its gap, or else to the end.
pub fn order_as_on_the_page(page: &Table, result: &mut Table, strictness: &Strictness) {
    let partners = partners(&page.rows, &result.rows, strictness);
    let mut rows: Vec<_> = std::mem::take(&mut result.rows).into_iter().map(Some).collect();
    let placed: Vec<_> = partners.iter().map(|partner| rows.get_mut((*partner)?)?.take()).collect();
    let mut spare: Vec<_> = rows.into_iter().flatten().collect();
    spare.sort_by(|one, other| one.cells.cmp(&other.cells));
    for (written, row) in page.rows.iter().zip(placed) {
        let shared = |place: &usize| {
            spare[*place]
                .cells
                .iter()
                .zip(&written.cells)
                .filter(|(one, other)| one == other)
                .count()
        };
        match (row, (0..spare.len().min(1000)).rev().max_by_key(shared)) {
            (Some(row), _) => result.rows.push(row),
            (None, _) if written.is_gap => result.rows.append(&mut spare),
            (None, Some(likeliest)) => result.rows.push(spare.remove(likeliest)),
            (None, None) => {}
        }
    }
    result.rows.append(&mut spare);
}
