//! Lines that a tool prints by chance, and that are no part of a block on either side.

use crate::text::regex;

/// `text` without what Spark prints as it starts and works, or `%timeit` on a busy machine.
pub fn without_noise(text: &str) -> String {
    let is_noise = |line: &&str| {
        regex!(concat!(
            r"^(?::: loading settings :: |Setting default log level to |To adjust logging level use ",
            r"|\d\d/\d\d/\d\d \d\d:\d\d:\d\d (?:WARN|INFO) \w+: |\r?\[Stage \d+:[=> ]*\(\d+ \+ \d+\) / \d+\]",
            r"|The slowest run took [0-9.]+ times longer )"
        ))
        .is_match(line)
    };
    text.split_inclusive('\n').filter(|line| !is_noise(line)).collect()
}

/// Whether a step's code starts Spark, uses it, or times something.
pub fn may_be_noisy(code: &str) -> bool {
    regex!(r"(?i)spark|%timeit").is_match(code)
}
