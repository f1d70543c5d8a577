//! The sizes in a line that vary by a few bytes, so that two runs often give the same one.

use super::{Made, RunEvidence, label_before};
use crate::expect::varying::ValueType;
use crate::page::Step;
use crate::text::regex;

/// Whether a table's file counts include delete files. Those hold the paths of data files, so their
/// size varies.
pub fn tells_of_deletes(files: &str) -> bool {
    files.contains(&crate::warehouse::FileKind::Deletes.to_string())
}

impl RunEvidence<'_> {
    pub(super) fn sizes(&self, line: &str, step: &Step) -> Vec<Made> {
        let measures = regex!(r"(?m)getsize|st_size|(?:^|[!;|&'\x22] ?)(?:ls|stat|wc|tree)\b")
            .is_match(&step.code);
        let is_about_data = line.contains(".parquet");
        let varies = |number: &regex::Captures| {
            let (range, has_unit) = (number.get_match().range(), number.get(2).is_some());
            let (before, after) = (&line[..range.start], &line[range.end..]);
            if before.ends_with(['-', '/']) || after.starts_with('-') {
                return false;
            }
            // A size with a unit is rounded, so it cannot be compared with the exact sizes of files.
            let is_of_metadata = match has_unit {
                true => measures && !is_about_data && !self.varying_sizes.is_empty(),
                false => number[1]
                    .replace(',', "")
                    .parse()
                    .is_ok_and(|it| self.varying_sizes.contains(&it)),
            };
            let is_a_size = has_unit
                || regex!(r"(?i)(?:size|bytes)\w*\W*$").is_match(label_before(line, range.start))
                || after.starts_with(" bytes")
                || (measures && is_about_data);
            is_of_metadata || (self.has_varying_files && is_a_size)
        };
        let number = regex!(r"\b([0-9]+(?:,[0-9]{3}\b)*(?:\.[0-9]+)?)( ?[kKMG]i?B|[KMG])?\b");
        let sizes = number.captures_iter(line).filter(varies);
        sizes.map(|size| (size.get_match().range(), ValueType::Size)).collect()
    }
}
