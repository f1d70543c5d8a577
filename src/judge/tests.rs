//! The verdict for each way that a step or an experiment can end. No process runs here.

use super::known::acknowledge_all;
use crate::course::{Acknowledgement, Claim, Course, Entry, Fact, Finding, Plan};
use crate::engine::{Engine, Native, Script};
use crate::expect::Output;
use crate::record::{Ending, Exception, LessonRecord, Observation, StepRun};
use crate::report::Status::*;
use crate::report::{Check, CheckKind, Status};
use crate::run::Claims;
use crate::run::observe::{Examination, Observer};

fn judge_steps(entry: &Entry, runs: &[StepRun]) -> Vec<Check> {
    super::checks(entry, &LessonRecord { steps: runs.to_vec(), ..Default::default() })
}

fn judge_experiment(entry: &Entry, claim: &Claim, run: &StepRun) -> Vec<Check> {
    let ran = Observation::Ran(run.clone().into());
    let judge = |statement| super::claims::judge_statement(entry, claim, statement, &ran);
    claim.statements.iter().map(judge).collect()
}

fn entry(page: &str) -> Entry {
    entry_named("p.md", page)
}

pub fn entry_named(name: &str, page: &str) -> Entry {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, page).unwrap();
    std::fs::write(folder.path().join("course.toml"), "sql.engine = 'sqlite'").unwrap();
    Plan::new(&Course::new(""), &[path]).unwrap().entries.remove(0)
}

/// A step at line 3, under `marks`. Its block, if it has one, starts at line 6.
pub fn page(marks: &str, block: &str) -> String {
    let marks =
        if marks.is_empty() { String::new() } else { format!("<!-- lessoncheck: {marks} -->") };
    let block = if block.is_empty() { String::new() } else { format!("```text\n{block}\n```\n") };
    format!("{marks}\n```python\ncode()\n```\n{block}")
}

fn ended(printed: &str, ending: Ending) -> StepRun {
    StepRun { output: Output::new(printed), ending, ..StepRun::default() }
}

pub fn printed(text: &str) -> StepRun {
    ended(text, Ending::Finished)
}

pub fn raised(printed: &str, kind: &str, message: &str) -> StepRun {
    let ancestry = vec!["Exception".into()];
    let exception = Exception {
        statement_line: None,
        kind: kind.into(),
        ancestry,
        message: message.into(),
        line: Some(9),
    };
    ended(printed, Ending::Raised(exception))
}

pub fn failed(printed: &str, stderr: &str) -> StepRun {
    let ending = Ending::Failed { cause: "status 1".into(), line: None };
    StepRun { stderr: stderr.into(), raw_stderr: stderr.into(), ..ended(printed, ending) }
}

fn judged(page: &str, run: StepRun) -> Check {
    judge_steps(&entry(page), &[run]).remove(0)
}

pub const TRACEBACK: &str =
    "a\nTraceback (most recent call last):\n  File \"x\", line 1\nKeyError: k";

#[test]
fn each_ending_has_its_verdict() {
    let broken = || Ending::Broken { cause: "x".into(), line: None };
    let cases = [
        ("", "a", printed("a"), Pass),
        ("", "a", printed("b"), Fail),
        ("", "...", printed("b"), Partial),
        ("", "", printed("b"), Pass),
        ("", "a", ended("a", Ending::Skipped("x".into())), Skipped),
        ("", "a", ended("a", Ending::Blocked("x".into())), Blocked),
        ("", "a", raised("a", "KeyError", "k"), Error),
        ("", "a", failed("a", ""), Error),
        ("fails", "a", ended("a", Ending::Stopped("x".into())), Error),
        ("fails", "a", ended("a", broken()), Error),
        ("fails", "a", printed("a"), Fail),
        ("fails", "a", raised("a", "KeyError", "k"), Pass),
        ("fails", "a", raised("b", "KeyError", "k"), Fail),
        ("fails", "a", failed("a", "no"), Pass),
        ("fails", "a\nno", failed("a", "no"), Pass),
        ("fails", "a\nno", failed("a\n", "no"), Pass),
        ("fails", "a\nno", failed("a", "yes"), Fail),
        ("", TRACEBACK, raised("a", "lib.KeyError", "k"), Pass),
        ("", TRACEBACK, raised("a", "KeyError", "other"), Fail),
        ("", TRACEBACK, raised("a", "IndexError", "k"), Fail),
        ("", TRACEBACK, raised("b", "KeyError", "k"), Fail),
        ("", TRACEBACK, failed("a", TRACEBACK), Pass),
        ("", TRACEBACK, printed("a\nKeyError: k"), Fail),
        ("", "lib.KeyError: k", raised("", "other.KeyError", "k"), Fail),
        ("", "a\n1", StepRun { echo: Some("1".into()), ..printed("a\n") }, Pass),
        ("", "z\na", StepRun { unshown: "z\n".into(), ..printed("a") }, Pass),
        ("", "z", StepRun { unshown: "z\n".into(), ..printed("a") }, Fail),
        ("known why", "a", printed("b"), Known),
        ("known why", "a", printed("a"), Fail),
        ("known why", "a", failed("a", ""), Error),
    ];
    for (marks, block, run, status) in cases {
        let case = format!("{marks:?} {block:?} {run:?}");
        assert_eq!(judged(&page(marks, block), run).status, status, "{case}");
    }
}

#[test]
fn a_failure_names_its_line_and_its_cause() {
    let line = |block, run| judged(&page("", block), run).focus();
    assert_eq!(line("a\nb\nc", printed("a\nb\nx")), Some(8));
    assert_eq!(line(TRACEBACK, raised("b", "KeyError", "k")), Some(6));
    assert_eq!(line(TRACEBACK, raised("a", "KeyError", "x")), Some(9));
    assert_eq!(line("a", raised("", "KeyError", "k")), Some(9));
    assert_eq!(line("a", failed("", "")), Some(3));

    let cause = |block, run| judged(&page("", block), run).headline();
    let warned =
        |text| StepRun { stderr: "warning".into(), raw_stderr: "warning".into(), ..printed(text) };
    assert!(cause(TRACEBACK, printed("a")).contains("none was raised"));
    assert!(cause(TRACEBACK, raised("a", "KeyError", "x")).contains("`k`"));
    assert!(cause("a", warned("")).contains("not what it printed to stderr"));
    assert!(cause("a", warned("b")).contains("`b`"));
    assert_eq!(cause("a", printed("")), "the step printed nothing");
    assert_eq!(judged(&page("", "a"), warned("b")).stderr.as_deref(), Some("warning"));
    assert_eq!(judged(&page("", "a"), warned("a")).stderr, None);
}

#[test]
fn a_check_holds_both_texts_the_code_and_the_note() {
    let run = StepRun { note: Some("note".into()), ..ended("c", Ending::Stopped("x".into())) };
    let check = judged(&page("", "a\nb"), run);
    assert_eq!((check.kind, check.line, check.last_line), (CheckKind::Block, Some(6), Some(7)));
    assert_eq!([check.expected, check.actual], ["a\nb", "c"]);
    assert_eq!([check.code.unwrap(), check.note.unwrap()], ["code()", "note"]);
    assert_eq!(judged(&page("", ""), printed("")).kind, CheckKind::Step);

    assert!(judge_steps(&entry(&page("", "")), &[ended("", Ending::LeftToModule)]).is_empty());

    let echoed = judged(&page("", "2"), StepRun { echo: Some("1".into()), ..printed("") });
    assert_eq!((echoed.actual.as_str(), echoed.diff.len()), ("1", 2));
    assert_eq!(judged(&page("known why", "a"), printed("b")).help, None);
    assert!(judged(&page("known why", "a"), printed("a")).help.unwrap().starts_with("remove"));

    let lone = judged(&format!("```output\na\nb\n```\n{}", page("", "")), printed(""));
    assert_eq!((lone.status, lone.line, lone.last_line), (Skipped, Some(2), Some(3)));
    assert_eq!(lone.expected, "a\nb");
}

#[test]
fn a_statement_holds_only_for_its_own_outcome() {
    let entry = entry(&format!("It is so.\n{}", page("", "a")));
    let claim = || Claim::python("code()");
    let claims = [
        claim().succeeds("is so"),
        claim().raises("is so", "lib.KeyError"),
        claim().raises("is so", "Exception"),
        claim().prints("is so", "2"),
    ];
    let cases = [
        (printed("2"), [Pass, Fail, Fail, Pass]),
        (printed("3"), [Pass, Fail, Fail, Fail]),
        (raised("2", "lib.KeyError", ""), [Fail, Pass, Pass, Error]),
        (raised("2", "IndexError", ""), [Fail, Fail, Pass, Error]),
        (failed("2", ""), [Fail, Fail, Fail, Error]),
        (ended("2", Ending::Stopped("x".into())), [Error; 4]),
        (ended("2", Ending::Skipped("x".into())), [Skipped; 4]),
    ];
    for (run, statuses) in cases {
        let verdict = |claim| judge_experiment(&entry, claim, &run)[0].status;
        assert_eq!(claims.each_ref().map(verdict), statuses, "{run:?}");
    }

    let reason = |claim: usize, run| judge_experiment(&entry, &claims[claim], &run)[0].headline();
    assert_eq!(
        reason(3, printed("3")),
        "\"is so\": the page says `2`, but its experiment found `3`"
    );
    assert!(reason(2, printed("")).ends_with("that it fails, but it succeeds"));
    assert!(reason(2, printed("3")).ends_with("it succeeds (3)"));
    assert!(reason(0, raised("", "lib.KeyError", "k")).ends_with("it raises KeyError: k"));
    assert!(reason(0, failed("", "")).ends_with("status 1"));
    let broken = judge_experiment(&entry, &claims[3], &failed("", "why")).remove(0);
    assert_eq!([broken.stderr.unwrap(), broken.code.unwrap()], ["why", "code()"]);
    let check = judge_experiment(&entry, &claims[3], &printed("3")).remove(0);
    assert_eq!(check.help.as_deref(), Some("reword the statement"));
    assert_eq!((check.line, [check.expected, check.actual]), (Some(1), ["2".into(), "3".into()]));
}

#[test]
fn what_was_not_done_or_not_wanted_is_not_judged() {
    let mut entry = entry(&format!("It is so.\n{}", page("", "a")));
    let fact = Fact::new("f", |_| Ok(Finding::equal(1, 1)));
    entry.facts = vec![fact.clone()];
    entry.claims = vec![
        Claim::fact(fact).succeeds("is so"),
        Claim::python("code()").succeeds("is so"),
        Claim::python("code()").succeeds("reworded"),
    ];
    let empty = crate::engine::Workbench::new("lessoncheck-", false).unwrap();
    let script = Script::new(Default::default(), Default::default());
    let verdicts = |blocker: Option<&str>, has_python, wants_claims| {
        let blocker = blocker.map(String::from);
        let engine: &dyn Engine = if has_python { &script } else { &Native };
        let observer = Observer::new(&entry, engine, &empty, Default::default(), blocker);
        let (mut seen, mut experiments) = (observer.facts(Default::default()), 0);
        for claim in
            observer.claims(if wants_claims { Claims::Tested } else { Claims::Skipped }, None)
        {
            match claim {
                Examination::Done(observation) => seen.push(observation),
                Examination::NeedsRun => experiments += 1,
            }
        }
        (seen.iter().map(|one| Check::default().observed(one).status).collect(), experiments)
    };
    assert_eq!(verdicts(None, true, true), (vec![Fail, Fail, Fail], 1));
    assert_eq!(verdicts(None, true, false), (vec![Fail, Skipped, Skipped, Skipped], 0));
    assert_eq!(verdicts(None, false, true), (vec![Skipped, Skipped, Skipped, Fail], 0));
    assert_eq!(verdicts(Some("x"), true, true), (vec![Blocked, Blocked, Blocked, Fail], 0));
    assert_eq!(verdicts(Some("x"), false, true), (vec![Blocked, Blocked, Skipped, Fail], 0));
}

fn known(names: &str) -> Acknowledgement {
    toml::from_str(&format!("lesson = 'p'\nreason = 'why'\n{names}")).unwrap()
}

#[test]
fn an_acknowledgement_covers_only_what_it_names() {
    let check = |kind, name: &str, line, status| Check {
        kind,
        name: Some(name.into()),
        table: Some("a.b".into()),
        line: Some(line),
        last_line: (kind == CheckKind::Block).then_some(line + 1),
        expected: "rows".into(),
        status,
        ..Check::default()
    };
    let after = |names: &str, is_complete| {
        let mut checks = vec![
            check(CheckKind::Block, "", 1, Fail),
            check(CheckKind::Fact, "rows", 5, Fail),
            check(CheckKind::Claim, "wrong", 7, Fail),
            check(CheckKind::Claim, "right", 7, Pass),
        ];
        acknowledge_all(&mut checks, &[known(names)], is_complete);
        checks.iter().map(|check| check.status).collect::<Vec<_>>()
    };
    assert_eq!(after("line = 2", true), [Known, Fail, Fail, Pass]);
    assert_eq!(after("text = 'rows'", true), [Known, Fail, Fail, Pass]);
    assert_eq!(after("fact = 'rows'", true), [Fail, Known, Fail, Pass]);
    assert_eq!(after("fact = 'a.b: rows'", true), [Fail, Known, Fail, Pass]);
    assert_eq!(after("line = 7", true), [Fail, Fail, Known, Pass]);
    assert_eq!(after("text = 'right'", true), [Fail, Fail, Fail, Fail]);
    assert_eq!(after("fact = 'wrong'", true), [Fail, Fail, Fail, Pass, Fail]);
    assert_eq!(after("line = 3", true), [Fail, Fail, Fail, Pass, Fail]);
    assert_eq!(after("line = 3", false), [Fail, Fail, Fail, Pass]);
}

#[test]
fn a_stale_acknowledgement_says_what_it_named() {
    let mut checks = Vec::new();
    acknowledge_all(&mut checks, &[known("fact = 'rows'"), known("line = 3")], true);
    assert_eq!([checks[0].label(), checks[1].label()], ["rows", "acknowledgement at line 3"]);
}

#[test]
fn a_false_fact_shows_its_table_its_line_and_both_values() {
    let mut fact = crate::table("a.b").rows(40);
    fact.line = Some(7);
    let check = Check::about(&fact).found(&Ok(Finding::equal(40, 41)));
    assert_eq!(check.headline(), "a.b: rows: expected 40; found 41");
    assert_eq!((check.line, check.status.to_string()), (Some(7), "fail".into()));
    assert_eq!([check.expected, check.actual], ["40", "41"]);
}

#[test]
fn a_lesson_takes_its_worst_check_and_strict_fails_what_was_not_judged() {
    let checks = |statuses: &[Status]| -> Vec<Check> {
        statuses.iter().map(|&status| Check { status, ..Check::default() }).collect()
    };
    let lesson = |statuses: &[Status]| Status::of_all(&checks(statuses));
    assert_eq!([lesson(&[]), lesson(&[Skipped]), lesson(&[Pass])], [Skipped, Skipped, Pass]);
    assert_eq!([lesson(&[Pass, Skipped]), lesson(&[Fail, Known, Pass])], [Partial, Fail]);

    let all = [Pass, Partial, Skipped, Known, Blocked, Fail, Error];
    let failing = |strict| Vec::from_iter(all.into_iter().filter(|status| status.fails(strict)));
    assert_eq!(failing(false), [Blocked, Fail, Error]);
    assert_eq!(failing(true), [Partial, Skipped, Blocked, Fail, Error]);

    let found = |finding| Check::default().found(&finding).status;
    assert_eq!(found(Ok(Finding::equal(40, 40))), Pass);
    assert_eq!(found(Ok(Finding::equal(40, 41))), Fail);
    assert_eq!(found(Err(anyhow::anyhow!("no table"))), Fail);
}

#[test]
fn an_empty_section_of_facts_never_passes() {
    let entry = entry("<!-- lessoncheck: facts\n['a.b']\n-->\n");
    let facts = vec![Observation::Found(Finding::equal("", ""))];
    assert_eq!(
        super::checks(&entry, &LessonRecord { facts, ..Default::default() })[0].status,
        Skipped
    );
}

#[test]
fn a_file_that_is_only_saved_is_skipped_when_the_step_that_runs_it_is() {
    let entry = entry(&(page("", "") + &page("", "a")));
    let runs = [Ending::Saved { run_by: 1 }, Ending::Skipped("x".into())].map(StepRun::ended);
    assert_eq!(judge_steps(&entry, &runs)[0].status, Skipped);
}

#[test]
fn a_snapshot_names_the_folder_of_a_run_on_windows_as_it_does_on_linux() {
    let entry = entry_named("p.md", &page("", "a"));
    let neutral = crate::record::Neutral::new(r"C:\Temp\run-1".as_ref(), &entry);
    let printed =
        r"C:\Temp\run-1\work\a\b 'C:\\Temp\\run-1\\home\\c' file:///C:/Temp/run-1/work/d e\f";
    assert_eq!(neutral.text(printed), r"<work>/a/b '<home>/c' file://<work>/d e\f");
}
