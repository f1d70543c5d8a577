//! Which of a page's code works with the clock, as its text tells.

use std::collections::HashSet;

use crate::page::Step;
use crate::syntax::python;
use crate::text::{first_group, is_among, regex};

/// The names that may appear in an expression with a timer's value, and leave the result a measured duration.
const TIMER_WORDS: &str = "time datetime now utcnow perf_counter perf_counter_ns process_time \
    monotonic default_timer timeit timezone utc total_seconds seconds timedelta round int float str \
    format print";

#[derive(Default)]
pub struct ClockUse<'a> {
    /// The names whose value may come from the clock.
    names: HashSet<&'a str>,
    statements: Vec<TimerStatement<'a>>,
    pub is_read: bool,
    /// Some code adds to a time or a date, or takes from one.
    pub has_arithmetic: bool,
}

/// A simple statement, not a compound one, that uses a timer's value.
struct TimerStatement<'a> {
    text: &'a str,
    /// The index of the statement's step. `None` inside a function or a block, which a later step may run.
    step: Option<usize>,
    /// The variables that hold a pure timer value when this statement is reached.
    timers: HashSet<&'a str>,
}

impl<'a> ClockUse<'a> {
    pub fn of(steps: &'a [Step]) -> Self {
        let has = |pattern: &regex::Regex| steps.iter().any(|step| pattern.is_match(&step.code));
        let arithmetic =
            regex!(r"(?i)delta\(|offset\(|interval|date_?(?:add|sub)|time\(\)[^\n]*[-+]");
        let mut clock =
            Self { is_read: has(reading()), has_arithmetic: has(arithmetic), ..Self::default() };
        if !clock.is_read {
            return clock;
        }
        let mut timers = HashSet::new();
        for (place, step) in steps.iter().enumerate() {
            for statement in python::outline(&step.code).unwrap_or_default().statements {
                let text = statement.text;
                if !text.contains(":\n")
                    && (reading().is_match(text) || words(text).any(|it| timers.contains(it)))
                {
                    let is_indented = step
                        .code
                        .lines()
                        .nth(statement.row)
                        .is_some_and(|line| line.starts_with([' ', '\t']));
                    let step = (!is_indented).then_some(place);
                    clock.statements.push(TimerStatement { text, step, timers: timers.clone() });
                }
                clock.follow_assignment(text, &mut timers);
            }
        }
        clock
    }

    fn follow_assignment(&mut self, statement: &'a str, timers: &mut HashSet<&'a str>) {
        let assignment = regex!(r"(?s)\A([\w, ]+?)(?:[.\[:][^=\n]*)? *[-+]?=([^=].*)");
        let Some((_, [targets, value])) = assignment.captures(statement).map(|it| it.extract())
        else {
            return;
        };
        if self.is_used_by(value) {
            self.names.extend(words(targets));
        }
        let is_timer = is_only_timers(value, timers);
        for name in words(targets) {
            if is_timer && !targets.contains(',') {
                timers.insert(name)
            } else {
                timers.remove(name)
            };
        }
    }

    pub fn is_read_by(&self, code: &str) -> bool {
        reading().is_match(code)
    }

    pub fn is_used_by(&self, code: &str) -> bool {
        reading().is_match(code) || words(code).any(|word| self.names.contains(word))
    }

    /// Whether `step` prints a field of the current time, or a number of days computed from it, right
    /// after `label`.
    pub fn prints_the_calendar_after(&self, label: &str, step: &Step) -> bool {
        let part = regex!(r"\.(?:days|year|month|day|hour|minute|second)\b[\s)]*$|weekday\(");
        let mut values = step.code.lines().filter_map(|line| value_after(label, line));
        values.any(|code| part.is_match(code) && self.is_used_by(code))
    }

    /// Whether the step with the index `place` prints a timer's value right after the text `label`.
    ///
    /// Two short times can come out the same in two runs, so a second run is no sure evidence.
    pub fn prints_a_timer_after(&self, label: &str, place: usize) -> bool {
        let mut statements =
            self.statements.iter().filter(|it| it.step.is_none_or(|step| step == place));
        statements.any(|it| {
            value_after(label, it.text).is_some_and(|code| is_only_timers(code, &it.timers))
        })
    }
}

/// The code whose value a statement prints right after `label`.
fn value_after<'a>(label: &str, statement: &'a str) -> Option<&'a str> {
    let rest = match (label, statement.split_once(['"', '\''])) {
        ("", None) => return Some(statement),
        ("", Some((_, rest))) => rest,
        // A short label may also be part of a name, as `in` is of `print`.
        _ => {
            let mut rests =
                statement.match_indices(label).map(|(at, _)| &statement[at + label.len()..]);
            rests.find(|rest| !rest.starts_with(char::is_alphanumeric))?
        }
    };
    // A field of an f-string; the values for `%` or `format`; or the next argument.
    let value = regex!(concat!(
        r#"\A *(?:\{([^\W0-9][^:!{}]*|\([^:!{}]*)"#,
        r#"|(?:%|\{[0-9]*[:}])[^"']*["'](.*)|["'] *[,+]([^"']*))"#
    ));
    first_group(value.captures(rest)?)
}

/// Whether `code` works with a timer's value, and with nothing else but numbers.
fn is_only_timers(code: &str, timers: &HashSet<&str>) -> bool {
    (reading().is_match(code) || words(code).any(|word| timers.contains(word)))
        && words(code).all(|word| timers.contains(word) || is_among(word, TIMER_WORDS))
}

fn reading() -> &'static regex::Regex {
    regex!(concat!(
        r"(?i)\b(?:today|(?:utc)?now|(?:process_)?time|perf_counter|monotonic|default_timer|timeit)",
        r"(?:_ns)?\(|current_(?:date|timestamp)"
    ))
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    regex!(r"\b[^\W0-9]\w*").find_iter(code).map(|word| word.as_str())
}
