//! What a course changes about its pages as they are read. The files stay as they are.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use regex::Regex;

use super::part::{Kind, Part};
use super::words::Announcers;
use crate::expect::Placeholders;
use crate::page::markup::format::Tab;
use crate::page::promise::kernel::Kernel;
use crate::page::promise::language::Language;
use crate::text::has_word;

#[derive(Clone, Debug, Default)]
pub struct Adaptation {
    pub replacements: Replacements,
    /// The labels of the tabs that run.
    pub tabs: Vec<String>,
    /// Typed-out ids and times are those of the author's run, on every page.
    pub has_example_values: bool,
    pub placeholders: Placeholders,
    pub announcers: Announcers,
    /// The name of a kernel, by the tag of the fences that it runs, in lower case.
    pub kernels: BTreeMap<String, String>,
}

impl Adaptation {
    /// The tab of a group that runs. `None` if the course chooses none, in which case all of them run.
    pub fn chosen<'a>(&self, group: &'a [Tab]) -> Option<&'a Tab> {
        group.iter().find(|tab| self.tabs.iter().any(|label| tab.is_called(label)))
    }

    /// The kernel that `[kernels]` names for a language, under any of its tags.
    pub fn kernel_of(&self, language: Language) -> Option<Kernel> {
        let name = language.tags().find_map(|tag| self.kernels.get(tag))?;
        Some(Kernel::named(name, &language.to_string()))
    }

    /// Sets the kernel that is to run a part, unless the part is Python. `own` is the kernel that the
    /// notebook itself names.
    pub fn choose_kernel(&self, node: &mut Part, own: Option<&Kernel>) {
        let named = |tag: &str| Some(Kernel::named(self.kernels.get(tag)?, tag));
        let kernel = match &node.kind {
            Kind::Cell => {
                let own = own.filter(|kernel| !kernel.is_ipython());
                own.map(|own| named(&own.language).unwrap_or_else(|| own.clone()))
            }
            Kind::Foreign(tag) => named(tag),
            Kind::Code(language) => self.kernel_of(*language).filter(|it| !it.is_ipython()),
            _ => None,
        };
        if kernel.is_some() && node.kind != Kind::Cell {
            node.kind = Kind::Code(Language::Other);
        }
        node.kernel = kernel;
    }

    /// The tabs that do not run, from the bottom of the page up. A tab whose label names output is left out
    /// of the list, because it shows the output of the chosen tab.
    pub fn passed_over(&self, groups: &[Vec<Tab>]) -> Vec<Tab> {
        let mut all: Vec<Tab> = Vec::new();
        for group in groups {
            let Some(chosen) = self.chosen(group) else { continue };
            let others = group.iter().filter(|tab| tab.lines != chosen.lines);
            all.extend(others.filter(|tab| !self.announcers.names_output(&tab.label)).cloned());
        }
        all.sort_by_key(|tab| std::cmp::Reverse(*tab.lines.start()));
        all
    }
}

/// The `[replace]` table: texts to find on a page, each with its replacement.
#[derive(Clone, Debug, Default)]
pub struct Replacements {
    /// Sorted longest first, so that the longer text wins where two match at the same position.
    pairs: Vec<(String, String)>,
    pattern: Option<Regex>,
}

impl Replacements {
    pub fn new(mut pairs: Vec<(String, String)>) -> Result<Self> {
        pairs.sort_by_key(|(written, _)| std::cmp::Reverse(written.len()));
        let texts: Vec<String> = pairs.iter().map(|(written, _)| regex::escape(written)).collect();
        let pattern = (!pairs.is_empty()).then(|| Regex::new(&texts.join("|"))).transpose()?;
        Ok(Self { pairs, pattern })
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    /// Replaces in one pass, so a replacement is never itself replaced.
    pub fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let Some(pattern) = &self.pattern else { return text.into() };
        pattern.replace_all(text, |found: &regex::Captures| {
            let pair = self.pairs.iter().find(|(written, _)| *written == found[0]);
            pair.map_or("", |(_, replacement)| replacement)
        })
    }

    /// Applies the replacements to a part's code or output, and adds each key that matched to `used`.
    pub fn apply_to(&self, node: &mut Part, used: &mut BTreeSet<String>) {
        let Some(pattern) = &self.pattern else { return };
        if node.kind.is_text() || node.kind == Kind::Comment {
            return;
        }
        let stored = node.stored.iter_mut().flat_map(|block| [&mut block.text, &mut block.stderr]);
        for text in stored.chain([&mut node.text]) {
            used.extend(pattern.find_iter(text).map(|found| found.as_str().into()));
            *text = self.apply(text).into_owned();
        }
    }

    /// Undoes the replacements in `new`, the output that is to replace the block `old` on the page. `used`
    /// are the keys that occur on the page.
    ///
    /// Output may contain a replacement such as `data/` by coincidence. So this fails unless each replacement
    /// occurs in `new` exactly as often as its key does in `old`.
    pub fn take_back(
        &self,
        old: &str,
        new: &mut [&mut String],
        used: &BTreeSet<String>,
    ) -> Result<()> {
        let pairs = self.pairs.iter().filter(|(_, replacement)| !replacement.is_empty());
        let reverse = Self::new(pairs.map(|(from, to)| (to.clone(), from.clone())).collect())?;
        let joined = |new: &[&mut String]| {
            String::from_iter(new.iter().flat_map(|line| [line.as_str(), "\n"]))
        };
        let printed = joined(new);
        new.iter_mut().for_each(|line| **line = reverse.apply(line).into_owned());
        let restored = joined(new);
        for (written, replacement) in &self.pairs {
            // Code may print a part of a replacement, such as the folder of a path.
            let has_moved = |word: &str| has_word(old, word) != has_word(&restored, word);
            let is_in_part = used.contains(written)
                && words(written)
                    .symmetric_difference(&words(replacement))
                    .any(|word| has_moved(word));
            ensure!(
                reverse.count_matches(replacement, &printed) == self.count_matches(written, old)
                    && !is_in_part,
                "its new output may be what [replace] puts for `{written}`, or comes from that"
            );
        }
        Ok(())
    }

    /// How often `written` would be replaced in `text`.
    fn count_matches(&self, written: &str, text: &str) -> usize {
        let all = self.pattern.iter().flat_map(|pattern| pattern.find_iter(text));
        all.filter(|found| found.as_str() == written).count()
    }
}

fn words(text: &str) -> BTreeSet<&str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}
