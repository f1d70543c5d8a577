//! Turns nodes into a page's lists of promises and illustrations, and applies the directives.

use super::adaptation::Adaptation;
use super::backstop::Backstop;
use super::directive::Directive;
use super::exercises::{Exercises, Heading};
use super::pairing::Pairing;
use super::part::{Kind, Part};
use super::sybil::{self, Order};
use super::{comments, copies, finishing, omissions, recognize};
use crate::page::markup::format::{Format, Tab};
use crate::page::markup::nodes::Nodes;
use crate::page::promise::contents::{MOST_ITEMS, PageContents, too_many_items};
use crate::page::promise::flaw::{Parsed, flaw};
use crate::page::promise::marks::Marks;
use crate::page::promise::step::{Step, Why};
use crate::page::source::lines::IndexedLines;
use crate::text::dedent;

/// The most lines that one fence may have. A list of more would take many times the page's size in memory.
const MOST_LINES: usize = 1_500_000;
/// How many parts ahead a part's neighbour is looked for. The limit keeps a page of nothing but images quick
/// to read.
const FARTHEST_NEIGHBOUR: usize = 100;
const HIDDEN_BY_ITS_SITE: Why = "its site runs it, and does not show it";

/// What the directives since the last code or block say about the next one.
#[derive(Default)]
struct Pending {
    marks: Marks,
    is_ignored: bool,
    /// The line of the last of those directives.
    line: Option<usize>,
    /// The marks from Sybil's `skip: start`, which apply to all code until `skip: end`.
    lasting: Marks,
}

impl Pending {
    /// Takes the marks for the current code or block, and resets all but the lasting ones.
    fn take(&mut self) -> Marks {
        let Self { mut marks, lasting, .. } = std::mem::take(self);
        marks.merge(&lasting);
        self.lasting = lasting;
        marks
    }
}

/// A page as its format has parsed it, before any part has a role.
pub struct UnpairedPage<'a> {
    pub format: &'a dyn Format,
    pub lines: &'a IndexedLines<'a>,
    pub parts: &'a Nodes<Kind>,
    pub tabs: &'a [Vec<Tab>],
}

pub fn assemble(unpaired: &UnpairedPage, adaptation: &Adaptation) -> Parsed<PageContents> {
    let &UnpairedPage { format, lines, parts: nodes, .. } = unpaired;
    let mut contents = PageContents::default();
    let page = &mut contents;
    let backstop = Backstop { format, announcers: &adaptation.announcers };
    let mut page_marks = Marks::default();
    let mut exercises = Exercises::default();
    let mut other_tabs = adaptation.passed_over(unpaired.tabs);
    let own_kernel = format.kernel();
    let (mut pairing, mut pending) =
        (Pairing::new(page, &adaptation.announcers), Pending::default());
    for (index, mut node) in nodes.iter().enumerate() {
        if pairing.count() > MOST_ITEMS {
            return too_many_items(node.span.line);
        }
        if !node.kind.is_text() && node.text.lines().nth(MOST_LINES).is_some() {
            return flaw(
                node.span.line,
                "this code or output is longer than the limit of 1,500,000 lines",
            );
        }
        while other_tabs.pop_if(|tab| *tab.lines.end() < node.span.line).is_some() {}
        if let Some(tab) = other_tabs.last().filter(|tab| tab.lines.contains(&node.span.line)) {
            pairing.pass_over(&node, &tab.label);
            continue;
        }
        adaptation.replacements.apply_to(&mut node, &mut pairing.page.replaced);
        adaptation.choose_kernel(&mut node, own_kernel.as_ref());
        let node = &node;
        let next = || {
            nodes
                .starting_at(index + 1)
                .take(FARTHEST_NEIGHBOUR)
                .find(|part| !part.kind.is_transparent())
        };
        match node.kind {
            Kind::Comment => apply_directive(
                node,
                lines,
                backstop,
                &mut pairing,
                &mut pending,
                &mut page_marks,
                &mut exercises,
            )?,
            _ if exercises.waits_for(node) => {
                exercises.take(node, &pending.take(), &mut pairing)?
            }
            Kind::Hidden(language) => {
                let step = Step::new(language, dedent(&node.text), node.span.line);
                pairing.hide(Step { marks: node.marks.clone(), ..step }, HIDDEN_BY_ITS_SITE);
                pairing.accounted.push(node.extent());
            }
            Kind::Wrapper if node.text.is_empty() => pairing.accounted.push(node.extent()),
            Kind::Wrapper => {
                pairing.leave(node, &format!("`{}` wraps more of the page", node.text))
            }
            Kind::Image | Kind::Element { .. } if !pairing.is_output_due() => {}
            // The fence or the table inside it gets a role of its own.
            Kind::Element { is_open: true }
                if next().is_some_and(|next| next.kind != Kind::Prose) => {}
            Kind::Image | Kind::Element { .. } if !pending.is_ignored => {
                pairing.take(node, &Marks::default(), None)?
            }
            _ if node.kind.is_text() || node.kind == Kind::Table => {
                // A pending `ignore` applies to text or a table only if that promises output, and no fence
                // follows for the directive to apply to.
                let promises = !matches!(node.kind, Kind::Prose | Kind::Heading(_))
                    || adaptation.announcers.quotes_output(&node.text)
                    || (pending.is_ignored && pairing.states_a_result(node));
                if pending.is_ignored
                    && promises
                    && next().is_none_or(|next| next.span.fence.is_none())
                {
                    pairing.ignore(node);
                    pending.take();
                } else if node.kind.is_text() {
                    pairing.pass_text(node);
                } else {
                    let is_block = pairing.takes_table(node);
                    let marks = if is_block { pending.take() } else { Marks::default() };
                    pairing.take(node, &marks, None)?;
                }
            }
            _ if pending.is_ignored => {
                pairing.ignore(node);
                pending.take();
            }
            _ => pairing.take(node, &pending.take(), next().as_ref())?,
        }
    }
    pairing.finish();
    if let Some(line) = pending.line {
        return flaw(line, "this directive applies to the next code or block, and none follows");
    }
    let Pairing { accounted, comment_prompts, .. } = pairing;
    page.exercises = exercises.finish()?;
    page.unjudged.extend(backstop.unaccounted(lines, &accounted));

    finishing::finish(page, &page_marks, own_kernel, adaptation);
    omissions::find(page, &comment_prompts);
    comments::find_values(page)?;
    finishing::leave_code_that_is_only_shown(&mut page.steps);
    copies::find(&mut page.steps, adaptation);
    page.unjudged.sort_by_key(|item| item.line);
    page.not_run.sort_by_key(|item| item.line);
    Ok(contents)
}

/// Applies the directive in a comment, whether it is lessoncheck's or Sybil's.
fn apply_directive(
    comment: &Part,
    lines: &IndexedLines,
    backstop: Backstop,
    pairing: &mut Pairing,
    pending: &mut Pending,
    page_marks: &mut Marks,
    exercises: &mut Exercises,
) -> Parsed<()> {
    let line = comment.span.line;
    match Directive::parse(comment)? {
        None if let Some(order) = sybil::order_in(comment) => match order {
            Order::Run(language, code, line) => {
                let step =
                    Step { marks: pending.lasting.clone(), ..Step::new(language, code, line) };
                pairing.hide(step, HIDDEN_BY_ITS_SITE);
            }
            Order::SkipNext(marks) => pending.marks.merge(&marks),
            Order::SkipFromHere(marks) => pending.lasting = marks,
            Order::EndSkipping => pending.lasting = Marks::default(),
        },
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
        Some(Directive::Exercise(file)) => {
            exercises.announce(Heading { is_starter: false, file, line })?
        }
        Some(Directive::Starter(file)) => {
            exercises.announce(Heading { is_starter: true, file, line })?
        }
        Some(Directive::Test(test)) => {
            exercises.add_test(test, lines.starting_at(*comment.extent().end()))?
        }
        Some(Directive::Setup(language, code)) => {
            let name = recognize::file_name(&code).map(str::to_string);
            let step = Step::named(language, code, line + 1, name.as_deref())?;
            pairing.hide(step, "it is in a `setup` directive");
        }
    }
    pairing.accounted.push(comment.extent());
    Ok(())
}
