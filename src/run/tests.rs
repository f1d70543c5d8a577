//! The scheduler, on an engine that starts no process.

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Result;

use super::shared::RunRequest;
use super::stores::Stores;
use super::{Folders, Options, Results, schedule};
use crate::course::{Course, Entry, Plan};
use crate::engine::{Engine, Job, Onlooker, Start, Wording, Workbench};
use crate::expect::Output;
use crate::page::Step;
use crate::panics::locked;
use crate::progress::Progress;
use crate::record::{Ending, EngineKind, Observation, StepRun};

/// Each step adds its code to a file of the state, and prints that file.
#[derive(Default)]
struct Fake {
    ran: Mutex<Vec<String>>,
    is_confined: bool,
    /// The step with this code crashes, for a reason that no key can see.
    crashing: &'static str,
    /// A setting that goes into each job.
    secret: &'static str,
}

impl Engine for Fake {
    fn kind(&self) -> EngineKind {
        EngineKind::Script
    }

    fn job(&self, entry: &Entry, steps: &[Step]) -> Job {
        let secrets = self.secret.split_whitespace().map(Into::into).collect();
        Job { secrets, ..Job::new(entry, steps) }
    }

    fn run(
        &self,
        job: &Job,
        _: Wording,
        bench: &mut Workbench,
        _: Start,
        _: Onlooker,
    ) -> Result<Vec<StepRun>> {
        let mut runs = Vec::new();
        for code in job.steps.iter().map(|step| step.code.trim()) {
            locked(&self.ran).push(code.into());
            let file = bench.work().join("log");
            let log = std::fs::read_to_string(&file).unwrap_or_default() + code;
            std::fs::write(file, &log)?;
            let crashes = code == self.crashing;
            let ending = if crashes { Ending::Stopped("crash".into()) } else { Ending::Finished };
            runs.push(StepRun { output: Output::new(log), ..StepRun::ended(ending) });
        }
        Ok(runs)
    }

    fn is_confined(&self) -> bool {
        self.is_confined
    }
}

/// A course of four pages. `b` and `c` build on `a`, and `d` builds on `b`. Each page's code is its own name.
struct FourPages {
    folder: tempfile::TempDir,
    engine: Fake,
}

impl FourPages {
    fn new() -> Self {
        let pages = Self { folder: tempfile::tempdir().unwrap(), engine: Fake::default() };
        std::fs::create_dir(pages.path("pages")).unwrap();
        for (id, after) in [("a", "[]"), ("b", "a"), ("c", "a"), ("d", "b")] {
            let page = format!("---\nafter: {after}\n---\nIt is so.\n\n```sh\n{id}\n```\n");
            std::fs::write(pages.path(&format!("pages/{id}.md")), page).unwrap();
        }
        pages
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn append(&self, id: &str, text: &str) {
        let path = self.path(&format!("pages/{id}.md"));
        std::fs::write(&path, std::fs::read_to_string(&path).unwrap() + text).unwrap();
    }

    /// The steps that ran, and what each step and claim of the chosen lessons printed.
    fn run(&self, results: Results, chosen: &[&str]) -> [String; 2] {
        let targets = [self.path("pages")].into_iter().chain(chosen.iter().map(Into::into));
        let plan = Plan::new(&Course::new(""), &Vec::from_iter(targets)).unwrap();
        let folders = Folders::Removed;
        let options = Options { results, folders, jobs: 3, ..Options::new(&[]) };
        let (engine, progress) = (&self.engine, &Progress::default());
        let request =
            RunRequest { plan: &plan, engine, options: &options, progress, preview: None };
        let stores = Stores::open(Some(&self.path("cache")), &options).unwrap();
        let mut lessons = schedule::run(request, &stores).unwrap().0;
        lessons.sort_by_key(|lesson| &plan.entries[lesson.entry].id);
        let mut printed = Vec::new();
        for record in lessons.iter().map(|lesson| &lesson.record) {
            let claims = record.claims.iter().filter_map(|claim| match claim {
                Observation::Ran(run) => Some(&**run),
                _ => None,
            });
            printed.extend(record.steps.iter().chain(claims).map(|run| match run.ending {
                Ending::Finished => run.output.shown(),
                Ending::Blocked(_) => "blocked".into(),
                _ => "crashed".into(),
            }));
        }
        let mut ran = std::mem::take(&mut *locked(&self.engine.ran));
        ran.sort();
        [ran.join(" "), printed.join(" ")]
    }
}

const CLAIM: &str = "\n<!-- lessoncheck: claim \"is so\"\nx\n-->\n";

#[test]
fn each_lesson_and_claim_runs_once_on_its_own_state_on_one_bench_or_several() {
    for is_confined in [false, true] {
        let mut pages = FourPages::new();
        pages.engine.is_confined = is_confined;
        pages.append("b", CLAIM);
        assert_eq!(pages.run(Results::Fresh, &[]), ["a b c d x", "a ab abx ac abd"]);
        assert_eq!(pages.run(Results::Fresh, &["d"]), ["a b d", "abd"]);
    }
}

#[test]
fn an_edit_runs_only_what_it_can_change() {
    let mut pages = FourPages::new();
    pages.run(Results::Cached, &[]);
    pages.append("a", "\nMore prose.\n");
    assert_eq!(pages.run(Results::Cached, &[]), ["", "a ab ac abd"]);
    pages.append("a", CLAIM);
    assert_eq!(pages.run(Results::Cached, &[]), ["x", "a ax ab ac abd"]);
    pages.append("b", "\n```sh\ne\n```\n");
    assert_eq!(pages.run(Results::Cached, &[]), ["b d e", "a ax ab abe ac abed"]);
    pages.engine.secret = "another";
    assert_eq!(pages.run(Results::Cached, &[])[0], "a b c d e x");
}

#[test]
fn a_crash_blocks_only_what_builds_on_it_and_is_met_again() {
    let mut pages = FourPages::new();
    pages.engine.crashing = "b";
    assert_eq!(pages.run(Results::Cached, &[]), ["a b c", "a crashed ac blocked"]);
    pages.engine.crashing = "";
    assert_eq!(pages.run(Results::Cached, &[]), ["b d", "a ab ac abd"]);
}

#[test]
fn a_fresh_run_outdates_its_lessons_and_those_after_them() {
    let mut pages = FourPages::new();
    pages.run(Results::Cached, &[]);
    pages.engine.crashing = "c";
    pages.run(Results::Fresh, &["c"]);
    assert_eq!(pages.run(Results::Cached, &[]), ["a b c d", "a ab crashed abd"]);
}

#[test]
fn a_lost_state_is_made_again_and_a_crash_on_the_way_replaces_the_stored_pass() {
    let mut pages = FourPages::new();
    pages.run(Results::Cached, &[]);
    std::fs::remove_dir_all(pages.path("cache/states")).unwrap();
    pages.append("d", "\n```sh\ne\n```\n");
    pages.engine.crashing = "b";
    assert_eq!(pages.run(Results::Cached, &["b", "d"]), ["a b", "crashed blocked blocked"]);
    assert_eq!(pages.run(Results::Cached, &["b"]), ["b", "crashed"]);
}

#[test]
fn no_state_is_stored_beside_a_secret() {
    let mut pages = FourPages::new();
    pages.engine.secret = "hunter2";
    pages.run(Results::Cached, &[]);
    assert!(!pages.path("cache/states").exists());
}
