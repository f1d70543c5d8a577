//! Decides what a fence is for, from its kind, its text and what stands before it.
//!
//! Where these do not tell, it is not judged: only what is surely an illustration is let off.

use super::part::{Kind, LeadIn, Part};
use super::words::{Announcers, sentences};
use super::{commented, installs, recognize, results, session};
use crate::page::promise::language::Language;
use crate::page::promise::leftover::Looks;
use crate::page::promise::step::Step;
use crate::text::regex;

pub const NO_CODE: &str =
    "no Python or shell code comes right before this block; mark it `ignore` if it is not output";
const TOO_FAR: &str =
    "text or a heading parts it from the code; put \"Output:\" above it to have it compared";

pub enum Role {
    Code(Language),
    Cell,
    Session,
    Block,
    Prose,
    Unjudged(Looks, String),
    Illustration(String),
}

/// What parts a node from the last code or block.
#[derive(Clone, Copy, PartialEq)]
pub enum Gap {
    Nothing,
    LeadIn(LeadIn),
    Prose,
    /// A heading, or prose after a block: what follows is about something else.
    Break,
}

pub struct Context<'a> {
    pub announcers: &'a Announcers,
    /// The last step, unless it has its block already.
    pub step: Option<&'a Step>,
    pub gap: Gap,
    /// The paragraph right before the node.
    pub prose: &'a str,
    /// A lead-in or a block comes right after the node.
    pub is_before_output: bool,
}

pub fn of(node: &Part, context: &Context) -> Role {
    let text = node.text.as_str();
    match (&node.kind, context.gap) {
        (Kind::Session, _) if context.step.is_some_and(|step| prints_prompt(step, text)) => {
            Role::Block
        }
        (Kind::Session, _) => session_role(text),
        (Kind::Unreadable(reason), _) => Role::Unjudged(Looks::LikeCode, reason.clone()),
        (Kind::Illustration(reason), _) => Role::Illustration(reason.clone()),
        (Kind::Cell, _) => Role::Cell,
        (Kind::Uncompared(reason), _) => unjudged(reason),
        (Kind::Code(language), _) if !results::find(text, *language).is_empty() => Role::Session,
        (Kind::Code(Language::Sql), _)
            if !crate::expect::table::is_in(text)
                || regex!("^ *(?:--|[A-Za-z]+ )").is_match(text)
                    && !matches!(context.gap, Gap::LeadIn(LeadIn::Sure)) =>
        {
            Role::Code(Language::Sql)
        }
        (Kind::Code(Language::Sql), _) => context.block(),
        (Kind::Table, Gap::LeadIn(_)) => context.block(),
        (Kind::Table, Gap::Nothing) if context.step.is_some_and(may_print) => context.block(),
        (Kind::Table, Gap::Prose)
            if context.step.is_some_and(|step| step.language == Language::Sql && prints(step)) =>
        {
            if sentences::hints_at_output(context.prose) {
                context.block()
            } else {
                context.too_far()
            }
        }
        (Kind::Table, _) if recognize::is_table_of_results(text) => unjudged(
            "this table gives the results of code, and is not compared; put its rows at `>>>` prompts",
        ),
        (Kind::Table, _) => Role::Prose,
        (Kind::Output, _) => Role::Block,
        (Kind::Code(_), _) if is_mistagged_output(text, context) => context.block(),
        (Kind::Code(language), Gap::LeadIn(LeadIn::Likely | LeadIn::Heading))
            if (*language == Language::Other || recognize::language(text).is_some())
                && !recognize::is_printed(text, *language) =>
        {
            Role::Code(*language)
        }
        (_, Gap::LeadIn(_)) => context.block(),
        (Kind::Code(Language::Python) | Kind::Untagged | Kind::Indented, _)
            if session::has_python_prompt(text) =>
        {
            Role::Session
        }
        (Kind::Code(language), _) => code(text, *language, context),
        (Kind::Foreign(tag), _) => Role::Unjudged(
            Looks::LikeCode,
            format!(
                "{tag} is neither Python nor shell; name its Jupyter kernel under [kernels] in course.toml, or mark it `ignore` if it is only an illustration"
            ),
        ),
        _ => listing(node, context).unwrap_or_else(|| match &node.kind {
            Kind::Data(tag) | Kind::Settings(tag) => data(node, tag, context),
            _ => untagged(node, context),
        }),
    }
}

fn session_role(text: &str) -> Role {
    match session::refusal(text) {
        Some(reason) => Role::Unjudged(Looks::LikeCode, reason.into()),
        None => Role::Session,
    }
}

fn unjudged(reason: &str) -> Role {
    Role::Unjudged(Looks::LikeOutput, reason.into())
}

fn code(text: &str, language: Language, context: &Context) -> Role {
    if language == Language::Python && recognize::has_blanks(text) {
        Role::Illustration("it has blanks for the reader to fill in".into())
    } else if context.is_before_output || !recognize::is_printed(text, language) {
        Role::Code(language)
    } else if context.step.is_some_and(may_print) && context.gap != Gap::Break {
        context.block()
    } else {
        unjudged(&format!(
            "it is tagged as {language} and reads as output; put \"Output:\" above it to have it compared"
        ))
    }
}

/// Whether a fence that would run as code is the output of the Python above, by what stands around it.
fn is_mistagged_output(text: &str, context: &Context) -> bool {
    let Some(step) = context.step.filter(|step| step.language == Language::Python) else {
        return false;
    };
    let is_announced = match context.gap {
        Gap::Break => return false,
        Gap::LeadIn(_) => true,
        Gap::Prose => {
            context.announcers.names_output(context.prose)
                && (prints(step) || context.prose.trim_end().ends_with(':'))
        }
        Gap::Nothing => false,
    };
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let is_captioned =
        first.starts_with("# ") && context.announcers.is_sure(first) && !rest.is_empty();
    let is_no_code = |text: &str| recognize::language(text).is_none();
    let is_one_of_its_strings = || {
        let is_quoted = |quote: &char| step.code.contains(&format!("print({quote}{first}{quote})"));
        ['"', '\''].iter().any(is_quoted)
    };
    let is_near =
        is_announced || context.gap == Gap::Nothing || sentences::points_at_output(context.prose);
    let reads_as_output = is_near && (recognize::is_repr(text) || commented::is_only_a_value(text))
        || (is_captioned && is_no_code(rest))
        || ((is_announced || is_one_of_its_strings()) && is_no_code(text));
    reads_as_output && !context.is_before_output && may_print(step)
}

/// What a fence is, if the page says that it shows a file.
fn listing(node: &Part, context: &Context) -> Option<Role> {
    let shown = |file: &str| Role::Illustration(format!("a listing of `{file}`"));
    let is_printed = |file: &str| context.step.is_some_and(|step| prints_file(step, file));
    if let Some(file) = node.title.as_deref().and_then(sentences::file_in)
        && !is_printed(file)
    {
        let is_written = context.step.is_some_and(|step| step.code.contains(file));
        return Some(if is_written { not_read(file) } else { shown(file) });
    }
    let file = sentences::file_in(context.prose)?;
    if sentences::asks_to_write(context.prose) {
        Some(shown(file))
    } else if !sentences::describes_file(context.prose) || is_printed(file) {
        None
    } else if matches!(node.kind, Kind::Settings(_))
        && !context.step.is_some_and(|step| step.code.contains(file))
    {
        Some(shown(file))
    } else {
        Some(not_read(file))
    }
}

fn not_read(file: &str) -> Role {
    unjudged(&format!(
        "it shows the file `{file}`, which is not read; print the file to have it compared"
    ))
}

fn data(node: &Part, tag: &str, context: &Context) -> Role {
    let hints = sentences::hints_at_output(context.prose);
    let follows_printing = context.step.is_some_and(may_print);
    match (&node.kind, context.gap) {
        (Kind::Data(_), Gap::Nothing) if follows_printing => Role::Block,
        (_, Gap::Prose)
            if sentences::points_at_output(context.prose)
                && context.step.is_some_and(|step| prints(step) && step.code.contains(tag)) =>
        {
            context.block()
        }
        (Kind::Data(_), Gap::Prose)
            if follows_printing && !sentences::is_about_input(context.prose) =>
        {
            unjudged(TOO_FAR)
        }
        (_, Gap::Nothing)
            if context.step.is_some_and(prints) && !sentences::is_about_input(context.prose) =>
        {
            unjudged(&format!(
                "this {tag} may be output; put \"Output:\" above it to have it compared"
            ))
        }
        _ if hints && !sentences::is_about_input(context.prose) => context.too_far(),
        _ => Role::Illustration(format!("{tag} is neither Python nor shell")),
    }
}

fn untagged(node: &Part, context: &Context) -> Role {
    let text = node.text.as_str();
    let is_adjacent = context.gap == Gap::Nothing;
    let is_named = recognize::file_name(text).is_some()
        && !(is_adjacent && context.step.is_some_and(is_shell));
    if (is_named
        || context.is_before_output
        || (!is_adjacent && installs::starts_with_install(text)))
        && let Some(language) = recognize::language(text)
    {
        return Role::Code(language);
    }
    if recognize::is_tree(text) {
        let draws_one = |step: &Step| is_shell(step) && regex!(r"\btree\b").is_match(&step.code);
        return match context.step {
            Some(step)
                if (is_adjacent && prints(step))
                    || (context.gap == Gap::Prose && draws_one(step)) =>
            {
                Role::Block
            }
            Some(step) if prints(step) && sentences::hints_at_output(context.prose) => {
                context.block()
            }
            _ => Role::Illustration("a folder tree".into()),
        };
    }
    let is_printable = context.step.is_some_and(may_print);
    if node.kind == Kind::Indented {
        // Markdown's own marks show a note on the code.
        let is_note = text.contains('`') && recognize::is_prose(text);
        let is_pointed_at = context.gap == Gap::Prose
            && sentences::points_at_output(context.prose)
            && recognize::language(text).is_none();
        if (is_adjacent || is_pointed_at)
            && is_printable
            && !is_note
            && context.step.is_some_and(|step| step.margin < node.span.margin.len())
        {
            return Role::Block;
        } else if recognize::is_prose(text) {
            return Role::Prose;
        }
    }
    let shows_code =
        recognize::is_surely_python(text) && !(is_adjacent && context.step.is_some_and(prints));
    let is_to_be_typed = context.gap == Gap::Prose
        && sentences::asks_to_type(context.prose)
        && recognize::language(text) == Some(Language::Shell);
    if shows_code
        || is_to_be_typed
        || (context.gap == Gap::Break && recognize::language(text).is_some())
    {
        Role::Unjudged(
            Looks::LikeCode,
            "it reads as code and has no language; put it in a fence with one to have it run"
                .into(),
        )
    } else if context.gap == Gap::Prose
        && sentences::asks_to_browse(context.prose)
        && regex!(r"\Ahttps?://\S+\s*\z").is_match(text)
    {
        Role::Illustration("an address to open".into())
    } else if !is_printable && recognize::is_diagram(text) {
        Role::Illustration("a diagram".into())
    } else if context.gap == Gap::Break
        || node.kind == Kind::Indented
        || sentences::is_about_syntax(context.prose)
    {
        context.too_far()
    } else {
        context.block()
    }
}

impl Context<'_> {
    /// A block, unless it is the output of code that only the prose has.
    fn block(&self) -> Role {
        let mut calls = self.prose.split('`').skip(1).step_by(2).filter(|code| code.ends_with(')'));
        match self.step {
            Some(_) if sentences::supposes_a_change(self.prose) => unjudged(
                "it is the output of code that the reader is to change; put that code in a fence to have it run",
            ),
            Some(step)
                if !prints(step)
                    && calls.any(|call| {
                        call.contains('.') && !step.code.contains(call.trim_end_matches(')'))
                    }) =>
            {
                unjudged(
                    "it is the output of code in the prose; put that code in a fence to have it run",
                )
            }
            _ => Role::Block,
        }
    }

    fn too_far(&self) -> Role {
        unjudged(if self.step.is_some() { TOO_FAR } else { NO_CODE })
    }
}

fn is_shell(step: &Step) -> bool {
    step.language == Language::Shell
}

/// Whether the step's own code says that it prints.
fn prints(step: &Step) -> bool {
    step.language.prints(&step.code)
}

/// It prints, or calls something that may, or ends in a value that a REPL would show.
fn may_print(step: &Step) -> bool {
    prints(step)
        || (step.language == Language::Python && recognize::has_bare_expression(&step.code))
}

/// Whether the step has a string that starts as this text does, prompt and all.
fn prints_prompt(step: &Step, text: &str) -> bool {
    let start: String = text.trim_start().lines().next().unwrap_or("").chars().take(8).collect();
    !step.prompted
        && prints(step)
        && ['"', '\''].iter().any(|quote| step.code.contains(&format!("({quote}{start}")))
}

fn prints_file(step: &Step, file: &str) -> bool {
    let reads = if is_shell(step) {
        regex!(r"\b(?:cat|head|tail|less|more|tee)\b")
    } else {
        regex!(r"\bread|\bfor .* in ")
    };
    step.code.contains(file) && prints(step) && reads.is_match(&step.code)
}
