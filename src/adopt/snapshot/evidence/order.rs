//! The outputs whose order is left to a file system, a hash table or a random id.

use crate::expect::Query;
use crate::expect::varying::{Shape, find};
use crate::page::Step;
use crate::text::regex;

/// `text` is what `step` printed.
pub fn has_no_order(text: &str, step: &Step) -> bool {
    let has = |pattern: &regex::Regex| pattern.is_match(&step.code);
    let has_several = |shape| find(text, &[]).iter().filter(|it| it.shape == shape).count() > 1;
    let sorts = has(regex!(r"(?i)sort|order\s+by"));
    let lists =
        has(regex!(r"(?m)listdir|iterdir|scandir|\bwalk\(|glob\(|(?:^|[!;|&] ?)(?:find|du)\s"));
    let groups =
        has(regex!(r"(?i:group\s+by|select\s+distinct)|\.group_by\(|\.groupBy\(|\.distinct\("));
    let sorts_names = regex!(concat!(
        r"(?m)(?:^|[!;|&'\x22] ?)(?:ls|tree)\b|\bset\(",
        r"|(?i:(?:sort|order\s+by).*(?:path|file|name))"
    ));
    let sorts_ids =
        regex!(r"sorted\([^=\n]*\)|\bset\(|(?i:(?:sort\w*\(|order\s+by\s)\W*snapshot_id)");
    step.marks.any_order
        || step.marks.query == Some(Query::Unordered)
        || (!sorts && (lists || groups))
        || ((lists || has(sorts_names)) && has_several(Shape::Uuid))
        || (has(sorts_ids) && has_several(Shape::Id))
}
