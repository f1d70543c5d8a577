//! Makes steps ready to run, once each has its block.

use super::adaptation::Adaptation;
use super::{commented, installs, magics, recognize};
use crate::expect::Query;
use crate::page::promise::contents::PageContents;
use crate::page::promise::kernel::Kernel;
use crate::page::promise::language::Language;
use crate::page::promise::leftover::{Looks, NotRun, Unjudged};
use crate::page::promise::marks::{Doubt, Marks};
use crate::page::promise::span::Span;
use crate::page::promise::step::{Block, Step};
use crate::syntax::{shell, sql};

const AT_A_CONSOLE: &str = "it is a console's transcript, which a kernel cannot run; put the code and its output in a fence each";

/// `own_kernel` is the one that a notebook names.
pub fn finish(
    page: &mut PageContents,
    page_marks: &Marks,
    own_kernel: Option<Kernel>,
    adaptation: &Adaptation,
) {
    let is_recorded = own_kernel.is_some();
    let ipython = own_kernel.or(adaptation.kernel_of(Language::Python)).filter(Kernel::is_ipython);
    let mut steps = std::mem::take(&mut page.steps);
    steps.retain_mut(|step| {
        step.marks.merge(page_marks);
        if step.language == Language::Python && step.file.is_none() {
            step.kernel.clone_from(&ipython);
        }
        step.has_example_values = is_recorded || adaptation.has_example_values;
        if step.language == Language::Sql {
            read_sql(step, page);
        }
        if !step.has_recorded_block() {
            drop_blank(step, page);
            commented::uncomment(step);
        }
        if step.language == Language::Other && step.code.starts_with("> ") {
            step.marks.skip.get_or_insert(AT_A_CONSOLE.into());
        }
        let has_code = disarm(step, page);
        if has_code && step.kernel.is_none() {
            page.not_run.extend(magics::disarm(step));
        }
        has_code
    });
    page.steps = steps;
    allow_shown_statuses(&mut page.steps);
}

/// On a page whose site generator runs cells, other fences are only displayed. Skips such a fence, unless it
/// is saved as a file or it or a later such fence promises output. In that case the fence runs, with a doubt.
pub fn leave_code_that_is_only_shown(steps: &mut [Step]) {
    const CAUSE: &str = "it is no cell, so its site only shows it";
    if !steps.iter().any(|step| step.marks.is_run_by_its_site) {
        return;
    }
    let mut is_needed = false;
    for step in steps.iter_mut().rev().filter(|step| !step.marks.is_run_by_its_site && !step.hidden)
    {
        is_needed |= step.written_block().is_some() || !step.values.is_empty();
        if is_needed || step.file.is_some() {
            step.marks.doubt.get_or_insert(Doubt::of_a_crash(CAUSE));
        } else {
            step.marks.skip.get_or_insert(CAUSE.into());
        }
    }
}

/// Notes whether a SQL step's rows are ordered. Skips a step that has a client's command, and sets aside the
/// block of a query plan, since both depend on the reader's client.
fn read_sql(step: &mut Step, page: &mut PageContents) {
    step.marks.query =
        Some(if sql::is_ordered(&step.code) { Query::Ordered } else { Query::Unordered });
    if let Some(command) = sql::client_command(&step.code) {
        let reason = format!(
            "`{}` is a command of the reader's client, which is not run",
            crate::text::clip(&command, 60)
        );
        step.marks.skip.get_or_insert(reason);
    } else if sql::asks_for_a_plan(&step.code)
        && let Some(plan) = step.block.take()
    {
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
fn drop_blank(step: &mut Step, page: &mut PageContents) {
    let code = &step.code;
    let is_blank = |text: &str| recognize::is_blank(text) && !code.contains(text_that_prints(text));
    if let Some(blank) = step.block.take_if(|block| is_blank(&block.text)) {
        page.not_run.push(NotRun {
            line: blank.span.line,
            reason: "a blank for the reader to fill in".into(),
        });
        step.marks.may_fail = true;
    }
}

/// The text that code would contain if it really printed this blank.
fn text_that_prints(blank: &str) -> &str {
    let blank = blank.trim();
    if blank.starts_with(['?', '_']) { &blank[..1] } else { blank }
}

/// Takes the commands that are not run out of a step. Returns whether any code is left.
fn disarm(step: &mut Step, page: &mut PageContents) -> bool {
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
    // The block cannot be compared if it has output of a removed command. A cell's stored output includes an
    // installer's, and any block may include a container's.
    let is_recorded = step.has_recorded_block();
    let is_incomplete =
        (is_recorded && !installs.is_empty()) || installs.iter().any(installs::is_of_a_container);
    let stored =
        if is_incomplete { step.block.take().filter(|block| !block.implied) } else { None };
    let promised = match is_kept {
        true => stored.as_ref(),
        // Jupyter stores an installer's output automatically, so a cell that only installs promises nothing.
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
