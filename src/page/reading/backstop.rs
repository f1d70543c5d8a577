//! The last defence against a missed promise: a plain scan for anything that looks like code or output.
//!
//! The scan knows no site generator. Whatever it finds on a line that nothing on the page's lists accounts
//! for is reported as not judged, so a bug in the parser cannot become a pass.

use std::ops::RangeInclusive;

use super::pairing::NO_FENCE;
use super::words::Announcers;
use crate::page::markup::format::{Format, Opener};
use crate::page::promise::leftover::{Looks, Unjudged};
use crate::page::source::lines::IndexedLines;
use crate::text::regex;

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Opener(Opener),
    Prompt,
    Announcement,
}

#[derive(Clone, Copy)]
pub struct Backstop<'a> {
    pub format: &'a dyn Format,
    pub announcers: &'a Announcers,
}

impl Backstop<'_> {
    pub fn sees_any(self, text: &str) -> bool {
        text.lines().any(|line| self.sign(line).is_some())
    }

    fn sign(self, line: &str) -> Option<Sign> {
        if let Some(opener) = self.format.opener(line) {
            Some(Sign::Opener(opener))
        } else if line.trim_start().starts_with(">>> ")
            || (line.starts_with("$ ") && regex!(r"^\$ [a-z.][^$]*$").is_match(line))
        {
            Some(Sign::Prompt)
        } else if self.announcers.is_announcement(line) {
            Some(Sign::Announcement)
        } else {
            None
        }
    }

    /// Reports the signs of code or output outside `accounted`, the lines of all promises and illustrations.
    pub fn unaccounted(
        self,
        lines: &IndexedLines,
        accounted: &[RangeInclusive<usize>],
    ) -> Vec<Unjudged> {
        let mut is_accounted = vec![false; lines.count() + 1];
        for range in accounted {
            is_accounted[*range.start().min(&lines.count())..=*range.end().min(&lines.count())]
                .fill(true);
        }
        let mut found: Vec<Unjudged> = Vec::new();
        let mut open = None;
        for (line, text) in (1..).zip(lines.iter()) {
            let sign = if is_accounted[line] { None } else { self.sign(text) };
            // A fence with its contents is reported as one item, and so is a run of prompts.
            if let (Some(open_sign), Some(last)) = (open, found.last_mut()) {
                let is_over =
                    is_accounted[line] || (open_sign == Sign::Prompt && text.trim().is_empty());
                if !is_over {
                    last.last_line = line;
                }
                if is_over || sign == Some(Sign::Opener(Opener::Fence)) {
                    open = None;
                }
                continue;
            }
            let (looks, reason) = match sign {
                None => continue,
                Some(Sign::Opener(Opener::Fence)) => {
                    (Looks::LikeOutput, "this fence could not be read; give it lines of its own")
                }
                Some(Sign::Opener(Opener::Element)) => {
                    (Looks::LikeOutput, "this element could not be read; give it lines of its own")
                }
                Some(Sign::Prompt) => (
                    Looks::LikeCode,
                    "these prompts are in no fence; put them in one to have them run",
                ),
                Some(Sign::Announcement) => (Looks::LikeOutput, NO_FENCE),
            };
            found.push(Unjudged {
                looks,
                line,
                last_line: line,
                text: text.trim().into(),
                reason: reason.into(),
            });
            open = sign.filter(|sign| matches!(sign, Sign::Prompt | Sign::Opener(Opener::Fence)));
        }
        found
    }
}
