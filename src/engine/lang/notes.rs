//! Takes out of a step's output the notes that stand around each watched statement.

use crate::engine::launch::Process;
use crate::expect::Output;
use crate::expect::rich::{Display, text_of};
use crate::record::Watched;

pub struct Split {
    /// The output without the notes, and with the text of each display in its place.
    pub printed: Vec<u8>,
    /// Each time that a watched statement ran to its end.
    pub watched: Vec<Watched>,
    pub displays: Vec<Display>,
    pub was_answered: bool,
    /// It asked for something, and the block does not say for sure what is typed.
    pub is_unanswered: bool,
}

/// A note is the process's token, its fields, and a line feed. The first field is the event, the next an id.
pub fn split(mut bytes: &[u8], process: &Process) -> Split {
    let token = process.note_token();
    let hidden = |part: &[u8]| {
        let mut part = part.to_vec();
        process.secrets.hide(&mut part);
        part
    };
    let (mut printed, mut watched, mut displays) = (Vec::new(), Vec::new(), Vec::new());
    // Each statement that has begun, with where its output starts.
    let mut begun: Vec<(usize, usize)> = Vec::new();
    let (mut last_end, mut was_answered, mut is_unanswered) = (0, false, false);
    // `clear_output(wait=True)` was called, and Jupyter clears only when more output comes.
    let mut is_clear_due = false;
    while let Some(start) = memchr::memmem::find(bytes, token.as_bytes()) {
        let (before, note) = (&bytes[..start], &bytes[start + token.len()..]);
        let length = memchr::memchr(b'\n', note).map_or(note.len(), |end| end + 1);
        bytes = &note[length..];
        let fields =
            process.fields(String::from_utf8_lossy(&note[..length]).trim_end_matches('\n'));
        let is_output = fields.first().is_some_and(|event| event == "show" || event == "complain");
        if is_clear_due && (is_output || !before.is_empty()) {
            (printed, displays, begun, last_end, is_clear_due) = Default::default();
        }
        printed.extend(hidden(before));
        let [event, id, values @ ..] = fields.as_slice() else { continue };
        let Ok(id) = id.parse() else { continue };
        let text = |part: &[u8]| Output::from_bytes(part).text().to_string();
        match event.as_str() {
            "begin" => begun.push((id, printed.len())),
            "clear" => (printed, displays, begun, last_end, is_clear_due) = Default::default(),
            "clear later" => is_clear_due = true,
            "complain" => {}
            "answered" => was_answered = true,
            "unanswered" => is_unanswered = true,
            "show" => {
                let [kind, data] = values else { continue };
                let data = serde_json::from_str(data).unwrap_or_default();
                let Some(shown) = text_of(&data) else {
                    let place = text(&printed).len();
                    displays.push(Display { kind: kind.clone(), data, bytes: place..place });
                    continue;
                };
                printed.extend(printed.last().is_some_and(|last| *last != b'\n').then_some(b'\n'));
                let start = text(&printed).len();
                printed.extend(shown.bytes().chain([b'\n']));
                displays.push(Display {
                    kind: kind.clone(),
                    data,
                    bytes: start..start + shown.len() + 1,
                });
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
    if is_clear_due && !bytes.is_empty() {
        (printed, displays) = Default::default();
    }
    printed.extend(hidden(bytes));
    Split { printed, watched, displays, was_answered, is_unanswered }
}
