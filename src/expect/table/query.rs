//! A query's result has no style of its own, so it takes the page's spellings and order.

use std::collections::HashMap;

use super::{Strictness, Table, partners};
use crate::expect::{Comparison, Forgiven, Rule};
use crate::text::{is_among, regex};

pub fn spell_as_on_the_page(page: &Table, result: &mut Table, allowed: &mut Comparison) {
    for column in 0..result.header.cells.len() {
        let own_type = result.types.as_mut().and_then(|types| types.cells.get_mut(column));
        let is_text = own_type
            .as_deref()
            .and_then(|name| type_of(name))
            .is_some_and(|(kind, _)| kind == "text");
        let written_type = page.types.as_ref().and_then(|types| types.cells.get(column));
        if let (Some(own), Some(written)) = (own_type, written_type) {
            match is_same_type(own, written) {
                Some(true) => allowed.forgiven.add(Rule::SqlSpelling, written, own),
                Some(false) => {}
                None => allowed.uncompared.push(format!(
                    "the type `{written}` could not be held against the engine's `{own}`"
                )),
            }
            if is_same_type(own, written) != Some(false) {
                own.clone_from(written);
            }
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
                other if !is_text && regex!(r"^-?[0-9.]+$").is_match(other) => {
                    spellings.get(&meaning(other))
                }
                // polars cuts a long text short.
                other => cut.iter().find(|start| {
                    start.len() > 12 && other.starts_with(start.trim_end_matches('…'))
                }),
            };
            if let Some(spelling) = spelling {
                allowed.forgiven.add(Rule::SqlSpelling, spelling, cell);
                cell.clone_from(spelling);
            }
        }
    }
}

/// Each client has its own names for types: a kind, its width in bits if the name tells, and the names.
const TYPES: [(&str, Option<u8>, &str); 15] = [
    ("text", None, "varchar string str text"),
    ("integer", None, "int"),
    ("integer", Some(8), "tinyint int8 i8"),
    ("integer", Some(16), "smallint int16 i16"),
    ("integer", Some(32), "integer int32 i32"),
    ("integer", Some(64), "bigint int64 i64 long"),
    ("integer", Some(128), "hugeint int128 i128"),
    ("float", None, "float"),
    ("float", Some(32), "real f32"),
    ("float", Some(64), "double f64"),
    ("decimal", None, "decimal"),
    ("boolean", None, "boolean bool"),
    ("date", None, "date"),
    ("timestamp", None, "timestamp datetime"),
    ("binary", None, "blob binary bytes"),
];

fn type_of(name: &str) -> Option<(&'static str, Option<u8>)> {
    // polars adds a unit, as in `datetime[μs]`.
    let name = name.split_once('[').filter(|(_, unit)| *unit != "]").map_or(name, |(name, _)| name);
    TYPES.iter().find(|(.., names)| is_among(name, names)).map(|&(kind, bits, _)| (kind, bits))
}

/// `None` if one of the names is not known.
fn is_same_type(own: &str, written: &str) -> Option<bool> {
    let unsigned = |name: &'_ str| {
        name.strip_prefix('u').map(|rest| regex!("^[0-9]+$").replace(rest, "i$0").into_owned())
    };
    match (own.split_once('('), written.split_once('('), unsigned(own).zip(unsigned(written))) {
        _ if own == written => Some(true),
        _ if let Some((own, written)) = own.strip_suffix("[]").zip(written.strip_suffix("[]")) => {
            is_same_type(own, written)
        }
        (Some(_), Some(_), _) if own.starts_with("decimal") => {
            Some(own.replace(' ', "") == written.replace(' ', ""))
        }
        (.., Some((own, written))) => is_same_type(&own, &written),
        (with_digits, ..) => {
            let own = with_digits.map_or(own, |(name, _)| name);
            let ((own, own_bits), (written, bits)) = type_of(own).zip(type_of(written))?;
            Some(own == written && own_bits.zip(bits).is_none_or(|(own, written)| own == written))
        }
    }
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
pub fn order_as_on_the_page(
    page: &Table,
    result: &mut Table,
    strictness: &Strictness,
    forgiven: &mut Forgiven,
) {
    let partners = partners(&page.rows, &result.rows, strictness);
    let mut places: Vec<usize> = partners.iter().flatten().copied().collect();
    places.sort_unstable();
    for (partner, place) in partners.iter().flatten().zip(places).take(1000) {
        forgiven.add(Rule::RowOrder, &result.rows[*partner].plain(), &result.rows[place].plain());
    }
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
