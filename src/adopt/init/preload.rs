//! The modules that are worth loading once for all of a course's scripts.

use super::CourseSurvey;
use crate::course::requirements::Requirements;

/// With fewer lessons than this, preloading saves no time.
const FEWEST_LESSONS: usize = 3;

/// Modules that are slow to import. Each row has a text that shows their use in code, the words that
/// the requirements must contain, and the modules' names.
const SLOW: [(&str, &str, &str); 3] = [
    ("pyiceberg", "pyiceberg pyarrow", "pyiceberg.catalog pyiceberg.io.pyarrow pyarrow.dataset"),
    ("sqlite:///", "pyiceberg sql", "pyiceberg.catalog.sql sqlalchemy.dialects.sqlite"),
    ("pandas", "pandas", "pandas"),
];

pub fn of(survey: &CourseSurvey, requirements: &Requirements) -> Vec<String> {
    // The bundled course has a list of its own.
    if survey.lessons().count() < FEWEST_LESSONS || survey.is_bundled {
        return Vec::new();
    }
    let required = Vec::from_iter(requirements.installed().map(|it| it.text.as_str())).join(" ");
    let used = SLOW.iter().filter(|(sign, words, _)| {
        survey.has(sign) && words.split(' ').all(|word| required.contains(word))
    });
    used.flat_map(|(.., modules)| modules.split(' ')).map(String::from).collect()
}
