//! Whether code leaves something to chance, going by its words.

use crate::text::regex;

/// Random numbers, or the order in which threads finish.
pub fn draws(code: &str) -> bool {
    regex!(concat!(
        r"(?i)random|\brand\w*\(|shuf(?:fle)?\b|\bsample\(|\br(?:norm|unif)\(|secrets\.|faker",
        r"|thread|multiprocessing|concurrent\."
    ))
    .is_match(code)
}

pub fn seeds(code: &str) -> bool {
    regex!(r"seed\b *[(=]|_rng\([^)]|random_state *=|Random(?:State)?\([^)]").is_match(code)
}
