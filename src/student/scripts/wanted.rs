//! The files that a lesson has a student write.

use std::path::Path;

use crate::course::Entry;
use crate::engine::scripts_of;
use crate::page::{Exercise, Language};

#[derive(Clone)]
pub struct Wanted {
    /// The names that the file may have. Messages use the first.
    pub names: Vec<String>,
    /// The indexes of the page's steps that the file replaces.
    pub steps: Vec<usize>,
    pub kind: WantedKind,
    pub language: Language,
    /// What the page shows of the file: its code, or an exercise's starter and tests.
    pub text: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum WantedKind {
    /// A script whose name and code are on the page.
    Named,
    /// All the page's code in one language that has no file name. A student need not save it.
    Unnamed,
    Exercise,
}

impl Wanted {
    pub fn name(&self) -> &str {
        &self.names[0]
    }
}

pub fn wanted(entry: &Entry) -> Vec<Wanted> {
    let (steps, exercises) = (&entry.page.steps, &entry.page.exercises);
    let of_steps = |names: Vec<String>, members: Vec<usize>, kind| Wanted {
        names,
        kind,
        language: steps[members[0]].language,
        text: Vec::from_iter(members.iter().map(|&member| &*steps[member].code)).join("\n"),
        steps: members,
    };
    let (mut wanted, mut taken): (Vec<Wanted>, Vec<usize>) = Default::default();
    for members in scripts_of(steps) {
        let first = &steps[members[0]];
        let Some(name) = first.file.clone() else { continue };
        taken.extend(&members);
        // A page may write one file again and again, and the student has only its last form.
        wanted.retain(|earlier| earlier.name() != name);
        if !first.hidden && exercises.iter().all(|exercise| exercise.file != name) {
            wanted.push(of_steps(vec![name], members, WantedKind::Named));
        }
    }
    let page_name = Path::new(&entry.page.name);
    let stem = page_name.file_stem().unwrap_or_default().to_string_lossy();
    for language in Language::all() {
        let is_member = |place: &usize| {
            let step = &steps[*place];
            step.language == language
                && !step.hidden
                && step.marks.skip.is_none()
                && step.exercise.is_none()
                && !taken.contains(place)
        };
        let members: Vec<usize> = (0..steps.len()).filter(is_member).collect();
        let Some(first) = members.first().map(|&first| &steps[first]) else { continue };
        let extension = match entry.page.is_recorded() && first.kernel.is_some() {
            true => page_name.extension().and_then(|it| it.to_str()),
            false => language.extension(),
        };
        let Some(extension) = extension else { continue };
        // A student who has no Jupyter may save the cells as a script.
        let extensions = std::iter::once(extension).chain(language.extension());
        let names =
            extensions.flat_map(|end| [&*entry.id, &stem].map(|name| format!("{name}.{end}")));
        wanted.push(of_steps(names.collect(), members, WantedKind::Unnamed));
    }
    // What follows an exercise may rest on its solution, so only its tests judge that part of the page.
    let first_exercise = steps.iter().position(|step| step.exercise.is_some());
    wanted
        .retain(|it| it.steps.iter().all(|&step| first_exercise.is_none_or(|first| step < first)));
    wanted.extend(exercises.iter().map(of_an_exercise));
    wanted
}

fn of_an_exercise(exercise: &Exercise) -> Wanted {
    let shown = exercise.starter.iter().chain(exercise.tests.iter().map(|test| &test.code));
    Wanted {
        names: vec![exercise.file.clone()],
        steps: Vec::new(),
        kind: WantedKind::Exercise,
        language: Language::of_file(&exercise.file).unwrap_or(Language::Python),
        text: Vec::from_iter(shown.map(String::as_str)).join("\n"),
    }
}
