//! Writes a plain-text page as Markdown.

use anyhow::{Context, Result, ensure};

use super::document::Page;
use super::format::markdown::fenced;
use super::promise::language::Language;
use super::promise::step::Step;
use super::reading::part::{Kind, Part};
use super::reading::recognize;
use crate::text::regex;

impl Page {
    /// The page as Markdown. Fails if the Markdown would be read into different steps or blocks.
    pub fn to_markdown(&self) -> Result<String> {
        ensure!(
            self.is_plain(),
            "{}: this page is Markdown already, or has other markup; only plain text is imported",
            self.name
        );
        let mut parts: Vec<String> = Vec::new();
        if self.front.lines > 0 {
            parts.push(self.lines()[..self.front.lines].join("\n"));
        }
        let mut title = if self.front.title.is_none() { self.titles.first() } else { None };
        let lines = self.lines();
        for node in self.parts.iter() {
            let is_title =
                node.kind.is_text() && title.take_if(|title| node.text.trim() == *title).is_some();
            parts.push(if is_title {
                format!("# {}", escape(&node.text))
            } else {
                render(&node, &lines)
            });
        }
        let markdown = parts.join("\n\n") + "\n";

        let imported = Page::parse("imported.md", &markdown)
            .with_context(|| format!("{}: cannot be imported", self.name))?;
        let (old, new) = (&self.steps, &imported.steps);
        let changed = (0..old.len().max(new.len())).find(|&index| {
            old.get(index).map(preserved_fields) != new.get(index).map(preserved_fields)
        });
        let line = changed.and_then(|index| old.get(index)).map_or(1, |step| step.line);
        ensure!(
            changed.is_none(),
            "{}:{line}: this step would change its meaning in Markdown; convert the page by hand",
            self.name
        );
        Ok(markdown)
    }
}

/// The fields of a step that the conversion to Markdown must preserve.
fn preserved_fields(step: &Step) -> impl PartialEq {
    (
        step.language,
        step.code.trim_end(),
        &step.file,
        &step.marks,
        step.block.as_ref().map(|block| &block.text),
    )
}

fn render(node: &Part, lines: &[&str]) -> String {
    let tag = match &node.kind {
        Kind::Prose => return escape(&node.text),
        Kind::Comment => return lines[node.span.line - 1..*node.extent().end()].join("\n"),
        Kind::Heading(level) => {
            return format!("{} {}", "#".repeat(*level), escape(&node.text));
        }
        Kind::OutputOrHeading => return format!("## {}", escape(&node.text)),
        Kind::LeadIn(_) => {
            return format!("**{}**", escape(node.text.trim().trim_matches('*')));
        }
        Kind::Code(Language::Python) => "python",
        Kind::Code(Language::Shell) => "bash",
        Kind::Session if node.text.contains(">>>") => "pycon",
        Kind::Session => "console",
        Kind::Data(tag) => tag,
        Kind::Illustration(_) if recognize::is_mermaid(&node.text) => "mermaid",
        Kind::Illustration(_) => "tree",
        _ => "output",
    };
    fenced(tag, &node.text)
}

/// Escapes prose so that Markdown renders it literally. Lines that start with `•` become list items.
fn escape(text: &str) -> String {
    let lines: Vec<String> = (text.lines().map(str::trim))
        .map(|line| {
            let (bullet, line) =
                line.strip_prefix('•').map_or(("", line), |item| ("- ", item.trim_start()));
            let line = regex!(r"[\\`*<\[&]|\b_|_\b|^[#>~=:!?+{/|-]").replace_all(line, r"\$0");
            format!("{bullet}{line}")
        })
        .collect();
    lines.join("\n")
}
