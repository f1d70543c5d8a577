//! What varies although the runs may all agree: they are on one machine, on one day, and few.

use std::ops::Range;
use std::time::SystemTime;

use chrono::{DateTime, Timelike, Utc};

use super::sampling::Sample;
use crate::course::{Entry, Plan};
use crate::expect::Query;
use crate::expect::varying::{self, Found, Moment, Shape, ValueType, find};
use crate::page::{Language, Step};
use crate::run::Witness;
use crate::snapshot::{Key, LessonSnapshot, Section};
use crate::text::regex;
use crate::warehouse::Fingerprint;

/// A date that is further from today than this, in seconds, was not worked out from it.
const NEAR: i64 = 3 * 366 * 24 * 60 * 60;
/// The ways to write today that a constant is unlikely to equal.
const WHOLE_DATES: &str = "%Y-%m-%d|%Y%m%d|%Y/%m/%d|%Y_%m_%d|%d/%m/%Y|%m/%d/%Y|%d.%m.%Y|%d-%m-%Y|%y/%m/%d|%m/%d/%y|%d/%m/%y";
/// These count only in a step that reads the calendar.
const PARTS_OF_DATES: &str =
    "%Y-%m|%B %d|%B %-d|%d %B|%-d %B|%b %d|%b %e|%d %b|%-d %b|%d-%b|%A|%B|%a|%b|%Y";

/// A lesson, with what the lessons before it tell.
pub struct Course<'a> {
    pub entry: &'a Entry,
    /// The steps of the lessons that it starts from, and then its own.
    steps: Vec<&'a Step>,
    /// Some earlier lesson has a table whose rows vary, so the sizes of data files do.
    has_varying_rows: bool,
    /// The rows of the earlier lessons' tables, without what varies.
    lasting_rows: String,
}

/// The same, with one run.
pub struct Evidence<'a> {
    course: &'a Course<'a>,
    witness: Witness<'a>,
    moments: [DateTime<Utc>; 2],
    metadata_sizes: &'a [u64],
    /// The cells of its own tables that do not vary.
    lasting_cells: Vec<&'a str>,
    has_varying_rows: bool,
}

fn reads_the_calendar(code: &str) -> bool {
    regex!(r"(?im)today\(|now\(|current_(?:date|timestamp)|\btime\.(?:strftime|ctime|asctime|localtime|gmtime)\(|(?:^|[!;|&`(] ?)date\b[^(=.]").is_match(&format!("{code}\n"))
}

fn counts_days(code: &str) -> bool {
    regex!(r"(?i)delta\(|offset\(|interval|date_?(?:add|sub|range)|current_date *[-+]")
        .is_match(code)
}

impl<'a> Course<'a> {
    /// `earlier` are the drafts of the lessons that it starts from.
    pub fn new<'d>(
        plan: &'a Plan,
        place: usize,
        earlier: impl Iterator<Item = &'d LessonSnapshot>,
    ) -> Self {
        let sections: Vec<&Section> = earlier.flat_map(|draft| &draft.sections).collect();
        let has_varying_rows = sections.iter().any(|section| section.field(Key::Varies).is_some());
        let lasting_rows = sections.iter().flat_map(|section| section.lines(Key::Row)).collect();
        let route = plan.route_to(place).into_iter().chain([place]);
        let steps = route.flat_map(|lesson| &plan.entries[lesson].page.steps);
        let steps = steps.filter(|step| step.marks.skip.is_none()).collect();
        Self { entry: &plan.entries[place], steps, has_varying_rows, lasting_rows }
    }

    fn any_code(&self, test: impl Fn(&str) -> bool) -> bool {
        self.steps.iter().any(|step| test(&step.code))
    }

    /// How many runs in a row must fit a draft. A coin shows one side eleven times in 1 of 2,000 tries.
    pub fn quiet_runs_for(&self, draft: &LessonSnapshot) -> usize {
        let draws = regex!(
            r"(?i)random|\brand\w*\(|shuf(?:fle)?\b|\.sample\(|secrets\.|faker|thread|multiprocessing|concurrent\."
        );
        let is_seeded = regex!(r"seed\b *[(=]|_rng\([^)]|random_state *=|Random(?:State)?\([^)]");
        match (self.any_code(|it| draws.is_match(it)), self.any_code(|it| is_seeded.is_match(it))) {
            (true, false) => 10,
            (true, true) => 4,
            _ if draft.sections.iter().any(Section::has_masks) => 2,
            _ => 1,
        }
    }

    /// Whether a column has today in it, or dates that are counted from today.
    pub fn takes_from_the_clock(
        &self,
        print: &Fingerprint,
        column: usize,
        lifetime: (SystemTime, SystemTime),
    ) -> bool {
        if !self.any_code(reads_the_calendar) {
            return false;
        }
        let (name, now) = (&print.columns[column].name, DateTime::<Utc>::from(lifetime.1));
        let cells = || print.kept.iter().map(|row| row[column].as_str());
        let is_spelled = |text: &str| self.any_code(|code| code.contains(text));
        let is_today = |format: &str| {
            let today = now.format(format).to_string();
            !is_spelled(&today) && cells().any(|cell| cell.contains(&today))
        };
        let is_named_beside = |test: fn(&str) -> bool| {
            self.any_code(|code| test(code) && code.contains(name.as_str()))
        };
        let is_a_part_of_today = regex!("(?i)^(?:.*_)?(?:year|month|day|hour|week(?:day)?)$")
            .is_match(name)
            && self.any_code(|code| {
                code.lines().any(|it| {
                    it.contains(name.as_str())
                        && regex!(r"(?i)(?:now|today)\w*(?:\(\))?\.|current_date").is_match(it)
                })
            });
        let is_near = |cell: &str| {
            find(cell, &[]).iter().any(|found| {
                let text = &cell[found.range.clone()];
                matches!(found.shape, Shape::Date | Shape::Time)
                    && Moment::parse(text)
                        .is_some_and(|it| (it.seconds - now.timestamp()).abs() < NEAR)
                    && !self.any_code(|code| counts_days(code) && code.contains(&text[..4]))
                    && !is_spelled(&text[..10])
            })
        };
        (print.columns[column].has_today && !is_spelled(&now.date_naive().to_string()))
            || WHOLE_DATES.split('|').any(is_today)
            || is_a_part_of_today
            || (is_named_beside(counts_days) && cells().any(is_near))
    }
}

impl<'a> Evidence<'a> {
    pub fn new(course: &'a Course, sample: &'a Sample, has_varying_rows: bool) -> Self {
        let no_folder = regex!(r"[^\s\S]");
        let record = &sample.record;
        let tables = record.aftermath.iter().flat_map(|it| &it.tables);
        let prints = tables.flat_map(|table| &table.description).flat_map(|it| &it.rows);
        let cells = prints.flat_map(|(_, print)| {
            print.kept.iter().flat_map(|row| row.iter().zip(&print.columns))
        });
        Self {
            lasting_cells: cells
                .filter(|(_, it)| !it.is_left_out)
                .map(|(cell, _)| cell.as_str())
                .collect(),
            course,
            witness: Witness::new(
                &course.entry.page.steps,
                sample.lifetime,
                no_folder,
                &record.root,
            ),
            moments: [sample.lifetime.0.into(), sample.lifetime.1.into()],
            metadata_sizes: record.aftermath.as_ref().map_or(&[], |it| &it.metadata_sizes),
            has_varying_rows: has_varying_rows || course.has_varying_rows,
        }
    }

    fn step(&self, place: Option<usize>) -> Option<&'a Step> {
        self.course.entry.page.steps.get(place?)
    }

    /// Whether the code leaves the order of `text` to a file system, a hash table or a random id.
    pub fn has_no_order(&self, text: &str, step: Option<usize>) -> bool {
        let Some(step) = self.step(step) else { return false };
        let has = |pattern: &regex::Regex| pattern.is_match(&step.code);
        let ids = |kind| find(text, &[]).iter().filter(|it| it.shape == kind).count();
        let sorts = has(regex!(r"(?i)sort|order\s+by"));
        let lists =
            has(regex!(r"(?m)listdir|iterdir|scandir|\bwalk\(|glob\(|(?:^|[!;|&] ?)(?:find|du)\s"));
        let groups =
            has(regex!(r"(?i:group\s+by|select\s+distinct)|\.group_by\(|\.groupBy\(|\.distinct\("));
        let sorts_names = lists
            || has(regex!(
                r"(?m)(?:^|[!;|&'\x22] ?)(?:ls|tree)\b|\bset\(|(?i:(?:sort|order\s+by).*(?:path|file|name))"
            ));
        let sorts_ids =
            has(regex!(r"sorted\([^=\n]*\)|\bset\(|(?i:(?:sort\w*\(|order\s+by\s)\W*snapshot_id)"));
        step.marks.any_order
            || step.marks.query == Some(Query::Unordered)
            || (!sorts && (lists || groups))
            || (sorts_names && ids(Shape::Uuid) > 1)
            || (sorts_ids && ids(Shape::Id) > 1)
    }

    /// The values of `line` that this run made, in order. `is_alone` says that its output has no other line.
    pub fn made_values(
        &self,
        line: &str,
        place: Option<usize>,
        is_alone: bool,
    ) -> Vec<(Range<usize>, ValueType)> {
        let blank = Step::new(Language::Python, String::new(), 1);
        let (step, mut shaped) = (self.step(place).unwrap_or(&blank), find(line, &[]));
        // `Dec 30 05:20` has no year, and is most often part of a longer date.
        shaped.retain(|it| {
            it.shape != Shape::Time || Moment::parse(&line[it.range.clone()]).is_some()
        });
        let mut all = Vec::new();
        for (shape, word) in
            place.map(|it| self.witness.timed_values(line, &shaped, it)).unwrap_or_default()
        {
            let start = word.as_ptr().addr() - line.as_ptr().addr();
            if is_alone || line[..start].contains(char::is_alphabetic) {
                all.push((start..start + word.len(), shape.value_type()));
            }
        }
        all.extend(
            shaped
                .iter()
                .filter_map(|found| Some((found.range.clone(), self.type_of(found, line, step)?))),
        );
        let is_free = |range: &Range<usize>| {
            shaped.iter().all(|it| {
                it.shape == Shape::Folder
                    || it.range.end <= range.start
                    || range.end <= it.range.start
            })
        };
        let unshaped =
            [self.the_present(line, step), self.numbers(line, step), self.the_machine(line, step)];
        all.extend(unshaped.into_iter().flatten().filter(|(range, _)| is_free(range)));
        all.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        let mut done = 0;
        all.retain(|(range, _)| {
            range.start >= done && {
                done = range.end;
                true
            }
        });
        all
    }

    fn type_of(&self, found: &Found, line: &str, step: &Step) -> Option<ValueType> {
        let word = &line[found.range.clone()];
        let is_today = self.moments.iter().any(|now| {
            Moment::parse(word)
                .is_some_and(|it| it.is_date() && it.is_within(now.timestamp(), now.timestamp()))
        });
        let is_near = || {
            Moment::parse(word)
                .is_some_and(|it| (it.seconds - self.moments[1].timestamp()).abs() < NEAR)
        };
        let is_spelled = || self.course.any_code(|code| code.contains(word));
        let is_counted = || {
            self.course.any_code(reads_the_calendar)
                && self.course.any_code(counts_days)
                && is_near()
        };
        let is_in_a_table = || {
            let date = word.get(..10).unwrap_or(word);
            self.course.lasting_rows.contains(date)
                || self.lasting_cells.iter().any(|it| it.contains(date))
        };
        let is_timed = found.shape == Shape::Duration && self.witness.clock.is_read_by(&step.code);
        match self.witness.evidence_for(found, line, step) {
            Some(varying::Evidence::Now) if found.shape == Shape::Id => Some(ValueType::Timestamp),
            Some(varying::Evidence::Arithmetic)
                if !is_counted() || is_spelled() || is_in_a_table() =>
            {
                None
            }
            None if !(is_today || is_timed) || is_spelled() => None,
            _ => Some(found.shape.value_type()),
        }
    }

    /// Today and the time of day, in the formats that have no shape of their own.
    fn the_present(&self, line: &str, step: &Step) -> Vec<(Range<usize>, ValueType)> {
        let uses_the_calendar = self.course.any_code(reads_the_calendar)
            && (reads_the_calendar(&step.code)
                || step.code.contains("strftime")
                || step.code.contains(":%"));
        let parts = PARTS_OF_DATES.split('|').filter(|_| uses_the_calendar);
        let mut all = Vec::new();
        for format in WHOLE_DATES.split('|').chain(parts) {
            for today in self.moments.map(|now| now.format(format).to_string()) {
                for (start, _) in line.match_indices(&today) {
                    let rest = &line[start + today.len()..];
                    // A file's name may have the time of day right after the date.
                    let time =
                        regex!(r"^[-_T]?[0-9]{4,6}").find(rest).filter(|_| format == "%Y%m%d");
                    let end = start + today.len() + time.map_or(0, |time| time.len());
                    let is_whole = !line[..start].ends_with(char::is_alphanumeric)
                        && !line[end..].starts_with(char::is_alphanumeric);
                    let is_spelled = match WHOLE_DATES.split('|').any(|it| it == format) {
                        true => self.course.any_code(|code| code.contains(&today)),
                        false => step.code.contains(&today),
                    };
                    if is_whole && !is_spelled {
                        all.push((start..end, ValueType::Date));
                    }
                }
            }
        }
        for time in regex!(r"\b([0-9]{1,2}):([0-9]{2})(:[0-9]{2}(?:[.,][0-9]+)?)?(?: [AP]M)?\b")
            .captures_iter(line)
        {
            let minutes = |hour: u32, minute: u32| (hour % 12) * 60 + minute;
            let [first, last] = self.moments.map(|now| minutes(now.hour(), now.minute()));
            let own = minutes(time[1].parse().unwrap_or(0), time[2].parse().unwrap_or(0));
            let is_within = (own + 720 - first) % 720 <= (last + 720 - first) % 720;
            if is_within
                && (uses_the_calendar || time.get(3).is_some())
                && !step.code.contains(&time[0])
            {
                all.push((time.get_match().range(), ValueType::Date));
            }
        }
        all
    }

    /// Sizes of files that vary, process ids, and numbers that are read off the calendar.
    fn numbers(&self, line: &str, step: &Step) -> Vec<(Range<usize>, ValueType)> {
        let measures = regex!(r"(?m)getsize|st_size|(?:^|[!;|&'\x22] ?)(?:ls|stat|wc|tree)\b")
            .is_match(&step.code);
        let mut all = Vec::new();
        for number in regex!(r"\b([0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?)( ?[kKMG]i?B|[KMG])?\b")
            .captures_iter(line)
        {
            let range = number.get_match().range();
            let before =
                &line[line.floor_char_boundary(range.start.saturating_sub(200))..range.start];
            let label = before.rsplit(|c: char| c.is_ascii_digit()).next().unwrap_or("").trim();
            let has_unit = number.get(2).is_some();
            let is_of_metadata = match number[1].replace(',', "").parse() {
                Ok(size) if !has_unit => self.metadata_sizes.contains(&size),
                _ => {
                    has_unit
                        && measures
                        && !self.metadata_sizes.is_empty()
                        && !line.contains(".parquet")
                }
            };
            let is_called_a_size = has_unit
                || regex!(r"(?i)(?:size|bytes)\w*\W*$").is_match(label)
                || line[range.end..].starts_with(" bytes")
                || (measures
                    && line.contains(".parquet")
                    && !before.ends_with(['-', '/'])
                    && !line[range.end..].starts_with('-'));
            if is_of_metadata || (self.has_varying_rows && is_called_a_size) {
                all.push((range, ValueType::Size));
            } else if regex!(r"(?i)\bpid\W*$").is_match(label)
                || (self.witness.clock.is_read
                    && self.witness.clock.prints_the_calendar_after(label, step)
                    && (label.contains(char::is_alphabetic) || range.len() == line.len()))
            {
                all.push((range, ValueType::Number));
            }
        }
        all
    }

    /// The user's name, the host's name and the number of cores, where the code asks for them.
    fn the_machine(&self, line: &str, step: &Step) -> Vec<(Range<usize>, ValueType)> {
        let mut words = Vec::new();
        if regex!(r"whoami|hostname|uname|getlogin|getpwuid|platform\.node|\.owner\(|\bid -")
            .is_match(&step.code)
        {
            words.extend(
                crate::platform::user_and_host()
                    .into_iter()
                    .chain(["student", "sandbox"].map(String::from)),
            );
        }
        if regex!(r"cpu_count|nproc").is_match(&step.code) {
            words.extend(std::thread::available_parallelism().map(|cores| cores.to_string()));
        }
        let found = regex!(r"\w(?:[-\w.]*\w)?")
            .find_iter(line)
            .filter(|it| words.iter().any(|word| word == it.as_str()));
        found.map(|word| (word.range(), ValueType::Varies)).collect()
    }
}
