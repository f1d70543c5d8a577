//! Guesses from keywords whether code gives a different result on each run.

use crate::text::regex;

/// Whether the code seems to use random numbers, or to depend on the order in which threads finish.
pub fn draws(code: &str) -> bool {
    regex!(concat!(
        r"(?i)random|\brand\w*\(|shuf(?:fle)?\b|\bsample\(|\br(?:norm|unif)\(|secrets\.|faker",
        r"|thread|multiprocessing|concurrent\."
    ))
    .is_match(code)
}

/// Whether the code seems to seed a random number generator.
pub fn seeds(code: &str) -> bool {
    regex!(r"seed\b *[(=]|_rng\([^)]|random_state *=|Random(?:State)?\([^)]").is_match(code)
}
