//! Finds the dates and times in a line that will differ on another day.

use chrono::{DateTime, Timelike, Utc};

use super::{Made, RunEvidence, label_before};
use crate::expect::varying::{self, Found, Moment, Shape, ValueType};
use crate::page::Step;
use crate::text::regex;

/// Formats of a full date. Today's date in one of these is unlikely to equal a constant by chance.
pub const WHOLE_DATES: &str = concat!(
    "%Y-%m-%d|%Y%m%d|%Y/%m/%d|%Y_%m_%d|%d/%m/%Y|%m/%d/%Y|%d.%m.%Y|%d-%m-%Y",
    "|%y/%m/%d|%m/%d/%y|%d/%m/%y|%Y-%m-%d-%H|%Y-%m-%d_%H|%Y%m%d%H"
);
/// Formats of a partial date. They are masked only in a line that has the time of day, or in a step
/// that formats the current time.
const PARTS_OF_DATES: &str = "%Y-%m|%m%d|%m-%d|%m/%d|%B %d|%B %-d|%d %B|%-d %B|%b %d|%b %e|%d %b|%-d %b|%d-%b|%A|%B|%a|%b|%Y";

/// Whether `code` asks for the current date or time.
pub fn is_read_by(code: &str) -> bool {
    let reads = regex!(concat!(
        r"(?im)today\(|now\(|current_(?:date|timestamp)",
        r"|\btime\.(?:strftime|ctime|asctime|localtime|gmtime)\(",
        r"|(?:^|[!;|&`]|\$\() ?date(?: +[-+'\x22]| *(?:$|[;|&`)]))"
    ));
    reads.is_match(code)
}

/// Whether `code` does arithmetic on dates.
pub fn counts_days(code: &str) -> bool {
    let counts = regex!(concat!(
        r"(?i)delta\(|offset\(|interval|date_?(?:add|sub|range)|(?:current_date|today\(\)) *[-+]",
        r"|\bdate\b.* (?:-d|--date|-v)"
    ));
    counts.is_match(code)
}

/// Whether a date or a time is close enough to `now` to have been counted from it.
pub fn is_near(text: &str, now: DateTime<Utc>) -> bool {
    const THREE_YEARS: i64 = 3 * 366 * 24 * 60 * 60;
    Moment::parse(text).is_some_and(|it| (it.seconds - now.timestamp()).abs() < THREE_YEARS)
}

impl RunEvidence<'_> {
    /// The mask type for a value recognised by its shape, if the evidence shows that this run generated
    /// the value.
    pub(super) fn type_of_shaped(
        &self,
        found: &Found,
        line: &str,
        step: &Step,
    ) -> Option<ValueType> {
        let (route, word) = (self.route, &line[found.range.clone()]);
        let is_counted = || {
            let date = word.get(..10).unwrap_or(word);
            let is_in_a_table = route.lasting_rows.contains(date)
                || self.lasting_cells.iter().any(|cell| cell.contains(date));
            is_near(word, self.moments[1]) && !is_in_a_table && !route.has_constant(date)
        };
        let is_made = match self.witness.evidence_for(found, line, step) {
            Some(varying::Evidence::Now) if found.shape == Shape::Id => {
                return Some(ValueType::Timestamp);
            }
            Some(varying::Evidence::Arithmetic) => {
                route.reads_the_calendar && route.counts_days && is_counted()
            }
            Some(_) => true,
            None if found.shape == Shape::Duration => {
                self.witness.clock.is_read_by(&step.code) && !route.has_constant(word)
            }
            None if matches!(found.shape, Shape::Date | Shape::Time)
                && step.code.lines().any(|it| is_read_by(it) && counts_days(it))
                && is_counted() =>
            {
                true
            }
            // Iceberg dates its own commits, so today may show in a lesson that never asks for it.
            None => {
                let [first, last] = self.moments.map(|now| now.timestamp());
                Moment::parse(word).is_some_and(|it| it.is_date() && it.is_within(first, last))
                    && !route.has_constant(word)
            }
        };
        is_made.then(|| found.shape.value_type())
    }

    /// Finds today's date and the current time, in formats that are not recognised by their shape.
    pub(super) fn current_dates_and_times(&self, line: &str, step: &Step) -> Vec<Made> {
        let formats_it = self.route.reads_the_calendar
            && (is_read_by(&step.code)
                || step.code.contains("strftime")
                || step.code.contains(":%"));
        let mut all = self.times_of_day(line, step, formats_it);
        let takes_parts = formats_it || !all.is_empty();
        for now in self.moments {
            for format in WHOLE_DATES.split('|') {
                let today = now.format(format).to_string();
                if line.contains(&today) && !self.route.has_constant(&today) {
                    all.extend(places_of(&today, line));
                }
            }
            if takes_parts {
                for format in PARTS_OF_DATES.split('|') {
                    let part = now.format(format).to_string();
                    if line.contains(&part) && !step.code.contains(&part) {
                        all.extend(places_of(&part, line));
                    }
                }
            }
        }
        all
    }

    /// Finds the times of day that fall within this run. A time with no seconds counts only if the step
    /// `formats_the_present`.
    fn times_of_day(&self, line: &str, step: &Step, formats_the_present: bool) -> Vec<Made> {
        const HALF_A_DAY: u32 = 12 * 60;
        let on_the_dial = |hour: u32, minute: u32| (hour * 60 + minute) % HALF_A_DAY;
        let [first, last] = self.moments.map(|now| on_the_dial(now.hour(), now.minute()));
        let since_the_start = |minute: u32| (minute + HALF_A_DAY - first) % HALF_A_DAY;
        let is_now = |time: &regex::Captures| {
            let own = on_the_dial(time[1].parse().unwrap_or(0), time[2].parse().unwrap_or(0));
            since_the_start(own) <= since_the_start(last)
                && (formats_the_present || time.get(3).is_some())
                && !step.code.contains(&time[0])
        };
        let time = regex!(r"\b([0-9]{1,2}):([0-9]{2})(:[0-9]{2}(?:[.,][0-9]+)?)?(?: [AP]M)?\b");
        let times = time.captures_iter(line).filter(is_now);
        times.map(|time| (time.get_match().range(), ValueType::Date)).collect()
    }

    /// The numbers that the step derives from the current date, such as the days since some date.
    pub(super) fn calendar_numbers(&self, line: &str, step: &Step) -> Vec<Made> {
        if !self.witness.clock.is_read {
            return Vec::new();
        }
        let is_read_off = |number: &regex::Match| {
            let label = label_before(line, number.start());
            (label.contains(char::is_alphabetic) || number.len() == line.len())
                && self.witness.clock.prints_the_calendar_after(label, step)
        };
        let numbers = regex!(r"\b[0-9]+\b").find_iter(line);
        numbers.filter(is_read_off).map(|number| (number.range(), ValueType::Number)).collect()
    }
}

/// Where `date` stands in `line`, unless it is only part of a longer number or word.
fn places_of(date: &str, line: &str) -> impl Iterator<Item = Made> {
    line.match_indices(date).filter_map(move |(start, _)| {
        let mut end = start + date.len();
        // A file's name may have the time of day right after the date.
        if date.len() == "YYYYMMDD".len() && date.parse::<u32>().is_ok() {
            end += regex!(r"^[-_T]?[0-9]{4,6}").find(&line[end..]).map_or(0, |time| time.len());
        }
        // A log's line may have its level right before the date, as in `I1230`.
        let starts_with_a_digit = date.starts_with(|c: char| c.is_ascii_digit());
        let joins = |c: char| c.is_ascii_digit() || (c.is_alphabetic() && !starts_with_a_digit);
        let is_whole =
            !line[..start].ends_with(joins) && !line[end..].starts_with(char::is_alphanumeric);
        is_whole.then_some((start..end, ValueType::Date))
    })
}
