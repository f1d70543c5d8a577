//! Pairs each section of a snapshot with the check or table of a run that it describes.
//!
//! A section has no line number, and its title may be out of date, so its contents are matched as
//! well as its title.

use std::collections::HashSet;

use super::{Observations, Observed};
use crate::snapshot::{Field, Key, LessonSnapshot, MaskLabels, Section, Subject, Verdict};

pub struct SectionPair<'a> {
    pub stored: Option<&'a Section>,
    pub seen: Option<&'a Observed>,
    /// The line on the page. For a section with no counterpart in the run, the line of the most
    /// similar check.
    pub line: Option<usize>,
    pub mismatch: Option<SectionFlaw>,
}

pub enum SectionFlaw {
    /// One side is missing, or these fields differ.
    Differs(Vec<Key>),
    /// An id differs from the id that its label stands for. Has the field's key, the stored line
    /// and the message.
    Mislabelled(Key, String, String),
    /// The step's section is out of order among those of the other steps.
    Moved,
}

type PairingTest<'a> = dyn Fn(&Section, &Observed) -> bool + 'a;

pub fn pairs<'a>(stored: &'a LessonSnapshot, seen: &'a Observations) -> Vec<SectionPair<'a>> {
    let stored: Vec<&Section> =
        stored.sections.iter().filter(|it| seen.covers(it.subject)).collect();
    let (seen, lines) = (&seen.sections, &seen.lines);
    let partners = partners(&stored, seen);
    let (mut all, mut labels, mut latest) = (Vec::new(), MaskLabels::default(), None);
    for (section, partner) in stored.iter().zip(&partners) {
        let keys = differing_keys(section, partner.map(|partner| &seen[partner]));
        let is_step = section.subject == Subject::Step;
        let mismatch = match partner {
            _ if !keys.is_empty() => Some(SectionFlaw::Differs(keys)),
            Some(_) if is_step && *partner < latest => Some(SectionFlaw::Moved),
            Some(partner) => mislabelled(section, &seen[*partner], &mut labels),
            None => None,
        };
        latest = if is_step { latest.max(*partner) } else { latest };
        let line = partner.map_or_else(|| likeliest_line(section, lines), |it| seen[it].line);
        all.push(SectionPair {
            stored: Some(section),
            seen: partner.map(|it| &seen[it]),
            line,
            mismatch,
        });
    }
    let taken: HashSet<usize> = partners.into_iter().flatten().collect();
    for (_, new) in
        seen.iter().enumerate().filter(|(place, it)| it.is_held() && !taken.contains(place))
    {
        let keys = new.fields.keys().copied().filter(|key| !new.proved.contains(key)).collect();
        all.push(SectionPair {
            stored: None,
            seen: Some(new),
            line: new.line,
            mismatch: Some(SectionFlaw::Differs(keys)),
        });
    }
    all
}

/// The page line for a section with no counterpart: that of the check with the most similar title.
/// For a table it is the last step's line, since that step most likely used to change the table.
fn likeliest_line(section: &Section, lines: &[(Subject, String, usize)]) -> Option<usize> {
    let subject = if section.subject == Subject::Table { Subject::Step } else { section.subject };
    let likeness = |title: &str| match section.subject {
        Subject::Table => 0.0,
        _ => strsim::sorensen_dice(title, &section.title),
    };
    let alike = lines
        .iter()
        .filter(|(own, ..)| *own == subject)
        .map(|(_, title, line)| (likeness(title), *line));
    Some(alike.max_by(|one, other| one.0.total_cmp(&other.0))?.1)
}

/// For each section, the index in `seen` of its counterpart.
fn partners(stored: &[&Section], seen: &[Observed]) -> Vec<Option<usize>> {
    let judged_titles: HashSet<&str> = seen
        .iter()
        .filter(|it| it.verdict != Some(Verdict::NotJudged))
        .map(|it| it.title.as_str())
        .collect();
    let has_title = |section: &Section, seen: &Observed| match section.subject {
        Subject::Table => section.is_table(&seen.title),
        _ => section.title == seen.title,
    };
    // All unjudged checks have the same fields. So if a judged check has the title of an unjudged
    // section, that section must not pair with a check of another title.
    let may_be_retitled = |section: &Section, seen: &Observed| {
        seen.is_held()
            && section.subject != Subject::Table
            && !(section.verdict() == Some(Verdict::NotJudged)
                && judged_titles.contains(&*section.title))
    };
    let holds = |section: &Section, seen: &Observed| differing_keys(section, Some(seen)).is_empty();
    let is_same = |section: &Section, seen: &Observed| {
        section.subject == seen.subject
            && (has_title(section, seen) || may_be_retitled(section, seen))
            && holds(section, seen)
    };

    let held: Vec<usize> = (0..seen.len()).filter(|&place| seen[place].is_held()).collect();
    if held.len() == stored.len()
        && stored.iter().zip(&held).all(|(it, &place)| is_same(it, &seen[place]))
    {
        return held.into_iter().map(Some).collect();
    }
    let (mut partners, mut is_taken) = (vec![None; stored.len()], vec![false; seen.len()]);
    // The ways to pair a section, from the most reliable to the least.
    let tests: [&PairingTest; 6] = [
        &|section, seen| has_title(section, seen) && seen.is_held() && holds(section, seen),
        &|section, seen| has_title(section, seen) && seen.is_held(),
        &is_same,
        &has_title,
        &|section, seen| may_be_retitled(section, seen) && section.verdict() == seen.verdict,
        &may_be_retitled,
    ];
    for test in tests {
        let mut start = 0;
        for (section, partner) in stored.iter().zip(&mut partners) {
            let mut free = (start..seen.len()).chain(0..start).filter(|&place| !is_taken[place]);
            let fits = |&place: &usize| {
                seen[place].subject == section.subject && test(section, &seen[place])
            };
            *partner = partner.or_else(|| free.find(fits));
            if let Some(place) = *partner {
                (is_taken[place], start) = (true, place + 1);
            }
        }
    }
    partners
}

fn differing_keys(section: &Section, seen: Option<&Observed>) -> Vec<Key> {
    // A value that varies, such as a size, may by chance be the one that a false block shows.
    let may_hold_by_chance = section.verdict() == Some(Verdict::False)
        && seen.is_some_and(|it| it.verdict.is_none())
        && section.has_masks();
    let differs = |field: &&Field| {
        let is_excused = field.key == Key::Verdict && may_hold_by_chance;
        !is_excused && !field.fits(seen.map_or("", |it| it.text(field.key)))
    };
    let mut keys: Vec<Key> = section.fields.iter().filter(differs).map(|field| field.key).collect();
    if let Some(seen) = seen {
        let is_new = |key: &&Key| !seen.proved.contains(key) && section.field(**key).is_none();
        keys.extend(seen.fields.keys().filter(is_new));
    }
    keys.sort();
    keys
}

fn mislabelled(section: &Section, seen: &Observed, labels: &mut MaskLabels) -> Option<SectionFlaw> {
    section.fields.iter().find_map(|field| {
        let (line, cause) = field.bind(seen.text(field.key), labels)?;
        Some(SectionFlaw::Mislabelled(field.key, line.to_string(), cause))
    })
}
