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
    /// The code is typed at a prompt such as `>>>` or `$`.
    pub prompted: bool,
    /// The first line of the fence, if the step is one of a fence's commands that each have their own block.
    pub session: Option<usize>,
    /// The Jupyter kernel that runs the step, in place of its language's interpreter.
    pub kernel: Option<Kernel>,
    /// The ids and times in the block are examples from the author's run, and may differ in another run.
    pub has_example_values: bool,
    /// The step is the Python of a claim, or of an exercise's test.
    pub is_claim: bool,
    /// The step is a hidden test, whose code must not be written to a file or quoted in a message.
    pub is_secret: bool,
    /// The exercise's file name, if the step is the solution of an exercise.
    pub exercise: Option<String>,
    /// The code is inline in the sentence above its block. So the block shows only this step's output, and
    /// none from earlier steps.
    pub is_inline: bool,
    /// The step is set-up code that readers do not see.
    pub hidden: bool,
    pub marks: Marks,
    pub block: Option<Block>,
    pub values: Vec<CommentValue>,
    /// For a student's code: the input prompts that the page's own code showed, in order, each with the
    /// answer to type.
    pub answers: Vec<(String, String)>,
    /// The values that the code copies from earlier blocks. Each is paired with the index of the last earlier
    /// step whose block shows it.
    pub copies: Vec<(usize, Copied)>,
    /// The code comes from another file, which the page names at `line`.
    pub is_included: bool,
    /// The width of the margin of the step's fence, in bytes.
    pub margin: usize,
}

/// The output that a page promises.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub text: String,
    pub span: Span,
    pub why: Why,
    /// The page shows no output here, which promises that the step prints nothing: a prompt with nothing
    /// under it, or a notebook cell that ran and stored no output.
    pub implied: bool,
    /// The text is taken for output only because it follows the code. No markup or announcement says so.
    pub is_guessed: bool,
    /// The block `is_guessed`, and prose that does not mention output separates it from the code.
    pub is_weakly_guessed: bool,
    /// The fence's tag, or the words above it, say that the text is output.
    pub is_announced: bool,
    /// The block is a table in the page's own markup, so it can be compared only with a printed table.
    pub is_markup: bool,
    pub maybe_more: Option<MaybeMore>,
    /// The comment prefix, such as `#> `, that each line has on the page. It is part of the margin, and has
    /// been removed from `text`.
    pub comment_sign: &'static str,
    /// A program such as Jupyter recorded the block, so `text` has no wildcards, remarks or lines of stderr.
    pub is_recorded: bool,
    /// The recording also has an image or other rich output, which gets a check of its own.
    pub has_drawings: bool,
    /// The stderr of the recording.
    pub stderr: String,
}

/// Text that follows a block after a blank line. It counts as the end of the block if the step prints it.
#[derive(Clone, Debug)]
pub struct MaybeMore {
    pub line: usize,
    pub text: String,
    /// Whether the text is taken for prose if the step does not print it. With `false`, unprinted text may be
    /// either a heading or false output, and there is no way to tell which.
    pub reads_as_prose: bool,
}

/// A comment's promise about what a statement prints, evaluates to or raises.
#[derive(Clone, Debug)]
pub struct CommentValue {
    /// Identifies the value among those of its page.
    pub id: usize,
    pub line: usize,
    pub last_line: usize,
    pub text: String,
    /// The row and the byte column in the step's code where the statement starts. `None` stands
    /// for the whole step.
    pub statement: Option<(usize, usize)>,
    /// The literal text that the statement prints first, which the comment may leave out.
    pub label: String,
    /// The comment is on lines of its own, and so may also show what earlier statements printed.
    pub is_below: bool,
    pub says: Says,
}

/// The kind of promise that a comment makes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Says {
    Value,
    /// Text that may be a value, but may as well be a remark: `# Ann`.
    Perhaps,
    /// The name of an exception, optionally followed by a colon and its message.
    Raises,
    /// An error of no named type. The comment may also mean a type checker's error, or be a remark.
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

    /// A step that is saved as the file `name`. The name is ignored unless the code is Python.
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

    /// The language of the code. If the step's kernel runs a known language, such as bash, this is that
    /// language and not [`Language::Other`].
    pub fn written_in(&self) -> Language {
        let of_kernel = self.kernel.as_ref().and_then(|kernel| Language::tagged(&kernel.language));
        of_kernel.unwrap_or(self.language)
    }

    /// The variables that the code binds and reads. Empty unless the code is Python.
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

    /// The line at which the step is reported: the first line of its written block, or else of its code.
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

/// A value in a step's code that a reader would copy from an earlier block.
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
