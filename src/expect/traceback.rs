//! Reads Python's tracebacks, as CPython and IPython print them and as pages shorten them.

use crate::text::regex;

pub const TRACEBACK: &str = "Traceback (most recent call last)";

/// A text with the first line and the frames of each traceback taken out.
#[derive(Default)]
pub struct Frameless {
    pub text: String,
    /// Each run of lines that was taken out: the number of lines of `text` before it, and the run's text.
    pub frames: Vec<(usize, String)>,
    /// The lines of `text` at which a traceback's exception starts.
    pub exceptions: Vec<usize>,
    /// The first line that stands among the frames but is not part of a frame.
    pub stray_line: Option<String>,
}

/// The last exception that a block shows.
#[derive(Debug, PartialEq)]
pub struct ShownException {
    /// The exception's type as the page spells it.
    pub kind: String,
    /// `Type: message`, and whatever follows.
    pub text: String,
    /// The exception is an exception group, whose members have frames of their own.
    pub is_group: bool,
}

impl Frameless {
    pub fn new(text: &str) -> Self {
        if !regex!(r#"Traceback \(most|(?m:^ *(?:File "|Cell In))"#).is_match(text) {
            return Self { text: text.into(), ..Self::default() };
        }
        let lines: Vec<&str> = text.lines().collect();
        let (mut whole, mut kept, mut row) = (Self::default(), Vec::new(), 0);
        while row < lines.len() {
            let rest = &lines[row..];
            let is_group = rest[0].trim_start().starts_with("+ Exception Group Traceback");
            let Some(length) = (if is_group { Some(1) } else { length_of_frames(rest) }) else {
                kept.push(rest[0]);
                row += 1;
                continue;
            };
            // The blank lines and IPython's line of dashes above a traceback belong to the traceback.
            let is_above = |line: &&&str| line.trim().is_empty() || line.starts_with("-----");
            let above = kept.iter().rev().take_while(is_above).count().min(row);
            kept.truncate(kept.len() - above);
            whole.take_out(kept.len(), &lines[row - above..row + length]);
            whole.exceptions.push(kept.len());
            whole.stray_line = whole.stray_line.take().or(stray_line(&rest[..length]));
            row += length;
            let in_group = |line: &&&str| is_group && regex!(r"^ *(?:[|+]|\.\.\.$)").is_match(line);
            for line in lines[row..].iter().take_while(in_group) {
                if line.contains(TRACEBACK) || regex!(r"^ *(?:\| {3}|\|? *\.\.\.$)").is_match(line)
                {
                    whole.take_out(kept.len(), &[line]);
                } else {
                    kept.push(line.trim_start());
                }
                row += 1;
            }
        }
        Self { text: kept.join("\n"), ..whole }
    }

    fn take_out(&mut self, place: usize, lines: &[&str]) {
        match self.frames.last_mut() {
            Some((last, frames)) if *last == place => frames.extend(["\n", &lines.join("\n")]),
            _ => self.frames.push((place, lines.join("\n"))),
        }
    }

    /// Maps the index of a line of `text` to its index in the original text.
    pub fn original_row(&self, row: usize) -> usize {
        let before = self.frames.iter().filter(|(place, _)| *place <= row);
        row + before.map(|(_, frames)| frames.split('\n').count()).sum::<usize>()
    }

    /// The lines of `text` at which the exceptions of the last chain start, causes first.
    pub fn last_chain(&self) -> &[usize] {
        let lines: Vec<&str> = self.text.lines().collect();
        let is_first = |row: &usize| {
            let above = row.checked_sub(1).and_then(|above| lines.get(above));
            !above.is_some_and(|line| {
                line.starts_with("During handling of the above exception")
                    || line.starts_with("The above exception was the direct cause")
            })
        };
        &self.exceptions[self.exceptions.iter().rposition(is_first).unwrap_or(0)..]
    }
}

/// If a traceback starts at the first line: how many lines come before its exception.
fn length_of_frames(lines: &[&str]) -> Option<usize> {
    /// Python cuts a traceback off at 1,000 frames, of up to four lines each.
    const MOST_LINES: usize = 5000;
    let mut below = lines.iter().take(MOST_LINES).skip(1);
    let end = if lines[0].contains(TRACEBACK) {
        // IPython names the type in its first line, and prints frames with no indent.
        let named = lines[0].split_whitespace().next().filter(|word| *word != "Traceback");
        below.position(|line| kind_of(line).is_some_and(|kind| named.is_none_or(|it| it == kind)))
    } else if regex!(r#"^ *(?:File "|Cell In)"#).is_match(lines[0]) {
        // A syntax error has a frame, but no `Traceback` line above it.
        let end = below.position(|line| kind_of(line).is_some() && !line.starts_with(' '));
        end.filter(|&end| kind_of(lines[end + 1]).is_some_and(is_error))
    } else {
        None
    };
    Some(end? + 1)
}

/// The first line that is neither a frame's location nor its code. Code is indented or numbered,
/// but the line after `File "…"` counts as code anyway, since a page may have lost the indent.
fn stray_line(frames: &[&str]) -> Option<String> {
    let is_place = |line: &str| {
        regex!(r"^(?:File |Cell In|Input In|\S*[./\\]\S* in |[0-9]+ frames$)").is_match(line)
    };
    let is_ipython = frames[0].contains(TRACEBACK) && !frames[0].trim().starts_with(TRACEBACK);
    let is_stray = |pair: &&[&str]| {
        pair[1].starts_with(|c: char| c.is_alphabetic() || (c.is_numeric() && !is_ipython))
            && !is_place(pair[1])
            && !pair[0].starts_with("File \"")
    };
    Some(frames.windows(2).find(is_stray)?[1].into())
}

impl ShownException {
    /// Accepts a traceback, or a bare `SomeError: message` line.
    pub fn parse(block: &str) -> Option<Self> {
        let frameless = Frameless::new(block);
        let lines: Vec<&str> = frameless.text.lines().collect();
        let start = match frameless.exceptions.last() {
            Some(&start) => start,
            None if block.contains(TRACEBACK) => return None,
            None => lines.iter().rposition(|line| kind_of(line).is_some_and(is_error))?,
        };
        let in_group = lines.get(start)?.strip_prefix("| ");
        Some(Self {
            kind: kind_of(in_group.unwrap_or(lines[start]))?.into(),
            text: lines[start..].join("\n"),
            is_group: in_group.is_some(),
        })
    }
}

fn kind_of(line: &str) -> Option<&str> {
    let found = regex!(r"^([A-Za-z_][A-Za-z0-9_.<>]*)(?::|[ \t]*$)").captures(line)?;
    Some(found.get(1)?.as_str())
}

fn is_error(kind: &str) -> bool {
    kind.ends_with("Error") || kind.ends_with("Exception")
}
