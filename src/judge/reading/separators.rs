//! Paths that a run on Windows printed with backslashes, where the page has slashes.

use crate::expect::varying::Shape;
use crate::record::StepRun;
use crate::text::regex;

/// Each path is looked for on the page, so the work must be bounded.
const MOST_PATHS: usize = 10_000;

/// `text`, with slashes in those of its paths that `page` writes so. `None` if there is no such path.
///
/// A backslash may also be an escape, as in `'a\nb'`. So it counts as a separator only if the page
/// has a slash next to one of the two names around it, or once an earlier one of the same path did.
pub fn with_the_pages_slashes(text: &str, page: &str, run: &StepRun) -> Option<String> {
    if !run.ran_on_windows || !page.contains('/') {
        return None;
    }
    let paths = regex!(r"[-\w.:=~@+/]*(?:\\{1,2}[-\w.:=~@+/]+)+\\{0,2}|[-\w.]+\\{1,2}");
    let slashed = paths.replacen(text, MOST_PATHS, |found: &regex::Captures| {
        // The rule `folder` looks for the run's own folder as it was printed.
        let folders = run.varying.iter().filter(|value| value.shape == Shape::Folder);
        let ends = folders.filter_map(|it| Some(found[0].find(&it.text)? + it.text.len()));
        let (folder, rest) = found[0].split_at(ends.max().unwrap_or(0));
        format!("{folder}{}", slashed(rest, page))
    });
    (slashed != text).then(|| slashed.into())
}

fn slashed(path: &str, page: &str) -> String {
    // One backslash, or two in a `repr`.
    let mut separator = None;
    let with_a_slash = |found: &regex::Captures| {
        let Some(signs) = found.get(0) else { return String::new() };
        let before = path[..signs.start()].rsplit(['\\', '/']).next().unwrap_or("");
        let after = path[signs.end()..].split(['\\', '/']).next().unwrap_or("");
        let signs = signs.as_str();
        let has_a_slash = (!before.is_empty() && page.contains(&format!("{before}/")))
            || (!after.is_empty() && page.contains(&format!("/{after}")));
        let is_on_the_page = page.contains(&format!("{before}{signs}{after}"));
        if is_on_the_page || !(has_a_slash || separator == Some(signs.len())) {
            return signs.to_string();
        }
        separator = Some(signs.len());
        "/".to_string()
    };
    regex!(r"\\+").replace_all(path, with_a_slash).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_separators_of_a_path_that_the_page_slashes_are_changed() {
        let run = StepRun { ran_on_windows: true, ..StepRun::default() };
        for (printed, page, slashed) in [
            (r"in a\b.csv", "in a/b.csv", Some("in a/b.csv")),
            (r"['a\\b\\c']", "['a/<int>/<int>']", Some("['a/b/c']")),
            (r".\a\ and \b", "./a/ and /b", Some("./a/ and /b")),
            (r"'a\\b\nc'", "'a/b'", Some(r"'a/b\nc'")),
            (r"'x\ny' 1/2", "'x y' 1/2", None),
            (r"a\b or a/b", r"a\b or a/b", None),
        ] {
            assert_eq!(
                with_the_pages_slashes(printed, page, &run).as_deref(),
                slashed,
                "{printed}"
            );
        }
        assert_eq!(with_the_pages_slashes(r"a\b", "a/b", &StepRun::default()), None);
    }
}
