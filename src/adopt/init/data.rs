//! The files in a course's folder that its code names.

use std::collections::BTreeSet;
use std::path::Path;

use super::python::modules_in;
use super::{CourseSurvey, InitDraft};
use crate::files::stays_inside;
use crate::text::regex;
use crate::warehouse::table_paths;

pub fn work_out(survey: &CourseSurvey, draft: &mut InitDraft) {
    let steps = survey.pages.iter().flat_map(|found| &found.page.steps);
    let saved: Vec<&str> = steps.filter_map(|step| step.file.as_deref()).collect();
    let (folder, tables) = (survey.folder, table_paths(survey.folder));
    let (mut leftovers, mut out_of_reach) = (Vec::new(), Vec::new());
    for found in survey.lessons() {
        for name in paths_in(&found.code).into_iter().filter(|name| !saved.contains(&name.as_str()))
        {
            let is_of_tables =
                || tables.iter().any(|table| table.iter().next() == Path::new(&name).iter().next());
            if !(stays_inside(&name) && folder.join(&name).exists()) {
                out_of_reach.extend(
                    folder.join(&found.path).with_file_name(&name).is_file().then_some(name),
                );
            } else if is_of_tables() {
                leftovers.push(name);
            } else if !survey.lessons().any(|other| other.path.starts_with(&name)) {
                draft.data.insert(name);
            }
        }
    }
    draft.doubt(leftovers, |names| {
        format!("{names} holds tables, perhaps from a run of yours, and is not under `data`")
    });
    // A file counts as missing only if every mention of it is a read. Any other mention may create it.
    let read = survey.all(regex!(r#"\b(?:read\w*|load|csv|parquet|json|open)\(\s*["']([-\w.][-\w./]*\.(?:csv|tsv|parquet|jsonl?|avro|orc|xlsx))["']\s*[,)]"#));
    let times =
        |name: &str| survey.lessons().map(|found| found.code.matches(name).count()).sum::<usize>();
    let is_missing = |name: &String| {
        times(name) == read.iter().filter(|other| *other == name).count()
            && !folder.join(name).exists()
            && !out_of_reach.contains(name)
    };
    let written = survey.all(regex!(
        r#"(?:\bopen\(\s*["']([^"'\n]+)["'],\s*["'][wax]|\.write\b[^\n]*\(["']([^"'\n]+)["']\))"#
    ));
    let missing = read.iter().filter(|name| is_missing(name) && !written.contains(name));
    draft.doubt(missing.cloned(), |names| format!("the code reads {names}, which is not in this folder. Add the file, and name it under `data`"));
    draft.doubt(out_of_reach, |names| format!("code finds {names} from its page's own folder, and `data` starts at this one. Run `init` in that folder instead"));
}

/// Everything in `code` that may be a relative path. A glob or template is cut back to its folder.
fn paths_in(code: &str) -> BTreeSet<String> {
    let quoted = regex!(r#""([^"\n]+)"|'([^'\n]+)'"#)
        .captures_iter(code)
        .map(|found| found.extract::<1>().1[0]);
    let bare = regex!(r"[-\w.*/]*[./][-\w.*/]*").find_iter(code).map(|word| word.as_str());
    let plain = |word: &str| {
        let parts =
            word.trim_start_matches("./").split('/').take_while(|part| !part.contains(['*', '{']));
        parts.collect::<Vec<_>>().join("/").trim_end_matches('/').to_string()
    };
    let modules = modules_in(code).flat_map(|module| [format!("{module}.py"), module.into()]);
    let names = quoted.chain(bare).map(plain).chain(modules);
    names
        .filter(|name| {
            name.contains(char::is_alphanumeric)
                && !name.starts_with('/')
                && (!name.starts_with('.') || name.starts_with("../"))
        })
        .collect()
}
