//! The keys that decide how the pages are read: `tabs` and `example-values`.

use anyhow::Result;

use super::pages::groups;
use super::{CourseSurvey, InitDraft};
use crate::expect::varying::{Shape, copyable};
use crate::page::{Adaptation, Language, Page, Step, Tab};
use crate::text::regex;

/// Sets `tabs` and `example-values` where needed, and makes `survey` read its pages again with those keys.
pub fn work_out(survey: &mut CourseSurvey, draft: &mut InitDraft) -> Result<()> {
    let mut adaptation = Adaptation::default();
    for found in survey.lessons() {
        for group in found.page.tabs.iter().filter(|group| needs_a_choice(group, &found.page)) {
            // A first tab that only starts a program still shows what the others are for.
            let can_run = |tab: &&Tab| {
                has_a_step(tab, &found.page) || has_only_illustrations(tab, &found.page)
            };
            if adaptation.chosen(group).is_none() {
                adaptation.tabs.extend(group.iter().find(can_run).map(|tab| tab.label.clone()));
            }
        }
    }
    let shows_an_id =
        |step: &Step| step.written_block().is_some_and(|it| !it.is_recorded && has_an_id(&it.text));
    adaptation.has_example_values =
        !survey.is_bundled && survey.lessons().any(|it| it.page.steps.iter().any(shows_an_id));
    if adaptation.has_example_values {
        draft.set("example-values", true);
    }
    draft.set_list("tabs", adaptation.tabs.clone());
    if adaptation.has_example_values || !adaptation.tabs.is_empty() {
        survey.adapt(adaptation)?;
    }
    note_what_code_assumes(survey, draft);
    Ok(())
}

/// Whether a tab after the first has code that would run.
fn needs_a_choice(group: &[Tab], page: &Page) -> bool {
    group[1..].iter().any(|tab| has_a_step(tab, page))
}

fn has_a_step(tab: &Tab, page: &Page) -> bool {
    page.steps.iter().any(|step| tab.lines.contains(&step.line))
}

fn has_only_illustrations(tab: &Tab, page: &Page) -> bool {
    page.not_run.iter().any(|item| tab.lines.contains(&item.line) && item.reason.contains("prompt"))
}

/// Whether `text` has a UUID, or an id of at least 14 digits. A shorter number may be a count or a time.
fn has_an_id(text: &str) -> bool {
    copyable(text)
        .iter()
        .any(|it| it.shape == Shape::Uuid || (it.shape == Shape::Id && it.range.len() >= 14))
}

fn note_what_code_assumes(survey: &CourseSurvey, draft: &mut InitDraft) {
    draft.doubt(survey.all(regex!(r"(\{\{ +[\w.]+ +\}\})")), |names| {
        format!("the code has {names}. If a site fills that in, give the value under [replace]")
    });
    replace_unshown_files(survey, draft);
    if !survey.all(regex!(r"\b(random\.[a-z]+)\(")).is_empty() && !survey.has("seed(") {
        draft.doubts.push("the code draws random numbers with no seed. With `seed = 0`, snapshots hold what it makes of them".into());
    }
}

/// Handles ids and file names that the code copies from the author's run, though no block shows them.
/// The author may have taken such a name from a file browser, and expects readers to do the same.
fn replace_unshown_files(survey: &CourseSurvey, draft: &mut InitDraft) {
    let typed = regex!(concat!(
        r#"(?i)(?:snapshot[-_ ]id\W{0,4}|version as of )([0-9]{14,})"#,
        r#"|(["']?[-\w./:]*[0-9a-f]{12}[-\w]*\.(?:avro|parquet|metadata\.json)["']?)"#
    ));
    let (mut replaced, mut others) = (Vec::new(), Vec::new());
    for page in survey.lessons().map(|found| &found.page) {
        for step in page.steps.iter().filter(|step| step.copies.is_empty()) {
            for text in groups(typed, &step.code).into_iter().filter(|text| has_an_id(text)) {
                let is_shown = page
                    .steps
                    .iter()
                    .filter_map(Step::written_block)
                    .any(|it| it.text.contains(&text));
                let name = text.trim_matches(['"', '\'']).to_string();
                let is_quoted = name.len() + 2 == text.len();
                match newest_file_like(&name) {
                    _ if survey.file_named(name.trim_start_matches("./")).is_some() => {}
                    Some(code) if is_quoted && step.language == Language::Python && !is_shown => {
                        draft.replace.insert(text, code);
                        replaced.push(name);
                    }
                    _ => others.push(name),
                }
            }
        }
    }
    draft.doubt(replaced, |names| {
        format!("the code has {names} from its author's run, and no output above shows that. [replace] takes the newest file of that form")
    });
    draft.doubt(others, |ids| {
        format!("the code has {ids} from its author's run, and no output above shows that. [replace] can put code in its place")
    });
}

/// A Python expression for the newest file whose name or relative path differs from `name` only in its ids.
fn newest_file_like(name: &str) -> Option<String> {
    let mut pattern = name.trim_start_matches("./").to_string();
    for id in copyable(&pattern).into_iter().rev() {
        pattern.replace_range(id.range, "*");
    }
    let newest = format!(
        "max(__import__('pathlib').Path().rglob('{pattern}'), key=lambda file: file.stat().st_mtime_ns)"
    );
    (!name.starts_with('/') && !name.contains("..") && !name.contains(':'))
        .then(|| newest + if name.contains('/') { ".as_posix()" } else { ".name" })
}
