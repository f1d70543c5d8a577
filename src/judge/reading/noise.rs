//! Lines that a tool prints unpredictably, which are ignored in both the block and the output.

use super::{Reading, StepContext};
use crate::course::Entry;
use crate::expect::Rule;
use crate::text::regex;

pub fn take_out(reading: &mut Reading, context: &StepContext) {
    let has = |is_noise: fn(&str) -> bool| {
        reading.page.lines().chain(reading.output.text().lines()).any(is_noise)
    };
    let has_slow_run = context.step.code.contains("%timeit") && has(is_slow_run);
    if has(is_spark_noise) && context.uses_spark() {
        reading.take_out_lines(Rule::SparkLog, is_spark_noise);
    }
    if has_slow_run {
        reading.take_out_lines(Rule::Duration, is_slow_run);
    }
}

/// Whether this is the remark that `%timeit` adds when its runs differ widely.
pub fn is_slow_run(line: &str) -> bool {
    line.starts_with("The slowest run took ")
}

/// Whether this is one of Spark's start-up notices, log lines or progress bars.
pub fn is_spark_noise(line: &str) -> bool {
    line.len() > 15
        && regex!(concat!(
            r"^(?::: loading settings :: |Setting default log level to |To adjust logging level use ",
            r"|\d\d/\d\d/\d\d \d\d:\d\d:\d\d (?:WARN|INFO) [\w$]+: |\r?\[Stage \d+:[=> ]*\(\d+ \+ \d+\) / \d+\])",
        ))
        .is_match(line)
}

pub fn mentions_spark(entry: &Entry) -> bool {
    let code = entry.page.steps.iter().map(|step| &step.code);
    let connection = entry.sql().and_then(|sql| sql.connection.as_ref());
    let requirements = entry.settings.python.requirements.installed().map(|it| &it.text);
    let mut texts = code.chain(requirements).chain(connection);
    texts.any(|text| regex!("(?i)spark").is_match(text))
}

impl StepContext<'_> {
    /// Whether the lesson uses Spark. A helper of the course may start Spark without the page
    /// naming it, so the step's stderr counts too.
    pub fn uses_spark(&self) -> bool {
        mentions_spark(self.entry) || self.run.stderr.lines().any(is_spark_noise)
    }
}
