//! Code, and the output that a page promises for it.

use super::flaw::{Parsed, flaw};
use super::kernel::Kernel;
use super::language::Language;
use super::marks::Marks;
use super::span::Span;
use crate::expect::ShownException;
use crate::syntax::names::Names;

/// Why some text is read as code or as output, for `list --blocks`.
pub type Why = &'static str;

/// Code that runs as one unit.
#[derive(Clone, Debug)]
pub struct Step {
    pub language: Language,
    pub code: String,
    pub why: Why,
    pub line: usize,
    /// The file that a student saves this code as.
    pub file: Option<String>,
    /// Typed at a `>>>` or `$` prompt.
    pub prompted: bool,
    /// The line of the fence that it shares with other prompts, each with its own block.
    pub session: Option<usize>,
    /// What runs it, in place of the interpreter of its language.
    pub kernel: Option<Kernel>,
    /// The ids and times in its block are those of the author's run.
    pub has_example_values: bool,
    /// It is the Python of a claim, or of an exercise's test.
    pub is_claim: bool,
    /// It is a hidden test, whose code no file and no message may have.
    pub is_secret: bool,
    /// The file of the exercise that it is the solution of.
    pub exercise: Option<String>,
    /// It stands in the sentence above its block, which so is its own output and no earlier step's.
    pub is_inline: bool,
    /// Set-up that readers do not see.
    pub hidden: bool,
    pub marks: Marks,
    pub block: Option<Block>,
    pub values: Vec<CommentValue>,
    /// For a student's code: what the page's code asked, each with the answer to type, in their order.
    pub answers: Vec<(String, String)>,
    /// What its code copies from a block, each after the place of the last step above to show it.
    pub copies: Vec<(usize, Copied)>,
    /// The code comes from another file, which the page names at `line`.
    pub is_included: bool,
    /// How far its fence is indented.
    pub margin: usize,
}

/// The output that a page promises.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub text: String,
    pub span: Span,
    pub why: Why,
    /// A prompt with nothing under it, which promises silence.
    pub implied: bool,
    /// Only its place under the code says that it is output, and no markup or announcement does.
    pub is_guessed: bool,
    /// That guess is weak, since prose which does not speak of output parts it from the code.
    pub is_weakly_guessed: bool,
    /// Its tag, or the words above it, call it output.
    pub is_announced: bool,
    /// A table of the page's own markup, which only a printed table can be held against.
    pub is_markup: bool,
    pub maybe_more: Option<MaybeMore>,
    /// What makes each of its lines a comment on the page. It is in the margin, not in the text.
    pub comment_sign: &'static str,
    /// A program wrote it down as the step ran, so it has no wildcards, remarks or lines of stderr.
    pub is_recorded: bool,
    /// That program also recorded an image or the like, which has a check of its own.
    pub has_drawings: bool,
    /// What that program recorded of stderr.
    pub stderr: String,
}

/// Text under a block, after a blank line. It is the end of the block if the step prints it.
#[derive(Clone, Debug)]
pub struct MaybeMore {
    pub line: usize,
    pub text: String,
    /// If it is not printed, it is prose. Otherwise it is a heading or false, and nothing tells which.
    pub reads_as_prose: bool,
}

/// What a comment says that a statement prints or comes to.
#[derive(Clone, Debug)]
pub struct CommentValue {
    /// Tells it from the page's others.
    pub id: usize,
    pub line: usize,
    pub last_line: usize,
    pub text: String,
    /// The row and the byte column in the step's code where the statement starts. `None` stands
    /// for the whole step.
    pub statement: Option<(usize, usize)>,
    /// The fixed words that the statement prints first, which the comment may leave out.
    pub label: String,
    /// It is on lines of its own, and so may also show what the statements above printed.
    pub is_below: bool,
    pub says: Says,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Says {
    Value,
    /// A word or two, which may as well be a remark: `# Ann`.
    Perhaps,
    /// An exception, and after a colon its message.
    Raises,
    /// Any exception. It may be a type checker's error, or a remark.
    Errs,
}

impl Step {
    pub fn new(language: Language, code: String, line: usize) -> Self {
        let (file, prompted, session, hidden, marks, block, values, is_included, margin) =
            Default::default();
        Self {
            language,
            code,
            why: "",
            line,
            file,
            prompted,
            session,
            kernel: None,
            has_example_values: false,
            is_claim: false,
            is_secret: false,
            exercise: None,
            is_inline: false,
            hidden,
            marks,
            block,
            values,
            answers: Vec::new(),
            copies: Vec::new(),
            is_included,
            margin,
        }
    }

    /// A step that is saved under `name`, if it is Python and has one.
    pub fn named(
        language: Language,
        code: String,
        line: usize,
        name: Option<&str>,
    ) -> Parsed<Self> {
        match name {
            Some(name) if language == Language::Python => {
                if !crate::files::stays_inside(name) {
                    return flaw(
                        line,
                        format!("the file name `{name}` leads out of the lesson's folder"),
                    );
                }
                Ok(Self { file: Some(name.into()), ..Self::new(language, code, line) })
            }
            _ => Ok(Self::new(language, code, line)),
        }
    }

    /// The page's line for a row of the code, which counts from 0.
    pub fn line_of(&self, row: usize) -> usize {
        if self.is_included { self.line } else { self.line + row }
    }

    pub fn last_line(&self) -> usize {
        self.line_of(self.code.lines().count().saturating_sub(1))
    }

    /// The exception that the block shows, if it shows one.
    pub fn shown_exception(&self) -> Option<ShownException> {
        ShownException::parse(&self.block.as_ref()?.text)
    }

    /// Whether the page allows for an exception or an error status.
    pub fn may_fail(&self) -> bool {
        self.marks.fails || self.marks.may_fail || self.shown_exception().is_some()
    }

    /// Its language, where a kernel runs one that is known, such as bash.
    pub fn written_in(&self) -> Language {
        let of_kernel = self.kernel.as_ref().and_then(|kernel| Language::tagged(&kernel.language));
        of_kernel.unwrap_or(self.language)
    }

    /// The variables of its code. Only Python has any.
    pub(crate) fn names(&self) -> Names<'_> {
        if self.language == Language::Python { Names::of(&self.code) } else { Names::default() }
    }

    pub fn has_recorded_block(&self) -> bool {
        self.block.as_ref().is_some_and(|block| block.is_recorded)
    }

    /// The block, unless it is only implied.
    pub fn written_block(&self) -> Option<&Block> {
        self.block.as_ref().filter(|block| !block.implied)
    }

    /// The line at which the step is reported: its block's, or else its own.
    pub(crate) fn reported_line(&self) -> usize {
        self.written_block().map_or(self.line, |block| block.span.line)
    }
}

impl CommentValue {
    /// The promise, in the prose at `line`, that some statement of the step raises `exception`.
    pub fn raised_by_the_step(line: usize, exception: &str) -> Self {
        Self {
            id: 0,
            line,
            last_line: line,
            text: exception.into(),
            statement: None,
            label: String::new(),
            is_below: true,
            says: Says::Raises,
        }
    }
}

impl Block {
    /// The page's line for a row of the text, which counts from 0.
    pub fn line_of(&self, row: usize) -> usize {
        if self.span.is_included { self.span.line } else { self.span.line + row }
    }

    pub fn last_line(&self) -> usize {
        self.line_of(self.text.lines().count().saturating_sub(1))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Copied {
    /// An id or a time of the author's run.
    Typed(String),
    /// The label of a placeholder.
    Label(String),
}

impl Copied {
    pub fn may_be_in(&self, block: &str) -> bool {
        match self {
            Self::Typed(value) => value.split(' ').all(|part| block.contains(part)),
            Self::Label(label) => block.contains(&format!(":{label}")),
        }
    }
}
