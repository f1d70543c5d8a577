//! Turns nodes into a page's steps, and applies the directives.

use super::directive::{Directive, Marks};
use super::pairing::{Pairing, new_step};
use super::{Page, Parsed, Step, flaw, installs};
use crate::page::format::{Node, NodeKind};

pub fn assemble(page: &mut Page, nodes: Vec<Node>) -> Parsed<()> {
    let mut pairing = Pairing::new(page);
    let mut page_marks = Marks::default();
    // What the comments since the last code or block say about the next one, and the last one's line.
    let (mut marks, mut is_ignored, mut dangling) = (Marks::default(), false, None);
    for node in nodes {
        if node.kind == NodeKind::Comment {
            match Directive::parse(&node.text, node.span.line)? {
                None => {}
                Some(Directive::Next(more)) => {
                    marks.merge(&more);
                    dangling = Some(node.span.line);
                }
                Some(Directive::Ignore) => (is_ignored, dangling) = (true, Some(node.span.line)),
                Some(Directive::Page(more)) => page_marks.merge(&more),
                Some(Directive::Facts(facts)) => pairing.page.facts.push(facts),
                Some(Directive::Claim(claim)) => pairing.page.claims.push(claim),
                Some(Directive::Setup(language, code)) => {
                    let step =
                        new_step(language, code, node.span.line + 1, None, &Marks::default())?;
                    pairing.page.steps.push(Step { hidden: true, ..step });
                }
            }
        } else if !node.is_verbatim() {
            pairing.pass_text(&node);
        } else {
            if std::mem::take(&mut is_ignored) {
                pairing.leave(node.span.line, "marked `ignore`");
            } else {
                pairing.take(&node, &marks)?;
            }
            (marks, dangling) = (Marks::default(), None);
        }
    }
    pairing.finish();
    if let Some(line) = dangling {
        return flaw(line, "this directive applies to the next code or block, and none follows");
    }
    page.steps.iter_mut().for_each(|step| step.marks.merge(&page_marks));
    drop_installs(page);
    Ok(())
}

fn drop_installs(page: &mut Page) {
    for mut step in std::mem::take(&mut page.steps) {
        let (code, installs) = installs::disarm(&step.code, step.line, step.language);
        let has_code =
            code.lines().map(str::trim).any(|line| !line.is_empty() && !line.starts_with('#'));
        if has_code || installs.is_empty() {
            step.code = code;
            page.steps.push(step);
        } else if let Some(block) = step.written_block() {
            page.unpaired
                .push((block.clone(), "its command installs software, and is not run".into()));
        }
        page.not_run.extend(installs);
    }
    page.not_run.sort_by_key(|item| item.line);
}
