//! The one table of the types of value that may vary.
//!
//! A page's placeholders, a notebook's stored values, `update` and the masks of a snapshot all read
//! this table, so they agree on what an id or a time looks like.

use std::sync::OnceLock;

use regex::Regex;

use super::{DATE_TIME, DURATION, Shape, UUID};
use crate::expect::Rule;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ValueType {
    Uuid,
    SnapshotId,
    Timestamp,
    Size,
    Path,
    Int,
    NonPrintableByte,
    Hex,
    Date,
    Duration,
    Address,
    Number,
    /// Any text within one line.
    Varies,
    /// Like `Varies`, but only a person who edits a snapshot writes this mask, never lessoncheck.
    Any,
}

struct TypeRow {
    kind: ValueType,
    /// The type's placeholder or mask is `<name>`.
    name: &'static str,
    /// Alternative patterns, of which a value fits one.
    accepts: &'static [&'static str],
    /// The shapes by which such a value is found in a text.
    shapes: &'static [Shape],
    /// The rule under which a notebook may store another value of this type.
    rule: Option<Rule>,
    /// Pages can use the type as a placeholder. Otherwise it is only a snapshot's mask, and is
    /// plain text on a page.
    is_on_pages: bool,
}

const INTEGER: &str = "-?[0-9]+";
const EPOCH: &str = r"[0-9]{10}(?:\.[0-9]+|[0-9]{3}|[0-9]{6}|[0-9]{9})?";
const SIZE: &str = r"[0-9]+(?:[.,][0-9]+)*(?: ?(?:[kKMGT]i?B?|B|bytes))?";
// A separator is required, so that `None` is no path.
const PATH: &str = r#"[^ \t'"]*[/\\][^ \t'"]*"#;
const NUMBER: &str = r"[-+]?[0-9]+(?:,[0-9]{3})*(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?";
/// Any parts of a date or a time, in any format.
const DATE: &str = concat!(
    r"(?:date(?:time)?\()?(?:(?:[0-9]+|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul",
    r"|Aug|Sep|Oct|Nov|Dec)[a-z]*|[AP]M)[-+/.:,_ TZ]{0,2})+"
);

const TABLE: [TypeRow; 14] = {
    use ValueType as Type;
    const fn row(kind: Type, name: &'static str, accepts: &'static [&'static str]) -> TypeRow {
        TypeRow { kind, name, accepts, shapes: &[], rule: None, is_on_pages: false }
    }
    const fn on_pages(row: TypeRow) -> TypeRow {
        TypeRow { is_on_pages: true, ..row }
    }
    const fn found(shapes: &'static [Shape], rule: Rule, row: TypeRow) -> TypeRow {
        TypeRow { shapes, rule: Some(rule), ..row }
    }
    let times = &[Shape::Time, Shape::Epoch];
    let durations = &[Shape::Duration, Shape::BareDuration, Shape::Loops];
    let duration = &[DURATION, "[0-9][-+0-9:.,e]*(?: loops? each)?"];
    [
        found(&[Shape::Uuid], Rule::Id, on_pages(row(Type::Uuid, "uuid", &[UUID]))),
        found(&[Shape::Id], Rule::Id, on_pages(row(Type::SnapshotId, "snapshot_id", &[INTEGER]))),
        found(times, Rule::Time, on_pages(row(Type::Timestamp, "timestamp", &[DATE_TIME, EPOCH]))),
        on_pages(row(Type::Size, "size", &[SIZE])),
        found(&[Shape::Folder], Rule::Folder, on_pages(row(Type::Path, "path", &[PATH]))),
        on_pages(row(Type::Int, "int", &[INTEGER])),
        on_pages(row(
            Type::NonPrintableByte,
            "non-printable-byte",
            &[r"[\x00-\x1f\x7f-\x9f\x{fffd}]"],
        )),
        row(Type::Hex, "hex", &["[0-9a-f]{4,}"]),
        found(&[Shape::Date], Rule::Time, row(Type::Date, "date", &[DATE])),
        found(durations, Rule::Duration, row(Type::Duration, "duration", duration)),
        found(&[Shape::Address], Rule::Address, row(Type::Address, "address", &["0x[0-9a-fA-F]+"])),
        found(&[Shape::IdAsFloat], Rule::Id, row(Type::Number, "number", &[NUMBER])),
        row(Type::Varies, "varies", &[".*"]),
        row(Type::Any, "any", &[".*"]),
    ]
};

impl ValueType {
    fn row(self) -> &'static TypeRow {
        &TABLE[self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Some(TABLE.iter().find(|row| row.name == name)?.kind)
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The name in angle brackets, such as `<uuid>`.
    pub fn placeholder(self) -> String {
        format!("<{}>", self.name())
    }

    pub fn is_on_pages(self) -> bool {
        self.row().is_on_pages
    }

    pub fn pattern(self) -> String {
        self.row().accepts.join("|")
    }

    /// Whether all of `text` is a value of this type.
    pub fn accepts(self, text: &str) -> bool {
        static WHOLE: [OnceLock<Option<Regex>>; TABLE.len()] = [const { OnceLock::new() }; _];
        let compile = || Regex::new(&format!(r"\A(?:{})\z", self.pattern())).ok();
        WHOLE[self as usize].get_or_init(compile).as_ref().is_some_and(|it| it.is_match(text))
    }
}

impl Shape {
    pub fn value_type(self) -> ValueType {
        TABLE.iter().find(|row| row.shapes.contains(&self)).map_or(ValueType::Varies, |it| it.kind)
    }

    pub fn rule(self) -> Rule {
        self.value_type().row().rule.unwrap_or(Rule::Id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_type_takes_its_own_values_and_not_their_neighbours() {
        let cases = [
            ("uuid", "5051ed8a-2583-41ad-8414-5b9e9ddacd9c", "5051ed8a"),
            ("snapshot_id", "805611270568163028", "None"),
            ("timestamp", "2026-08-03 08:14:00.5+00:00", "2026-08-03"),
            ("size", "3.2 KiB", "3 rows"),
            ("path", "a/b", "None"),
            ("int", "-4", "4.0"),
            ("non-printable-byte", "\x01", "a"),
            ("hex", "00ff", "cafes"),
            ("date", "Monday, 03 August 2026", "never"),
            ("duration", "1min 3.5 s", "slow"),
            ("address", "0x7f00", "7f00"),
            ("number", "-1,200.5e-3", "nan"),
            ("varies", "", "two\nlines"),
            ("any", "one line", "two\nlines"),
        ];
        for (place, (row, (name, own, other))) in TABLE.iter().zip(cases).enumerate() {
            assert_eq!((row.kind as usize, ValueType::named(name)), (place, Some(row.kind)));
            assert!(row.kind.accepts(own) && !row.kind.accepts(other), "{name}");
        }
    }
}
