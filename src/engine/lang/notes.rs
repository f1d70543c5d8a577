//! Separates a step's output from the notes that the harness wrote into it, which mark watched
//! statements, displays and typed answers.

use crate::engine::launch::Process;
use crate::expect::Output;
use crate::expect::rich::Display;
use crate::record::Watched;

#[derive(Default)]
pub struct Split {
    /// The output without the notes, and with the text of each display in its place.
    pub printed: Vec<u8>,
    /// One entry for each time that a watched statement ran to its end.
    pub watched: Vec<Watched>,
    pub displays: Vec<Display>,
    pub was_answered: bool,
    pub answers: Vec<(String, String)>,
    /// The step asked for input, and its block does not show for certain what to type.
    pub is_unanswered: bool,
    /// A line of the block was typed as input, although nothing shows that this line is an answer.
    pub is_guessed: bool,
}

/// Splits `bytes` into output and notes. A note is the process's token, hex fields and a line feed. The
/// first field names the event, and the second is an id.
pub fn split(mut bytes: &[u8], process: &Process) -> Split {
    let token = process.note_token();
    let hidden = |part: &[u8]| {
        let mut part = part.to_vec();
        process.secrets.hide(&mut part);
        part
    };
    let (mut printed, mut watched, mut displays) = (Vec::new(), Vec::new(), Vec::new());
    // The id of each watched statement that has begun and not ended, and the offset of its output.
    let mut begun: Vec<(usize, usize)> = Vec::new();
    let (mut last_end, mut split) = (0, Split::default());
    while let Some(start) = memchr::memmem::find(bytes, token.as_bytes()) {
        let (before, note) = (&bytes[..start], &bytes[start + token.len()..]);
        let length = memchr::memchr(b'\n', note).map_or(note.len(), |end| end + 1);
        bytes = &note[length..];
        let fields =
            process.fields(String::from_utf8_lossy(&note[..length]).trim_end_matches('\n'));
        printed.extend(hidden(before));
        let [event, id, values @ ..] = fields.as_slice() else { continue };
        let Ok(id) = id.parse() else { continue };
        let text = |part: &[u8]| Output::from_bytes(part).text().to_string();
        match event.as_str() {
            "begin" => begun.push((id, printed.len())),
            "clear" => (printed, displays, begun, last_end) = Default::default(),
            "answered" => {
                split.was_answered = true;
                if let [question, answer] = values {
                    split.answers.push((question.clone(), answer.clone()));
                }
            }
            "unanswered" => split.is_unanswered = true,
            "guessed" => split.is_guessed = true,
            "show" => {
                let [kind, name, data] = values else { continue };
                let data = serde_json::from_str(data).unwrap_or_default();
                let mut display =
                    Display { kind: kind.clone(), name: name.clone(), data, bytes: 0..0 };
                let shown = display.text();
                let is_mid_line = printed.last().is_some_and(|last| *last != b'\n');
                printed.extend((is_mid_line && !shown.is_empty()).then_some(b'\n'));
                // A kernel's output is valid UTF-8, so these offsets still hold once the bytes are decoded.
                display.bytes = printed.len()..printed.len() + shown.len();
                printed.extend(shown.bytes());
                displays.push(display);
            }
            "end" => {
                let Some(place) = begun.iter().rposition(|(open, _)| *open == id) else { continue };
                let from = begun.remove(place).1;
                let before = text(&printed[last_end.min(from)..from]);
                let (values, aside) = values.split_at(values.len().min(2));
                watched.push(Watched {
                    id,
                    before,
                    printed: text(&printed[from..]),
                    values: values.to_vec(),
                    aside: aside.first().cloned(),
                    is_cut_off: false,
                });
                last_end = printed.len();
            }
            _ => watched.push(Watched { id, is_cut_off: true, ..Watched::default() }),
        }
    }
    printed.extend(hidden(bytes));
    Split { printed, watched, displays, ..split }
}
