//! Which of a page's code works with the clock, as its text tells.

use std::collections::HashSet;

use crate::page::Step;
use crate::syntax::python;
use crate::text::regex;

pub struct ClockUse<'a> {
    /// The names whose value comes from the clock, and the functions that read it.
    names: HashSet<&'a str>,
    /// The statements that have no others inside them.
    statements: Vec<&'a str>,
    pub is_read: bool,
    /// Some code adds to a time or a date, or takes from one.
    pub has_arithmetic: bool,
}

impl<'a> ClockUse<'a> {
    pub fn of(steps: &'a [Step]) -> Self {
        let has = |pattern: &regex::Regex| steps.iter().any(|step| pattern.is_match(&step.code));
        let mut clock = Self {
            names: HashSet::new(),
            statements: Vec::new(),
            is_read: has(reading()),
            has_arithmetic: has(regex!(
                r"(?i)delta\(|offset\(|interval|date_?(?:add|sub)|time\(\)[^\n]*[-+]"
            )),
        };
        if !clock.is_read {
            return clock;
        }
        for statement in
            steps.iter().filter_map(|step| python::outline(&step.code)).flat_map(|it| it.statements)
        {
            let binding = regex!(r"\A(?:def +(\w+)|([\w, ]+?)(?:[.\[:][^=\n]*)? *[-+]?=[^=])");
            if let Some(found) = binding.captures(statement.text)
                && clock.is_used_by(statement.text)
            {
                clock
                    .names
                    .extend(found.iter().skip(1).flatten().flat_map(|it| words(it.as_str())));
            }
            if !statement.text.contains(":\n") {
                clock.statements.push(statement.text);
            }
        }
        clock
    }

    pub fn is_used_by(&self, code: &str) -> bool {
        reading().is_match(code) || words(code).any(|word| self.names.contains(word))
    }

    /// Whether the code prints a value from the clock between the end of `before` and a unit of time.
    ///
    /// Two short times can come out the same in two runs, so a second run is no sure evidence.
    pub fn prints_a_duration_after(&self, before: &str) -> bool {
        let unit = regex!(r#"(?:[ }"']|%[.0-9]*[fdgs])(?:[nµμum]?s|secs?|(?:milli)?seconds?)\b"#);
        let prints_it = |statement: &&str| {
            let rest = match words(before).last() {
                Some(label) => statement.split_once(label)?.1,
                None => statement.split_once(['"', '\''])?.1,
            };
            let field = &rest[..unit.find(rest)?.end()];
            // With `%` or `format`, the value stands after the text.
            let is_filled_later = regex!(r"%[.0-9]*[fdgs]|\{[0-9]*[:}]").is_match(field);
            Some(self.is_used_by(if is_filled_later { rest } else { field }))
        };
        self.statements.iter().any(|statement| prints_it(statement) == Some(true))
    }
}

fn reading() -> &'static regex::Regex {
    regex!(concat!(
        r"(?i)\b(?:today|(?:utc)?now|(?:process_)?time|perf_counter|monotonic|default_timer|timeit)",
        r"(?:_ns)?\(|current_(?:date|timestamp)"
    ))
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    regex!(r"[^\W0-9]\w*").find_iter(code).map(|word| word.as_str())
}
