//! Takes out of a step's output the notes that stand around each watched statement.

use crate::engine::launch::hex;
use crate::expect::Output;
use crate::record::Watched;

/// The output without the notes, and each time that a watched statement ran to its end.
///
/// A note is `token`, its fields, and a line feed. The first field is the event, the next an id.
pub fn split(mut bytes: &[u8], token: &str) -> (Vec<u8>, Vec<Watched>) {
    let (mut printed, mut watched) = (Vec::new(), Vec::new());
    // Each statement that has begun, with where its output starts.
    let mut begun: Vec<(usize, usize)> = Vec::new();
    let mut last_end = 0;
    while let Some(start) = memchr::memmem::find(bytes, token.as_bytes()) {
        let (before, note) = (&bytes[..start], &bytes[start + token.len()..]);
        let length = memchr::memchr(b'\n', note).map_or(note.len(), |end| end + 1);
        printed.extend(before);
        bytes = &note[length..];
        let fields = hex::decode(String::from_utf8_lossy(&note[..length]).trim_end_matches('\n'));
        let [event, id, values @ ..] = fields.as_slice() else { continue };
        let Ok(id) = id.parse() else { continue };
        let text = |part: &[u8]| Output::from_bytes(part).text().to_string();
        match event.as_str() {
            "begin" => begun.push((id, printed.len())),
            "end" => {
                let Some(place) = begun.iter().rposition(|(open, _)| *open == id) else { continue };
                let from = begun.remove(place).1;
                let before = text(&printed[last_end.min(from)..from]);
                let values = values.to_vec();
                watched.push(Watched {
                    id,
                    before,
                    printed: text(&printed[from..]),
                    values,
                    is_cut_off: false,
                });
                last_end = printed.len();
            }
            _ => watched.push(Watched { id, is_cut_off: true, ..Watched::default() }),
        }
    }
    printed.extend(bytes);
    (printed, watched)
}
