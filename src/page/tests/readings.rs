//! Checks how the pages in `tests/readings` are read. `docs/development.md` describes those files' format.

use std::fs;
use std::path::Path;

use crate::course::Settings;
use crate::page::{Origin, Page, Step};

const SIGN: &str = "%%%% ";

fn lines_of(step: &Step) -> Vec<(usize, String)> {
    let flags = [
        (step.hidden, ", hidden".to_string()),
        (step.marks.doubt.is_some(), ", in doubt".into()),
        (step.marks.may_fail, ", may fail".into()),
        (step.file.is_some(), format!(", saved as {}", step.file.as_deref().unwrap_or(""))),
        (
            step.marks.skip.is_some(),
            format!(", skipped since {}", cause(step.marks.skip.as_deref().unwrap_or(""))),
        ),
    ];
    let flags = String::from_iter(flags.into_iter().filter(|(has, _)| *has).map(|(_, flag)| flag));
    let code = (step.line, format!("{}{flags} ({}): {:?}", step.language, step.why, step.code));
    let block =
        step.written_block().map(|it| (it.span.line, format!("block ({}): {:?}", it.why, it.text)));
    let values = step.values.iter().map(|it| (it.line, format!("value: {:?}", it.text)));
    [code].into_iter().chain(block).chain(values).collect()
}

/// A reason, without the advice that follows it.
fn cause(reason: &str) -> &str {
    reason.split(';').next().unwrap()
}

fn reading(page: &Page) -> String {
    let mut lines = Vec::from_iter(page.steps.iter().flat_map(lines_of));
    lines.extend(
        page.unjudged.iter().map(|it| (it.line, format!("skipped: {}", cause(&it.reason)))),
    );
    lines.extend(page.not_run.iter().map(|it| (it.line, format!("not run: {}", it.reason))));
    lines.extend(page.omissions.iter().map(|it| {
        (it.line, format!("omission of {:?}, shown until {}", it.names, it.shown_until))
    }));
    lines.iter().map(|(line, text)| format!("{line} {text}\n")).collect()
}

/// The file of cases, with each `reads as` section replaced by how its page is actually read.
fn read_again(cases: &str) -> String {
    let top = tempfile::tempdir().unwrap();
    let course = top.path().join("course");
    let (mut new, mut page) = (String::new(), None);
    for section in cases.split(&format!("\n{SIGN}")) {
        let (name, text) = section.split_once('\n').unwrap_or((section, ""));
        if new.is_empty() {
            new += section;
        } else if name == "reads as" {
            new += &format!("\n{SIGN}{name}\n{}", page.take().unwrap());
        } else {
            new += &format!("\n{SIGN}{section}");
            let file = course.join(name.trim_start_matches("file "));
            fs::create_dir_all(course.join("docs")).unwrap();
            fs::write(&file, text).unwrap();
            page = (!name.starts_with("file ")).then(|| reading_of(&file, &course));
        }
    }
    assert!(page.is_none(), "the last page has no `reads as`");
    new
}

fn reading_of(file: &Path, course: &Path) -> String {
    let toml = fs::read_to_string(course.join("course.toml")).unwrap_or("format = 1".into());
    let adaptation = Settings::parse("course.toml".as_ref(), &toml).unwrap().adaptation;
    let origin =
        Origin { course: Some(course), adaptation: Some(&adaptation), ..Origin::default() };
    match Page::read(file, origin) {
        Ok(page) => reading(&page),
        Err(error) => format!("refused{}\n", error.to_string().replace(file.to_str().unwrap(), "")),
    }
}

#[test]
fn each_page_is_read_as_its_case_says() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/readings");
    let (mut diffs, mut count) = (String::new(), 0);
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let old = fs::read_to_string(&file).unwrap().replace("\r\n", "\n");
        let new = read_again(&old);
        if new != old {
            diffs += &crate::text::file_diff(&file.to_string_lossy(), &old, &new);
            if std::env::var_os("REWRITE_READINGS").is_some() {
                fs::write(&file, new).unwrap();
            }
        }
        count += 1;
    }
    assert!(count > 0 && diffs.is_empty(), "\n{diffs}");
}
