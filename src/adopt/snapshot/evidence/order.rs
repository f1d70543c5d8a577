//! Finds outputs whose order depends on a file system, a query's plan or a random id.

use super::Route;
use crate::expect::Query;
use crate::expect::varying::{Shape, find};
use crate::page::Step;
use crate::text::{has_word, regex};

impl Route<'_> {
    /// Whether the order of `text` may vary. `text` is the output of the lesson's step at index `place`.
    pub fn leaves_unordered(&self, text: &str, place: usize) -> bool {
        let steps = &self.entry.page.steps[..=place];
        let (step, code) = (&steps[place], &steps[place].code);
        let has_several = |shape| find(text, &[]).iter().filter(|it| it.shape == shape).count() > 1;
        let sorts_names = regex!(concat!(
            r"(?m)(?:^|[!;|&'\x22] ?)(?:ls|tree)\b|\bset\(",
            r"|(?i:(?:sort|order\s+by).*(?:path|file|name))"
        ));
        let sorts_ids =
            regex!(r"sorted\([^=\n]*\)|\bset\(|(?i:(?:sort\w*\(|order\s+by\s)\W*snapshot_id)");
        step.marks.any_order
            || step.marks.query == Some(Query::Unordered)
            || uses_a_listing(steps)
            || ((listing().is_match(code) || sorts_names.is_match(code))
                && has_several(Shape::Uuid))
            || (sorts_ids.is_match(code) && has_several(Shape::Id))
    }
}

fn listing() -> &'static regex::Regex {
    regex!(r"(?m)listdir|iterdir|scandir|\bwalk\(|glob\(|(?:^|[!;|&] ?)(?:find|du)\s")
}

/// Whether the last of `steps` lists a folder without sorting, or uses a variable that holds such a listing.
fn uses_a_listing(steps: &[Step]) -> bool {
    let Some(last) = steps.last() else { return false };
    let lines = || steps.iter().flat_map(|step| step.code.lines());
    let is_unsorted = |line: &&str| {
        listing().is_match(line) && !regex!(r"sort|\b(?:len|sum)\(|\| *wc\b").is_match(line)
    };
    lines().filter(is_unsorted).any(|line| match regex!(r"^\s*(\w+) *=[^=]").captures(line) {
        Some(name) => {
            let sorts_it = |line: &str| line.contains("sort") && has_word(line, &name[1]);
            has_word(&last.code, &name[1]) && !lines().any(sorts_it)
        }
        None => last.code.contains(line),
    })
}
