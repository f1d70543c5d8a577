//! Finds the packages whose versions changed since a snapshot was recorded.

use std::collections::BTreeSet;

use crate::course::Entry;
use crate::record::Environment;
use crate::report::Check;
use crate::text::some_of;

/// Lists the changed packages in a note on each fault of the lesson, since they are its likeliest cause.
pub fn note_changed_packages(entry: &Entry, python: &Environment, checks: &mut [Check]) {
    let Some(then) = entry.held_to().map(|it| &it.recorded_with).filter(|it| !it.is_empty()) else {
        return;
    };
    let now = python.all_versions();
    let mut names = Vec::from_iter(BTreeSet::from_iter(then.keys().chain(now.keys())));
    names.sort_by_key(|name| !python.required.contains(name));
    let change = |name: &String| match (then.get(name), now.get(name)) {
        (Some(then), Some(now)) => (then != now).then(|| format!("{name} {then} → {now}")),
        (Some(then), None) => Some(format!("{name} {then} is gone")),
        (None, now) => Some(format!("{name} {} is new", now?)),
    };
    let changes = Vec::from_iter(names.into_iter().filter_map(change));
    let note = match changes.is_empty() {
        true => "no package has changed since the snapshot was recorded".into(),
        false => format!("changed since the snapshot was recorded: {}", some_of(&changes, 40)),
    };
    for check in checks.iter_mut().filter(|it| it.status.is_fault()) {
        check.note = Some(check.note.take().map_or(note.clone(), |own| format!("{own}; {note}")));
    }
}
