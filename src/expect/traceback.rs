//! Reads the exception out of a block that shows one.

use crate::text::regex;

pub const TRACEBACK: &str = "Traceback (most recent call last)";

/// `text` without the indented lines under each traceback's first.
pub fn without_frames(text: &str) -> String {
    regex!(r"(Traceback \(most recent call last\):\n)(?:[ \t].*\n)*").replace_all(text, "$1").into()
}

/// An expected block that ends in a Python exception.
#[derive(Debug, PartialEq)]
pub struct ShownException {
    /// The block with its frames left out: earlier output, then `Type: message`.
    pub compared: String,
    /// The exception's type as the page spells it.
    pub kind: String,
    /// How many lines of output come before the traceback.
    pub lines_before: usize,
    /// How many lines of frames were left out.
    pub frame_lines: usize,
    /// It is an exception group, whose members have frames of their own.
    pub is_group: bool,
}

impl ShownException {
    /// Accepts CPython's and IPython's tracebacks, and a bare `SomeError: message` line.
    pub fn parse(block: &str) -> Option<Self> {
        let lines: Vec<&str> = block.lines().collect();
        let is_header = |line: &&str| line.contains(TRACEBACK);
        let opens_group = |line: &&str| line.trim_start().starts_with("+ Exception Group Trace");
        if let Some(group) = lines.iter().rposition(opens_group)
            && lines[group..].iter().all(|line| !line.starts_with("Traceback"))
        {
            let before = &lines[..lines.iter().position(is_header).unwrap_or(group)];
            return Self::group(before.join("\n").trim_end(), &lines[group..], group);
        }
        let (start, exception) =
            match (lines.iter().position(is_header), lines.iter().rposition(is_header)) {
                (Some(first), Some(last)) => {
                    let has_rule = first > 0 && lines[first - 1].starts_with("-----");
                    // IPython names the type in its header, and prints frames with no indent.
                    let named =
                        lines[last].split_whitespace().next().filter(|word| *word != "Traceback");
                    let ends_frames = |line: &&str| {
                        kind_of(line).is_some_and(|kind| named.is_none_or(|named| kind == named))
                    };
                    (
                        first - usize::from(has_rule),
                        last + 1 + lines[last + 1..].iter().position(ends_frames)?,
                    )
                }
                _ => {
                    let is_error =
                        |kind: &str| kind.ends_with("Error") || kind.ends_with("Exception");
                    let exception =
                        lines.iter().rposition(|line| kind_of(line).is_some_and(is_error))?;
                    // A syntax error has a frame but no header.
                    let frame =
                        lines[..exception].iter().position(|line| line.starts_with("  File \""));
                    (frame.unwrap_or(exception), exception)
                }
            };
        let before = lines[..start].join("\n");
        Some(Self {
            compared: format!("{}\n{}", before.trim_end(), lines[exception..].join("\n"))
                .trim_start_matches('\n')
                .into(),
            kind: kind_of(lines[exception])?.to_string(),
            lines_before: before.trim_end().lines().count(),
            frame_lines: exception - before.trim_end().lines().count(),
            is_group: false,
        })
    }

    /// `lines` start at the group's header, which is the block's line `start`.
    fn group(before: &str, lines: &[&str], start: usize) -> Option<Self> {
        let is_frame = |line: &str| {
            line.contains(TRACEBACK) || regex!(r"^ *(?:\| {3}|\|? *\.\.\.$)").is_match(line)
        };
        let kept: Vec<&str> =
            lines.iter().filter(|line| !is_frame(line)).map(|line| line.trim_start()).collect();
        let lines_before = before.lines().count();
        Some(Self {
            compared: format!("{before}\n{}", kept.join("\n")).trim_start_matches('\n').into(),
            kind: kind_of(kept.first()?.strip_prefix("| ")?)?.into(),
            lines_before,
            frame_lines: start + lines.iter().position(|line| !is_frame(line))? - lines_before,
            is_group: true,
        })
    }

    /// The exception alone, without the output before it.
    pub fn text(&self) -> String {
        self.compared.lines().skip(self.lines_before).collect::<Vec<_>>().join("\n")
    }
}

fn kind_of(line: &str) -> Option<&str> {
    let found = regex!(r"^([A-Za-z_][A-Za-z0-9_.<>]*)(?::|[ \t]*$)").captures(line)?;
    Some(found.get(1)?.as_str())
}
