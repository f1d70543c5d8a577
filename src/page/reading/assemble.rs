//! Turns nodes into a page's lists of promises and illustrations, and applies the directives.

use super::adaptation::Adaptation;
use super::backstop::Backstop;
use super::directive::Directive;
use super::pairing::Pairing;
use super::part::{Kind, Part};
use super::{commented, comments, copies, installs, magics, omissions, recognize};
use crate::expect::Query;
use crate::page::markup::format::{Format, Tab};
use crate::page::markup::nodes::Nodes;
use crate::page::promise::contents::Contents;
use crate::page::promise::flaw::{Parsed, flaw};
use crate::page::promise::kernel::Kernel;
use crate::page::promise::language::Language;
use crate::page::promise::leftover::{Looks, NotRun, Unjudged};
use crate::page::promise::marks::Marks;
use crate::page::promise::span::Span;
use crate::page::promise::step::{Block, Step};
use crate::page::source::lines::Lines;
use crate::syntax::{shell, sql};

const AT_A_CONSOLE: &str = "it is a console's transcript, which a kernel cannot run; put the code and its output in a fence each";

/// What the directives since the last code or block say about the next one.
#[derive(Default)]
struct Pending {
    marks: Marks,
    is_ignored: bool,
    /// The line of the last of them.
    line: Option<usize>,
}

/// A page, as far as its format and its header tell.
pub struct Draft<'a> {
    pub format: &'a dyn Format,
    pub lines: &'a Lines<'a>,
    pub parts: &'a Nodes<Kind>,
    pub tabs: &'a [Vec<Tab>],
    /// What its header asks of every step.
    pub marks: &'a Marks,
}

pub fn assemble(draft: &Draft, adaptation: &Adaptation) -> Parsed<Contents> {
    let &Draft { format, lines, parts: nodes, .. } = draft;
    let mut contents = Contents::default();
    let page = &mut contents;
    let backstop = Backstop { format, announcers: &adaptation.announcers };
    let mut page_marks = draft.marks.clone();
    let mut other_tabs = adaptation.passed_over(draft.tabs);
    let own_kernel = format.kernel();
    let (mut pairing, mut pending) =
        (Pairing::new(page, &adaptation.announcers), Pending::default());
    for (index, mut node) in nodes.iter().enumerate() {
        while other_tabs.pop_if(|tab| *tab.lines.end() < node.span.line).is_some() {}
        if let Some(tab) = other_tabs.last().filter(|tab| tab.lines.contains(&node.span.line)) {
            pairing.pass_over(&node, &tab.label);
            continue;
        }
        adaptation.replacements.apply_to(&mut node, &mut pairing.page.replaced);
        adaptation.choose_kernel(&mut node, own_kernel.as_ref());
        let node = &node;
        let is_shown = |node: &Part| !matches!(node.kind, Kind::Comment | Kind::Wrapper);
        let next = || nodes.starting_at(index + 1).find(is_shown);
        match node.kind {
            Kind::Comment => apply(node, backstop, &mut pairing, &mut pending, &mut page_marks)?,
            Kind::Wrapper if node.text.is_empty() => pairing.accounted.push(node.extent()),
            Kind::Wrapper => {
                pairing.leave(node, &format!("`{}` wraps more of the page", node.text))
            }
            _ if node.kind.is_text() || node.kind == Kind::Table => {
                // `ignore` is for these only if they promise output, and no fence takes that up.
                let promises = !matches!(node.kind, Kind::Prose | Kind::Heading(_))
                    || adaptation.announcers.quotes_output(&node.text);
                if pending.is_ignored
                    && promises
                    && next().is_none_or(|next| next.span.fence.is_none())
                {
                    pairing.ignore(node);
                    pending = Pending::default();
                } else if node.kind.is_text() {
                    pairing.pass_text(node);
                } else {
                    let is_block = pairing.takes_table(node);
                    let marks = if is_block {
                        std::mem::take(&mut pending).marks
                    } else {
                        Marks::default()
                    };
                    pairing.take(node, &marks, None)?;
                }
            }
            _ if pending.is_ignored => {
                pairing.ignore(node);
                pending = Pending::default();
            }
            _ => pairing.take(node, &std::mem::take(&mut pending).marks, next().as_ref())?,
        }
    }
    pairing.finish();
    if let Some(line) = pending.line {
        return flaw(line, "this directive applies to the next code or block, and none follows");
    }
    let Pairing { accounted, comment_prompts, .. } = pairing;
    page.unjudged.extend(backstop.unaccounted(lines, &accounted));

    let is_recorded = own_kernel.is_some();
    let ipython = own_kernel.or(adaptation.kernel_of(Language::Python)).filter(Kernel::is_ipython);
    for mut step in std::mem::take(&mut page.steps) {
        step.marks.merge(&page_marks);
        if step.language == Language::Python && step.file.is_none() {
            step.kernel.clone_from(&ipython);
        }
        step.has_example_values = is_recorded || adaptation.has_example_values;
        if step.language == Language::Sql {
            read_sql(&mut step, page);
        }
        if !step.has_recorded_block() {
            drop_blank(&mut step, page);
            commented::uncomment(&mut step);
        }
        if step.language == Language::Other && step.code.starts_with("> ") {
            step.marks.skip.get_or_insert(AT_A_CONSOLE.into());
        }
        if disarm(&mut step, page) {
            if step.kernel.is_none() {
                page.not_run.extend(magics::disarm(&mut step));
            }
            page.steps.push(step);
        }
    }
    allow_shown_statuses(&mut page.steps);
    omissions::find(page, &comment_prompts);
    comments::find_values(page);
    copies::find(&mut page.steps, adaptation);
    page.unjudged.sort_by_key(|item| item.line);
    page.not_run.sort_by_key(|item| item.line);
    Ok(contents)
}

fn apply(
    comment: &Part,
    backstop: Backstop,
    pairing: &mut Pairing,
    pending: &mut Pending,
    page_marks: &mut Marks,
) -> Parsed<()> {
    let line = comment.span.line;
    match Directive::parse(comment)? {
        None if backstop.sees_any(&comment.text) => {
            pairing.leave(comment, "it is in a comment, which readers do not see");
        }
        None => {}
        Some(Directive::Next(more)) => {
            pending.marks.merge(&more);
            pending.line = Some(line);
        }
        Some(Directive::Ignore) => (pending.is_ignored, pending.line) = (true, Some(line)),
        Some(Directive::Page(more)) => page_marks.merge(&more),
        Some(Directive::Facts(facts)) => pairing.page.facts.push(facts),
        Some(Directive::Claim(claim)) => pairing.page.claims.push(claim),
        Some(Directive::Setup(language, code)) => {
            let name = recognize::file_name(&code).map(str::to_string);
            let step = Step::named(language, code, line + 1, name.as_deref())?;
            pairing.page.steps.push(Step {
                hidden: true,
                why: "it is in a `setup` directive",
                ..step
            });
        }
    }
    pairing.accounted.push(comment.extent());
    Ok(())
}

/// Takes out what only the reader's client could run or draw.
fn read_sql(step: &mut Step, page: &mut Contents) {
    step.marks.query =
        Some(if sql::is_ordered(&step.code) { Query::Ordered } else { Query::Unordered });
    if let Some(command) = sql::client_command(&step.code) {
        let reason = format!(
            "`{}` is a command of the reader's client, which is not run",
            crate::text::clip(&command, 60)
        );
        step.marks.skip.get_or_insert(reason);
    } else if let Some(plan) = step.block.take_if(|_| sql::asks_for_a_plan(&step.code)) {
        let reason = "each client draws a query's plan in its own way, so it is not compared";
        page.unjudged.push(Unjudged::new(Looks::LikeOutput, &plan, reason));
    }
}

/// A shell step may fail if the next one shows its exit status.
fn allow_shown_statuses(steps: &mut [Step]) {
    let mut is_shown = false;
    for step in steps.iter_mut().rev().filter(|step| step.language == Language::Shell) {
        step.marks.may_fail |= is_shown;
        is_shown = step.marks.skip.is_none()
            && step.written_block().is_some()
            && step.code.contains("$?")
            && shell::parse(&step.code)
                .commands
                .first()
                .is_some_and(|first| step.code[first.range.clone()].contains("$?"));
    }
}

/// A block such as `?` promises nothing, not even that the step succeeds.
fn drop_blank(step: &mut Step, page: &mut Contents) {
    let code = &step.code;
    let is_blank = |text: &str| recognize::is_blank(text) && !code.contains(spelling(text));
    if let Some(blank) = step.block.take_if(|block| is_blank(&block.text)) {
        page.not_run.push(NotRun {
            line: blank.span.line,
            reason: "a blank for the reader to fill in".into(),
        });
        step.marks.may_fail = true;
    }
}

/// What code that prints such a blank itself would have in it.
fn spelling(blank: &str) -> &str {
    let blank = blank.trim();
    if blank.starts_with(['?', '_']) { &blank[..1] } else { blank }
}

/// Takes the commands that are not run out of a step. Returns whether any code is left.
fn disarm(step: &mut Step, page: &mut Contents) -> bool {
    if step.language == Language::Shell
        && let Some((row, text)) = installs::take_typed_lines(&mut step.code)
    {
        let span = Span { line: step.line_of(row), ..Span::default() };
        let reason = "it is typed at the prompt that the command above starts, which is not run";
        page.unjudged.push(Unjudged::new(
            Looks::LikeCode,
            &Block { text, span, ..Block::default() },
            reason,
        ));
    }
    let (code, mut installs) = installs::disarm(&step.code, step.line, step.written_in());
    let has_code = code
        .lines()
        .map(str::trim)
        .any(|line| !line.is_empty() && !line.starts_with('#') && !line.starts_with("%%"));
    let is_kept = has_code || installs.is_empty();
    // What a cell stored has the installer's output in it, and any block may have a container's.
    let is_recorded = step.has_recorded_block();
    let is_incomplete =
        (is_recorded && !installs.is_empty()) || installs.iter().any(installs::is_of_a_container);
    let stored = step.block.take_if(|_| is_incomplete).filter(|block| !block.implied);
    let promised = match is_kept {
        true => stored.as_ref(),
        // Jupyter stores it unasked, so a cell that only installs promises nothing.
        false if is_recorded => None,
        false => stored.as_ref().or(step.written_block()),
    };
    if let Some(block) = promised {
        let reason = "its command installs or starts software, and is not run";
        page.unjudged.push(Unjudged::new(Looks::LikeOutput, block, reason));
    }
    for install in &mut installs {
        install.line = install.line.min(step.last_line());
    }
    page.not_run.extend(installs);
    step.code = code;
    is_kept
}
