//! The columns of a table that will hold other dates on another day.

use chrono::{DateTime, Utc};

use super::Route;
use super::calendar::{WHOLE_DATES, counts_days, is_near};
use crate::expect::varying::{Shape, find};
use crate::text::regex;
use crate::warehouse::Fingerprint;

impl Route<'_> {
    /// Whether the code fills a column with today, with a part of it, or with dates counted from it.
    pub fn fills_from_the_calendar(
        &self,
        print: &Fingerprint,
        column: usize,
        now: DateTime<Utc>,
    ) -> bool {
        if !self.reads_the_calendar {
            return false;
        }
        let name = print.columns[column].name.as_str();
        let cells = || print.kept.iter().map(|row| row[column].as_str());
        let has_today = |format: &str| {
            let today = now.format(format).to_string();
            (print.columns[column].has_today && format == "%Y-%m-%d"
                || cells().any(|cell| cell.contains(&today)))
                && !self.has_constant(&today)
        };
        let is_counted = |cell: &str| {
            let dates = find(cell, &[])
                .into_iter()
                .filter(|it| matches!(it.shape, Shape::Date | Shape::Time));
            let mut dates = dates.filter_map(|found| cell[found.range].get(..10));
            dates.any(|date| is_near(date, now) && self.counts_from_today(name, date))
        };
        WHOLE_DATES.split('|').any(has_today)
            || self.takes_a_part_of_today(name)
            || (self.counts_days && cells().any(is_counted))
    }

    fn has_line(&self, column: &str, test: impl Fn(&str) -> bool) -> bool {
        self.any_code(|code| code.lines().any(|line| line.contains(column) && test(line)))
    }

    fn takes_a_part_of_today(&self, column: &str) -> bool {
        let part =
            regex!(r"(?i)(?:now|today)\w*(?:\(\))?\.(?:year|month|day|hour|week|iso)|current_date");
        regex!("(?i)^(?:.*_)?(?:year|month|day|hour|week(?:day)?)$").is_match(column)
            && self.has_line(column, |line| part.is_match(line))
    }

    /// Whether the code seems to compute `date` in `column` from today. Date arithmetic that has the
    /// year of `date` in its code most likely starts from a constant instead.
    fn counts_from_today(&self, column: &str, date: &str) -> bool {
        let is_from_today =
            |line: &str| counts_days(line) && regex!("(?i)now|today|current_").is_match(line);
        let has_the_year = |code: &str| counts_days(code) && code.contains(&date[..4]);
        !self.has_constant(date)
            && (self.has_line(column, is_from_today)
                || (self.any_code(|code| counts_days(code) && code.contains(column))
                    && !self.any_code(has_the_year)))
    }
}
