//! The ways in which clients spell one value, name or type.

use std::collections::{HashMap, HashSet};

use super::parse::{Style, TextTable};
use crate::expect::{Comparison, Forgiven, Rule};
use crate::text::{is_among, regex};

/// Stands for a line break inside a value.
pub const LINE_BREAK: &str = "\\n";
/// Stands for a space at either end of a value, which padding would hide.
pub const SPACE: &str = "␣";
/// A cell that is cut at `…` must be longer than this many bytes, or too little of it would be compared.
const SHORTEST_CUT: usize = 12;
/// No client wraps a text before this many bytes.
pub const NARROWEST_COLUMN: usize = 20;

/// Gives `result` the page's spelling wherever that means the same.
pub fn as_on_the_page(page: &TextTable, result: &mut TextTable, allowed: &mut Comparison) {
    for (written, name) in page.header.cells.iter().zip(&mut result.header.cells) {
        if is_wrapped_or_cut(written, name) {
            respell(name, written, &mut allowed.forgiven);
        }
    }
    for place in 0..result.header.cells.len() {
        let own_type = result.types.as_mut().and_then(|types| types.cells.get_mut(place));
        let column = PageColumn::new(page, place, own_type.as_deref().map_or("", String::as_str));
        let written_type = page.types.as_ref().and_then(|types| types.cells.get(place));
        if let (Some(own), Some(written)) = (own_type, written_type) {
            take_type(own, written, allowed);
        }
        for cell in result.rows.iter_mut().filter_map(|row| row.cells.get_mut(place)) {
            if let Some(spelling) = column.spelling_of(cell) {
                respell(cell, spelling, &mut allowed.forgiven);
            }
        }
    }
}

fn respell(own: &mut String, written: &str, forgiven: &mut Forgiven) {
    forgiven.add(Rule::SqlSpelling, written, own);
    *own = written.into();
}

fn take_type(own: &mut String, written: &str, allowed: &mut Comparison) {
    match is_same_type(own, written).or(is_wrapped_or_cut(written, own).then_some(true)) {
        Some(true) => respell(own, written, &mut allowed.forgiven),
        Some(false) => {}
        None => {
            allowed.uncompared.push(format!(
                "the type `{written}` could not be held against the engine's `{own}`"
            ));
            *own = written.into();
        }
    }
}

/// The cells of one column of the page.
struct PageColumn<'a> {
    cells: HashSet<&'a str>,
    by_meaning: HashMap<String, &'a str>,
    /// The cells that the client may have cut or wrapped.
    fitted: Vec<&'a str>,
    numbers: Numbers,
    /// Whether spaces show at the start of a cell, and at its end.
    shows_spaces: [bool; 2],
    /// Cells may be quoted: a recent `sqlite3` quotes text that could be mistaken for another type,
    /// and writes a blob in hex.
    may_quote: bool,
}

/// Which spellings of a number count as the same value.
#[derive(Clone, Copy)]
struct Numbers {
    /// `1.50` is `1.5`, since people type Markdown by hand.
    ignore_zeros: bool,
    /// `3` is `3.0`, as `psql` and MySQL have it.
    ignore_point: bool,
    /// The column holds SQLite floats, which `sqlite3` prints with 15 or 17 digits, depending on its version.
    are_sqlites: bool,
}

impl<'a> PageColumn<'a> {
    fn new(page: &'a TextTable, place: usize, own_type: &str) -> Self {
        let is_text = type_of(own_type).is_some_and(|(kind, _)| kind == "text");
        let numbers = Numbers {
            ignore_zeros: page.style == Style::Bars && !is_text,
            ignore_point: page.style == Style::Bars && page.size.is_some(),
            are_sqlites: own_type == "real",
        };
        let is_list = matches!(page.style, Style::List(_));
        let cells = || page.rows.iter().filter_map(|row| row.cells.get(place)).map(String::as_str);
        Self {
            cells: cells().collect(),
            by_meaning: cells()
                .map(|cell| {
                    (meaning(if is_text { cell } else { cell.trim_matches('␣') }, numbers), cell)
                })
                .collect(),
            fitted: cells()
                .filter(|cell| cell.ends_with('…') || cell.contains(LINE_BREAK))
                .take(100)
                .collect(),
            numbers,
            shows_spaces: [
                is_list && is_text,
                is_list && is_text && place + 1 < page.header.cells.len(),
            ],
            may_quote: page.style == Style::Box && is_among(own_type, "str bytes"),
        }
    }

    fn spelling_of(&self, own: &str) -> Option<&'a str> {
        let float = if own.contains(['.', 'e', 'f']) { own.parse::<f64>().ok() } else { None };
        let meanings = match (own, float) {
            _ if self.cells.contains(own) => return None,
            _ if let Some(cell) = self.text_as_shown(own) => return Some(cell),
            ("NULL", _) => [own.into(), String::new()],
            ("true" | "false", _) => [own.into(), own[..1].into()],
            (_, Some(float)) if self.numbers.are_sqlites => {
                [float, format!("{float:.14e}").parse().unwrap_or(float)].map(float_meaning)
            }
            _ if self.numbers.ignore_zeros && is_decimal(own) => {
                [own.into(), meaning(own, self.numbers)]
            }
            _ if let Some(padded) = self.by_meaning.get(own).filter(|it| it.contains(SPACE)) => {
                return Some(padded);
            }
            _ => {
                return self.fitted.iter().copied().find(|written| is_wrapped_or_cut(written, own));
            }
        };
        meanings.iter().find_map(|meaning| self.by_meaning.get(meaning).copied())
    }

    /// The page's cell that shows the text `own` without the spaces at its ends, or in quotes.
    fn text_as_shown(&self, own: &str) -> Option<&'a str> {
        let shown = if self.shows_spaces[0] { own } else { own.trim_start_matches(SPACE) };
        let shown = if self.shows_spaces[1] { shown } else { shown.trim_end_matches(SPACE) };
        let quoted = || {
            let text = own.replace(SPACE, " ");
            let hex = String::from_iter(text.bytes().map(|byte| format!("{byte:02x}")));
            [format!("'{}'", text.replace('\'', "''")), format!("x'{hex}'")]
        };
        let quoted = self.may_quote.then(quoted).into_iter().flatten();
        quoted.chain([shown.into()]).find_map(|text| self.cells.get(text.as_str()).copied())
    }
}

/// A key that is equal for all spellings of one value.
fn meaning(cell: &str, numbers: Numbers) -> String {
    let is_float = regex!(r"^-?(?:[0-9]+\.(?:0|[0-9]*[1-9])(?:e[-+][0-9]+)?|Inf)$").is_match(cell);
    let is_loose =
        numbers.ignore_zeros && is_decimal(cell) && (numbers.ignore_point || cell.contains('.'));
    match cell.parse::<f64>() {
        _ if is_among(cell, "NULL null Null None") => "NULL".into(),
        _ if is_among(cell, "True TRUE False FALSE") => cell.to_lowercase(),
        Ok(float) if numbers.are_sqlites && (is_float || is_loose) => float_meaning(float),
        _ if is_loose && cell.contains('.') => {
            let short = cell.trim_end_matches('0');
            match short.strip_suffix('.') {
                Some(whole) if numbers.ignore_point => whole.into(),
                _ => short.into(),
            }
        }
        _ => cell.into(),
    }
}

/// The key of a float. It starts with a line feed, which no cell contains, so it never equals the
/// key of a text.
fn float_meaning(float: f64) -> String {
    format!("\n{float:e}")
}

fn is_decimal(text: &str) -> bool {
    regex!(r"^-?[0-9]+(?:\.[0-9]*)?$").is_match(text)
}

/// Whether `written` is `own` on several lines, or cut at `…`, as in a column that is too narrow.
fn is_wrapped_or_cut(written: &str, own: &str) -> bool {
    let (mut lines, mut rest) = (Vec::from_iter(written.split(LINE_BREAK).map(str::trim)), own);
    let last = lines.pop().unwrap_or("");
    for line in lines {
        let Some(after) = rest.strip_prefix(line).map(str::trim_start) else { return false };
        rest = match after.strip_prefix(LINE_BREAK) {
            Some(next) => next.trim_start(),
            None if line.len() >= NARROWEST_COLUMN => after,
            None => return false,
        };
    }
    match last.strip_suffix('…') {
        Some(start) => {
            written.len() > SHORTEST_CUT && rest.len() > start.len() && rest.starts_with(start)
        }
        None => rest == last,
    }
}

/// The names that clients give to types. Each row has the kind, its width in bits if the names
/// imply one, and the names.
const TYPES: [(&str, Option<u8>, &str); 15] = [
    ("text", None, "varchar string str text"),
    ("integer", None, "int"),
    ("integer", Some(8), "tinyint int8 i8"),
    ("integer", Some(16), "smallint int16 i16"),
    ("integer", Some(32), "integer int32 i32"),
    ("integer", Some(64), "bigint int64 i64 long"),
    ("integer", Some(128), "hugeint int128 i128"),
    ("float", None, "float real"),
    ("float", Some(32), "f32"),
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

/// Whether two type names mean the same type. `None` if that cannot be told, because a name is unknown.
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
