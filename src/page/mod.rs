//! Reads a lesson page, Markdown or plain text, into steps: code, and the output it promises.

mod directive;

mod encoding;
mod format;
mod front_matter;
mod import;
mod installs;
mod lead_in;

mod pairing;

mod prompts;
mod prose;
mod recognize;
mod steps;

#[cfg(test)]
mod tests;

use std::fmt;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

pub use directive::{HiddenClaim, HiddenFacts, Marks};
pub use encoding::Encoding;
pub use format::{Change, fenced};
use format::{Format, NodeKind, Span};
pub use front_matter::FrontMatter;

use crate::expect::ShownException;

/// The largest page that is read.
pub const MOST_BYTES: u64 = 10 << 20;

#[derive(Clone, Debug)]
pub struct Page {
    /// The path as reports show it.
    pub name: String,
    /// The decoded text, with its own line ends.
    pub source: String,
    pub encoding: Encoding,
    format: &'static dyn Format,
    pub front: FrontMatter,
    /// Lines that may be the title, the likeliest first.
    pub titles: Vec<String>,
    pub steps: Vec<Step>,
    /// Expected blocks that no step produces, each with the reason.
    pub unpaired: Vec<(Block, String)>,
    pub not_run: Vec<NotRun>,
    pub facts: Vec<HiddenFacts>,
    pub claims: Vec<HiddenClaim>,
    /// Each paragraph's first line and text.
    paragraphs: Vec<(usize, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Python,
    Shell,
}

/// Code that runs as one unit.
#[derive(Clone, Debug)]
pub struct Step {
    pub language: Language,
    /// Line `n` of the code is line `line + n` of the page.
    pub code: String,
    pub line: usize,
    /// The file that a student saves this code as.
    pub file: Option<String>,
    /// Typed at a `>>>` or `$` prompt.
    pub prompted: bool,
    /// Set-up that readers do not see.
    pub hidden: bool,
    pub marks: Marks,
    pub block: Option<Block>,
}

/// The output that a page promises.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub text: String,
    pub span: Span,
    /// A prompt with nothing under it, which promises silence.
    pub implied: bool,
}

/// Something on a page that looks like code and is left alone.
#[derive(Clone, Debug, PartialEq)]
pub struct NotRun {
    pub line: usize,
    pub reason: String,
}

/// A mistake at one line of a page.
#[derive(Debug)]
struct Flaw {
    line: usize,
    cause: String,
}

type Parsed<T> = std::result::Result<T, Flaw>;

fn flaw<T>(line: usize, cause: impl Into<String>) -> Parsed<T> {
    Err(Flaw { line, cause: cause.into() })
}

impl Page {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let bytes = read_limited(path).with_context(|| format!("{name}: cannot read the page"))?;
        Self::from_bytes(&name, &bytes)
    }

    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        let (text, encoding) = Encoding::decode(bytes).with_context(|| name.to_string())?;
        Ok(Self { encoding, ..Self::parse(name, &text)? })
    }

    pub fn parse(name: &str, source: &str) -> Result<Self> {
        Self::parse_lines(name, source)
            .map_err(|Flaw { line, cause }| anyhow::anyhow!("{name}:{line}: {cause}"))
    }

    fn parse_lines(name: &str, source: &str) -> Parsed<Self> {
        let mut lines: Vec<&str> = format::lines_with_ends(source).map(|(line, _)| line).collect();
        let front = FrontMatter::take(&mut lines)?;
        let format = format::of(name, &lines);
        let nodes = format.nodes(&lines)?;
        let titles = format.titles(&nodes);
        let paragraphs = (nodes.iter())
            .filter(|node| {
                matches!(
                    node.kind,
                    NodeKind::Prose | NodeKind::Heading(_) | NodeKind::LeadIn { .. }
                )
            })
            .map(|node| (node.span.line, node.text.clone()))
            .collect();
        let mut page = Self {
            name: name.to_string(),
            source: source.to_string(),
            encoding: Encoding::default(),
            format,
            titles: front.title.iter().cloned().chain(titles).collect(),
            front,
            steps: Vec::new(),
            unpaired: Vec::new(),
            not_run: Vec::new(),
            facts: Vec::new(),
            claims: Vec::new(),
            paragraphs,
        };
        steps::assemble(&mut page, nodes)?;
        Ok(page)
    }

    /// Whether there is anything to run or to judge.
    pub fn is_lesson(&self) -> bool {
        // Any text file may hold a line that reads like code, so plain text has to show more.
        let is_code = |step: &Step| !self.is_plain() || step.block.is_some() || step.file.is_some();
        self.steps.iter().any(is_code) || !self.facts.is_empty() || !self.claims.is_empty()
    }

    pub fn is_plain(&self) -> bool {
        !self.format.has_fences()
    }

    /// The page's text with new lines for some of its blocks.
    pub fn with_blocks(&self, changes: &[Change]) -> String {
        self.format.edit(&self.source, changes)
    }

    pub fn lines(&self) -> Vec<&str> {
        format::lines_with_ends(&self.source).map(|(line, _)| line).collect()
    }

    /// The line where the prose says `anchor`. `...` in it stands for any words of one paragraph.
    pub fn find_phrase(&self, anchor: &str) -> Option<usize> {
        self.paragraphs.iter().find_map(|(line, text)| Some(line + prose::find(text, anchor)?))
    }
}

impl Step {
    pub fn new(language: Language, code: String, line: usize) -> Self {
        Self {
            language,
            code,
            line,
            file: None,
            prompted: false,
            hidden: false,
            marks: Marks::default(),
            block: None,
        }
    }

    pub fn last_line(&self) -> usize {
        self.line + self.code.lines().count().saturating_sub(1)
    }

    /// The exception that the block shows, if it shows one.
    pub fn shown_exception(&self) -> Option<ShownException> {
        ShownException::parse(&self.block.as_ref()?.text)
    }

    /// Whether the page allows for an exception or an error status.
    pub fn may_fail(&self) -> bool {
        self.marks.fails || self.shown_exception().is_some()
    }

    /// The block, unless it is only implied.
    pub fn written_block(&self) -> Option<&Block> {
        self.block.as_ref().filter(|block| !block.implied)
    }
}

impl Block {
    pub fn last_line(&self) -> usize {
        self.span.line + self.text.lines().count().saturating_sub(1)
    }
}

impl fmt::Display for Language {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(if *self == Self::Python { "python" } else { "shell" })
    }
}

fn read_limited(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MOST_BYTES,
        "it is larger than the limit of 10 MiB; split it into lessons"
    );
    Ok(bytes)
}
