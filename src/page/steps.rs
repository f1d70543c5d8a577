//! Pairs code with the blocks that follow it, and applies the directives.

use super::directive::{Directive, Marks, dedent};
use super::piece::{Kind, Piece};
use super::{Block, Language, NotRun, Page, Parsed, Step, flaw, installs, prompts, recognize};

pub fn assemble(page: &mut Page, pieces: Vec<Piece>) -> Parsed<()> {
    let mut pairing = Pairing { page, waiting: Vec::new(), outputs: Vec::new(), is_near: false };
    let mut page_marks = Marks::default();
    // What the comments since the last code or block say about the next one, and the last one's line.
    let (mut marks, mut is_ignored, mut dangling) = (Marks::default(), false, None);
    for piece in pieces {
        if piece.kind == Kind::Comment {
            match Directive::parse(&piece.text, piece.line)? {
                None => {}
                Some(Directive::Next(more)) => {
                    marks.merge(&more);
                    dangling = Some(piece.line);
                }
                Some(Directive::Ignore) => (is_ignored, dangling) = (true, Some(piece.line)),
                Some(Directive::Page(more)) => page_marks.merge(&more),
                Some(Directive::Facts(facts)) => pairing.page.facts.push(facts),
                Some(Directive::Claim(claim)) => pairing.page.claims.push(claim),
                Some(Directive::Setup(language, code)) => {
                    let step = new_step(language, code, piece.line + 1, None, &Marks::default())?;
                    pairing.page.steps.push(Step { hidden: true, ..step });
                }
            }
        } else if !piece.is_verbatim() {
            pairing.pass_text(&piece.kind);
        } else {
            if std::mem::take(&mut is_ignored) {
                pairing.leave(piece.line, "marked `ignore`");
            } else {
                pairing.take(&piece, &marks)?;
            }
            (marks, dangling) = (Marks::default(), None);
        }
    }
    pairing.settle();
    if let Some(line) = dangling {
        return flaw(line, "this directive applies to the next code or block, and none follows");
    }
    page.steps.iter_mut().for_each(|step| step.marks.merge(&page_marks));
    drop_installs(page);
    Ok(())
}

struct Pairing<'a> {
    page: &'a mut Page,
    /// The steps since the last block that have none.
    waiting: Vec<usize>,
    /// The blocks since the last code.
    outputs: Vec<(Block, Marks)>,
    /// No heading has come between the last code and here, or a lead-in has since.
    is_near: bool,
}

impl Pairing<'_> {
    fn pass_text(&mut self, kind: &Kind) {
        match kind {
            Kind::Heading(_) => {
                if !self.outputs.is_empty() {
                    self.settle();
                }
                self.is_near = false;
            }
            Kind::LeadIn { .. } => self.is_near = true,
            _ => {}
        }
    }

    fn take(&mut self, piece: &Piece, marks: &Marks) -> Parsed<()> {
        if matches!(piece.kind, Kind::Code { .. } | Kind::Session(_)) && !self.outputs.is_empty() {
            self.settle();
        }
        let lists_folders = self
            .waiting
            .last()
            .is_some_and(|&step| self.page.steps[step].language == Language::Shell);
        match &piece.kind {
            Kind::Code { language, title } => {
                self.wait(new_step(
                    *language,
                    dedent(&piece.text),
                    piece.line,
                    title.as_deref(),
                    marks,
                )?);
            }
            Kind::Session(language) => self.take_session(piece, *language, marks)?,
            Kind::Untagged
                if recognize::is_tree(&piece.text) && !(self.is_near && lists_folders) =>
            {
                self.leave(piece.line, "a folder tree");
            }
            Kind::Untagged if !self.is_near => {
                self.page.unpaired.push((piece.whole_block(), NO_CODE.into()))
            }
            Kind::Output | Kind::Untagged => {
                self.outputs.push((piece.whole_block(), marks.clone()))
            }
            Kind::Foreign(what) => {
                self.leave(piece.line, &format!("{what} is neither Python nor shell"));
                // The output that follows a query or a program in another language is its own.
                if !matches!(what.as_str(), "mermaid" | "json" | "folder tree" | "indented text") {
                    self.settle();
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn take_session(&mut self, piece: &Piece, language: Language, marks: &Marks) -> Parsed<()> {
        let commands = prompts::commands(piece, language);
        // With no output under any prompt, the commands are one step, and the next block is theirs.
        if let Some(first) =
            commands.first().filter(|_| commands.iter().all(|command| command.block.implied))
        {
            let mut lines: Vec<&str> = Vec::new();
            for command in &commands {
                lines.resize(command.line - first.line, "");
                lines.extend(command.code.split('\n'));
            }
            let step = new_step(language, lines.join("\n"), first.line, None, marks)?;
            let silence = commands
                .last()
                .map(|last| last.block.clone())
                .filter(|_| language == Language::Python);
            self.wait(Step { prompted: true, file: None, block: silence, ..step });
            return Ok(());
        }
        self.settle();
        for command in commands {
            let step = new_step(language, command.code, command.line, None, marks)?;
            self.page.steps.push(Step {
                prompted: true,
                file: None,
                block: Some(command.block),
                ..step
            });
        }
        Ok(())
    }

    fn wait(&mut self, step: Step) {
        self.waiting.push(self.page.steps.len());
        self.page.steps.push(step);
        self.is_near = true;
    }

    fn leave(&mut self, line: usize, reason: &str) {
        self.page.not_run.push(NotRun { line, reason: reason.to_string() });
    }

    /// Gives the blocks, in order, to the last steps before them.
    fn settle(&mut self) {
        let waiting = std::mem::take(&mut self.waiting);
        let mut owners = waiting[waiting.len().saturating_sub(self.outputs.len())..].iter();
        for (block, marks) in self.outputs.drain(..) {
            match owners.next() {
                Some(&owner) => {
                    self.page.steps[owner].block = Some(block);
                    self.page.steps[owner].marks.merge(&marks);
                }
                None => self.page.unpaired.push((block, NO_CODE.into())),
            }
        }
    }
}

const NO_CODE: &str = "no Python or shell code comes before this block";

fn new_step(
    language: Language,
    code: String,
    line: usize,
    title: Option<&str>,
    marks: &Marks,
) -> Parsed<Step> {
    let file =
        title.or_else(|| recognize::file_name(&code)).filter(|_| language == Language::Python);
    if let Some(name) = file.filter(|name| !crate::files::stays_inside(name)) {
        return flaw(line, format!("the file name `{name}` leads out of the lesson's folder"));
    }
    let file = file.map(str::to_string);
    Ok(Step { file, marks: marks.clone(), ..Step::new(language, code, line) })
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
