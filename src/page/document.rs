//! A page: its text, and what it promises.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};

use super::format::{self, is_recorded, markdown, plain};
use super::markup::format::{Change, Format, NotebookPlace, Printed, Registration, Tab};
use super::markup::nodes::Nodes;
use super::phrase::{Paragraph, Phrase};
use super::promise::contents::PageContents;
use super::promise::exercise::Exercise;
use super::promise::flaw::{PageFlaw, Parsed};
use super::promise::hidden::{HiddenClaim, HiddenFacts};
use super::promise::kernel::Kernel;
use super::promise::language::Language;
use super::promise::leftover::{Looks, NotRun, Omission, Unjudged};
use super::promise::span::Span;
use super::promise::step::{Block, Step};
use super::reading::adaptation::Adaptation;
use super::reading::assemble::{self, UnpairedPage};
use super::reading::part::Kind;
use super::reading::words::Announcers;
use super::reading::{sorting, titles, unmarked};
use super::source::encoding::{Charset, Encoding};
use super::source::front_matter::FrontMatter;
use super::source::includes::{IncludeFolders, Includes};
use super::source::limit::read_limited;
use super::source::lines::{IndexedLines, lines_with_ends};
use crate::text::dedent;

/// What a page's course says about reading its files.
#[derive(Clone, Copy, Default)]
pub struct Origin<'a> {
    /// The course's folder, from anywhere in which the page may include files. With `None`, the page may
    /// include only from its own folder.
    pub course: Option<&'a Path>,
    pub charset: Charset,
    /// In a sandbox, including a symlink that leads out of the course is an error for the whole page.
    /// Otherwise the include is only reported as `skipped`.
    pub is_sandboxed: bool,
    pub adaptation: Option<&'a Arc<Adaptation>>,
}

#[derive(Clone, Debug)]
pub struct Page {
    /// The path as reports show it.
    pub name: String,
    /// The decoded text, with the line endings that the file has.
    pub source: String,
    pub encoding: Encoding,
    pub front: FrontMatter,
    /// Lines that may be the title, the likeliest first.
    pub titles: Vec<String>,
    pub steps: Vec<Step>,
    pub unjudged: Vec<Unjudged>,
    pub not_run: Vec<NotRun>,
    /// The places where the reader is to write code, sorted by line.
    pub omissions: Vec<Omission>,
    pub facts: Vec<HiddenFacts>,
    pub claims: Vec<HiddenClaim>,
    pub exercises: Vec<Exercise>,
    /// The canonical paths of the files that the page includes.
    pub included: Vec<PathBuf>,
    /// The keys of `[replace]` that occur in the page's code or output.
    pub replaced: BTreeSet<String>,
    /// The page's groups of tabs.
    pub tabs: Vec<Vec<Tab>>,
    pub(super) format: Arc<dyn Format>,
    folders: IncludeFolders,
    adaptation: Arc<Adaptation>,
    pub(super) parts: Arc<Nodes<Kind>>,
    /// Made when the first phrase is looked for.
    paragraphs: Arc<OnceLock<Vec<Paragraph>>>,
}

impl Page {
    pub fn read(path: &Path, origin: Origin) -> Result<Self> {
        let name = path.display().to_string();
        let bytes = read_limited(path).with_context(|| format!("{name}: cannot read the page"))?;
        let folders = IncludeFolders::new(path, origin.course, origin.charset, origin.is_sandboxed);
        Self::decode(&name, bytes, folders, origin.adaptation.cloned().unwrap_or_default())
    }

    #[cfg_attr(not(test), allow(dead_code, reason = "the fuzz targets call it"))]
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        Self::decode(name, bytes.to_vec(), IncludeFolders::default(), Arc::default())
    }

    /// Parses text that comes from no file. Such a page cannot include other files.
    pub fn parse(name: &str, source: &str) -> Result<Self> {
        Self::parse_in(name, source.into(), IncludeFolders::default(), Arc::default())
    }

    /// This page as it would be read if its file were saved with `source` as the text.
    pub fn edited(&self, source: &str) -> Result<Self> {
        let mut page = Self::decode(
            &self.name,
            self.encoding.encode(source)?,
            self.folders.clone(),
            self.adaptation.clone(),
        )?;
        if self.steps.iter().all(|step| step.language != Language::Sql) {
            page.set_sql_aside();
        }
        Ok(page)
    }

    fn decode(
        name: &str,
        bytes: Vec<u8>,
        folders: IncludeFolders,
        adaptation: Arc<Adaptation>,
    ) -> Result<Self> {
        let (text, encoding) = if is_recorded(name) {
            // Jupyter always writes UTF-8, so the course's `encoding` key does not apply to a notebook.
            Encoding::decode(&bytes).map_err(|error| error.in_file(name))?
        } else {
            folders.charset.decode(&bytes).map_err(|error| error.in_page(name))?
        };
        drop(bytes);
        Ok(Self { encoding, ..Self::parse_in(name, text, folders, adaptation)? })
    }

    fn parse_in(
        name: &str,
        source: String,
        folders: IncludeFolders,
        adaptation: Arc<Adaptation>,
    ) -> Result<Self> {
        let includes = Includes::new(&folders);
        let parsed = Self::parse_lines(name, &source, &includes, &adaptation);
        let included = includes.finish()?;
        let page =
            parsed.map_err(|PageFlaw { line, cause }| anyhow::anyhow!("{name}:{line}: {cause}"))?;
        Ok(Self { source, included, folders, adaptation, ..page })
    }

    /// Parses the page, but leaves `source`, `encoding`, `included`, `folders` and `adaptation` at their
    /// defaults for the callers to fill in.
    fn parse_lines(
        name: &str,
        source: &str,
        includes: &Includes,
        adaptation: &Adaptation,
    ) -> Parsed<Self> {
        let mut lines = IndexedLines::new(source);
        let front = FrontMatter::take(&mut lines)?;
        let format = (format_of(name, &lines, &adaptation.announcers).open)(source)?;
        if let Some(text) = format.laid_out() {
            lines = IndexedLines::at_line_feeds(text);
        }
        let nodes = format::nodes(&*format, &lines, includes, &front)?;
        let (tabs, parts) = (
            format.tabs(&lines, &nodes),
            sorting::parts(&nodes, &*format, &adaptation.announcers).whole()?,
        );
        drop(nodes);
        let unpaired = UnpairedPage { format: &*format, lines: &lines, parts: &parts, tabs: &tabs };
        let PageContents {
            steps,
            unjudged,
            not_run,
            omissions,
            facts,
            claims,
            exercises,
            replaced,
        } = assemble::assemble(&unpaired, adaptation)?;
        let titles = match format.has_fences() {
            true => titles::of_headings(&parts),
            false => titles::of_plain_text(&parts),
        };
        Ok(Self {
            name: name.to_string(),
            source: String::new(),
            encoding: Encoding::default(),
            titles: front.title.iter().cloned().chain(titles).collect(),
            front,
            steps,
            unjudged,
            not_run,
            omissions,
            facts,
            claims,
            exercises,
            included: Vec::new(),
            replaced,
            tabs,
            format,
            folders: IncludeFolders::default(),
            adaptation: Arc::default(),
            parts: Arc::new(parts),
            paragraphs: Arc::default(),
        })
    }

    /// Whether the page makes any promise.
    pub fn is_lesson(&self) -> bool {
        // Any text file may have a line that looks like code. So in plain text, a step counts only if it has
        // a block, a file name or a value in a comment.
        let is_code = |step: &Step| {
            !self.is_plain()
                || step.block.is_some()
                || step.file.is_some()
                || !step.values.is_empty()
        };
        self.steps.iter().any(is_code)
            || !self.unjudged.is_empty()
            || !self.facts.is_empty()
            || !self.claims.is_empty()
    }

    pub fn is_plain(&self) -> bool {
        !self.format.has_fences()
    }

    /// The page's text with new lines for some of its blocks.
    pub fn with_blocks(&self, changes: &[Change]) -> String {
        self.format.edit(&self.source, changes)
    }

    /// A step's output as this page's format stores it (a notebook's JSON outputs), in the form that
    /// [`Page::with_blocks`] takes.
    pub fn recording_of(&self, printed: &Printed) -> Vec<crate::expect::NewLine> {
        self.format.recording_of(printed)
    }

    pub fn lines(&self) -> Vec<&str> {
        match self.format.laid_out() {
            Some(text) => text.split_terminator('\n').collect(),
            None => lines_with_ends(&self.source).map(|(line, _)| line).collect(),
        }
    }

    /// See [`is_recorded`].
    pub fn is_recorded(&self) -> bool {
        is_recorded(&self.name)
    }

    /// Whether any step runs on the IPython kernel, and so may use IPython's magics.
    pub fn has_ipython(&self) -> bool {
        self.steps.iter().any(|step| step.kernel.as_ref().is_some_and(Kernel::is_ipython))
    }

    /// Where one of [`Page::lines`] is in a notebook's file.
    pub fn place(&self, line: usize) -> Option<NotebookPlace> {
        self.format.place(line)
    }

    /// The line of the saved file that holds `line`. The two differ only in a notebook.
    pub(crate) fn line_in_file(&self, line: usize) -> usize {
        self.place(line).map_or(line, |place| place.line)
    }

    /// Moves the SQL steps and their blocks to `unjudged`. This is for a course that names no SQL engine.
    pub fn set_sql_aside(&mut self) {
        const REASON: &str = "SQL is run once course.toml names an engine under [sql]; mark it `ignore` if it is only an illustration";
        for step in self.steps.extract_if(.., |step| step.language == Language::Sql) {
            let code = Block {
                text: step.code,
                span: Span { line: step.line, ..Span::default() },
                ..Block::default()
            };
            self.unjudged.push(Unjudged::new(Looks::LikeCode, &code, REASON));
            self.unjudged
                .extend(step.block.map(|block| Unjudged::new(Looks::LikeOutput, &block, REASON)));
        }
        self.unjudged.sort_by_key(|item| item.line);
    }

    /// The text of each settings file (YAML, TOML and the like) that the page shows in a fence.
    pub fn settings_shown(&self) -> impl Iterator<Item = String> {
        let settings =
            self.parts.kinds_and_texts().filter(|(kind, ..)| matches!(kind, Kind::Settings(_)));
        settings.map(|(.., text)| dedent(text))
    }

    /// The parts that a reader takes for prose.
    fn paragraphs(&self) -> &[Paragraph] {
        let is_prose = |kind: &Kind| kind.is_text() || matches!(kind, Kind::Table | Kind::Indented);
        self.paragraphs.get_or_init(|| {
            let prose = self.parts.kinds_and_texts().filter(|(kind, ..)| is_prose(kind));
            prose.map(|(_, line, text)| Paragraph::new(line, text)).collect()
        })
    }

    /// The line where the prose has the phrase `anchor`. A `...` in the anchor matches any words within one
    /// paragraph.
    pub fn find_phrase(&self, anchor: &str) -> Option<usize> {
        let phrase = Phrase::new(anchor);
        self.paragraphs().iter().find_map(|paragraph| paragraph.find(&phrase))
    }

    /// How closely the most similar paragraph matches `anchor`: the number of the anchor's adjacent word
    /// pairs that the paragraph has, as a percentage of the anchor's words.
    pub fn likeness(&self, anchor: &str) -> usize {
        let words: Vec<&str> = anchor.split_whitespace().filter(|word| *word != "...").collect();
        let pairs = Vec::from_iter(words.windows(2).map(|pair| Phrase::new(&pair.join(" "))));
        let shared =
            |paragraph: &Paragraph| pairs.iter().filter_map(|it| paragraph.find(it)).count();
        let most = self.paragraphs().iter().map(shared).max().unwrap_or(0);
        100 * most / words.len().max(1)
    }
}

fn format_of(name: &str, lines: &IndexedLines, announcers: &Announcers) -> &'static Registration {
    let extension = name.rsplit('.').next().unwrap_or_default().to_lowercase();
    let is_markdown_name = crate::text::is_among(&extension, markdown::FORMAT.extensions);
    match format::with_extension(&extension) {
        Some(format) if !format.is_loosely_named => format,
        _ if unmarked::is_plain(is_markdown_name, lines, announcers) => &plain::FORMAT,
        _ => &markdown::FORMAT,
    }
}
