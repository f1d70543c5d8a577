//! One test for each lesson and engine, and for each declared mistake.
//!
//! `LESSONCHECK_PAGES=DIR` checks the pages in DIR in place of the bundled ones.

#[path = "../../lessons/mod.rs"]
mod lessons;
mod mistakes;
mod mutants;
mod own_scripts;

use std::path::PathBuf;

use lessoncheck::testing::{self, Engine, LessonRun};
use libtest_mimic::{Arguments, Failed, Trial};

const ENGINES: [(Engine, &str); 2] = [(Engine::Native, "native"), (Engine::Script, "python")];

fn main() -> std::process::ExitCode {
    let course = lessons::course();
    let mut trials = Vec::new();
    for (engine, label) in ENGINES {
        for id in course.ids().into_iter().map(String::from) {
            trials.push(Trial::test(test_name(&id, label), move || check_lesson(&id, engine)));
        }
        for (id, code) in testing::mistakes(&course) {
            let (name, id, code) = (
                test_name(id, &format!("{label}_mistake_{code}")),
                id.to_string(),
                code.to_string(),
            );
            trials.push(Trial::test(name, move || {
                mistakes::check(&id, &code, engine).map_err(|error| format!("{error:#}").into())
            }));
        }
    }
    for id in course.ids().into_iter().map(String::from) {
        trials.push(Trial::test(test_name(&id, "python_own_scripts"), move || {
            own_scripts::check(&id).map_err(|error| format!("{error:#}").into())
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn test_name(id: &str, what: &str) -> String {
    format!("{id}::{what}").replace('-', "_")
}

fn check_lesson(id: &str, engine: Engine) -> Result<(), Failed> {
    let pages = std::env::var_os("LESSONCHECK_PAGES")
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from);
    let run = LessonRun::new(&lessons::course(), id, engine, pages.as_deref())
        .map_err(|error| format!("{error:#}"))?;
    // The verdict comes first, so no accepted snapshot can turn a false block or fact green.
    if let Some(report) = run.failure() {
        return Err(report.into());
    }
    match engine {
        Engine::Native => check_snapshots(&id.replace('-', "_"), &run),
        // Only this engine compares every line.
        Engine::Script if pages.is_none() => mutants::check(id, &run)?,
        Engine::Script => {}
    }
    Ok(())
}

fn check_snapshots(lesson: &str, run: &LessonRun) {
    insta::with_settings!({ snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true }, {
        for (number, transcript) in (1..).zip(run.transcripts()) {
            insta::assert_snapshot!(format!("{lesson}_step_{number}"), transcript);
        }
        insta::assert_snapshot!(format!("{lesson}_tree"), run.tree());
    });
}
