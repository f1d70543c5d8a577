//! The types of value that may change on every run, and how to find them in a text.

mod copied;
mod counterpart;
mod folder;
mod moment;
mod stored;
mod value_type;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use copied::{Copies, copyable, spelled_plainly};
pub use folder::{cut_paths, is_cut_path_of};
pub use moment::Moment;
pub use stored::{StoredValues, as_stored};
pub use value_type::ValueType;

use crate::text::regex;

pub const UUID: &str = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}";
/// ISO 8601, or the date column of `ls -l`.
pub const DATE_TIME: &str = concat!(
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?",
    r"(?:Z| ?[+-][0-9]{2}:?[0-9]{2})?",
    r"|(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) [ 0-9]?[0-9] (?:[0-9]{2}:[0-9]{2}| [0-9]{4})",
);
pub const DURATION: &str = concat!(
    r"(?:[0-9]+h )?(?:[0-9]+min )?[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)? ?",
    r"(?:[nµμum]?s|secs?|(?:milli)?seconds?)(?-u:\b)"
);

/// The most values of one output that are examined.
pub const MOST_VALUES: usize = 100_000;
/// A random 63-bit id has fewer digits once in 100,000. A shorter number may be a count or a sum.
pub const SHORTEST_RANDOM_ID: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Shape {
    Uuid,
    Time,
    Date,
    /// Seconds, milliseconds, microseconds or nanoseconds since 1970.
    Epoch,
    Address,
    Duration,
    /// A float or a `timedelta` with no unit. Only the code can show that it is an elapsed time.
    BareDuration,
    /// The number of loops that `%timeit` chose to run.
    Loops,
    /// An integer of ten digits or more.
    Id,
    /// A snapshot id in scientific notation, as pandas prints a column of ids that has a null.
    IdAsFloat,
    Folder,
}

/// A printed value that changes from run to run, with the evidence for that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Varying {
    pub shape: Shape,
    pub text: String,
    pub evidence: Evidence,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Evidence {
    /// A second run prints another value, or a file or the code shows that this run made the value.
    Made,
    /// The value is a time or a date that lies within the run.
    Now,
    /// The value may have been computed from the clock. Its distance from the current time must confirm that.
    Arithmetic,
}

/// A value that has one of the shapes, whether or not it varies.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub shape: Shape,
    pub range: Range<usize>,
}

impl Shape {
    /// The shapes that can be recognised from text alone. Where two patterns match, the earlier shape wins.
    const ALL: [Self; 10] = {
        use Shape::*;
        [Uuid, Time, Date, Address, Duration, Loops, IdAsFloat, Epoch, Id, Folder]
    };

    fn pattern(self) -> String {
        match self {
            Self::Uuid => format!(r"{UUID}|(?-u:\b)[0-9a-f]{{32}}(?-u:\b)"),
            Self::Time => format!(r"{DATE_TIME}|datetime\([0-9]{{4}}(?:, [0-9]+){{4,6}}"),
            Self::Date => r"[0-9]{4}-[0-9]{2}-[0-9]{2}|date\([0-9]{4}(?:, [0-9]+){2}".into(),
            Self::Address => r"0x[0-9a-fA-F]{6,16}(?-u:\b)".into(),
            Self::Duration => DURATION.into(),
            Self::BareDuration => {
                r"(?:[0-9]+:)?[0-9]+(?::[0-9]{2}(?:\.[0-9]+)?|(?:\.[0-9]+)?e-[0-9]+|\.[0-9]+)"
                    .into()
            }
            Self::Loops => r"[0-9][0-9,]{0,14} loops? each".into(),
            Self::IdAsFloat => r"[0-9]\.[0-9]+e\+1[4-8](?-u:\b)".into(),
            // Microseconds and nanoseconds look like an id, and only the run's clock tells them apart.
            Self::Epoch => r"[12][0-9]{9}(?:\.[0-9]+|[0-9]{3}(?:\.[0-9]+)?)?(?-u:\b)".into(),
            Self::Id => r"[0-9]{10,}(?:\.[0-9]+)?".into(),
            // The temp folders of Linux, macOS and Windows.
            Self::Folder => {
                r"(?:/tmp/|/var/folders/\S+/T/|AppData\\+Local\\+Temp\\+)[-\w.]+".into()
            }
        }
    }
}

/// The values in `text` that have a [`Shape`], in order. `folders` are the run's own folders.
pub fn find(text: &str, folders: &[&str]) -> Vec<Found> {
    let mut stops: Vec<Range<usize>> = (folders.iter())
        .flat_map(|folder| text.match_indices(folder))
        .map(|(start, folder)| start..start + folder.len())
        .collect();
    stops.sort_by_key(|stop| (stop.start, std::cmp::Reverse(stop.end)));
    let (mut all, mut done) = (Vec::new(), 0);
    for stop in stops.into_iter().chain(std::iter::once(text.len()..text.len())) {
        if stop.start >= done {
            all.extend(shaped_values(&text[..stop.start], done));
            done = stop.end;
            all.extend((!stop.is_empty()).then_some(Found { shape: Shape::Folder, range: stop }));
        }
    }
    all
}

/// The floats and `timedelta`s in `text` that do not overlap any of the `others`.
pub fn bare_durations(text: &str, others: &[Found]) -> Vec<Found> {
    let is_free = |range: &Range<usize>| {
        let next = others.get(others.partition_point(|other| other.range.end <= range.start));
        next.is_none_or(|other| other.range.start >= range.end)
    };
    let ranges = regex!(&Shape::BareDuration.pattern()).find_iter(text).map(|found| found.range());
    ranges.filter(is_free).map(|range| Found { shape: Shape::BareDuration, range }).collect()
}

fn shaped_values(text: &str, mut from: usize) -> impl Iterator<Item = Found> {
    // The last alternative consumes any other number whole, so that the digits after a decimal
    // point are never taken for an id.
    let any =
        regex!(&format!(r"({})|[0-9]+(?:\.[0-9]+)?", Shape::ALL.map(Shape::pattern).join(")|(")));
    std::iter::from_fn(move || {
        loop {
            let range = any.find_at(text, from)?.range();
            from = range.end;
            if range.len() < 10 && text[range.clone()].parse::<f64>().is_ok() {
                continue;
            }
            let found = any.captures_at(text, range.start)?;
            let shape = (1..).zip(Shape::ALL).find(|(group, _)| found.get(*group).is_some());
            match shape {
                Some((_, Shape::Id)) if text[range.clone()].parse::<u64>().is_err() => {}
                Some((_, shape)) => return Some(Found { shape, range }),
                None => {}
            }
        }
    })
}
