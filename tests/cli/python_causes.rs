//! A crash is reported once, and what follows from it is `blocked`.

use crate::support::*;

fn verdicts(steps: &[String]) -> String {
    let run = verify_page(steps, "").exits(1);
    let first_line = |place: usize| steps[..place].concat().lines().count() as u64 + 2;
    let verdict = |check: &serde_json::Value| match check["blocked_by"].as_u64() {
        Some(line) => {
            format!("by-{}", (0..steps.len()).find(|&it| first_line(it) == line).unwrap())
        }
        None => check["status"].as_str().unwrap().into(),
    };
    run.checks().iter().map(verdict).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_step_that_lacks_what_a_crash_left_undone_is_blocked_under_the_first_cause() {
    let steps = [
        "old = 1",
        "early = 1\nlate = old = 1 / 0\nopen('made.csv', 'w')",
        "derived = late + 1",
        "def show(): print(derived)\nshow()",
        "open('made.csv')",
        "old.rows()",
        "print(early)",
    ];
    let steps = steps.map(|code| py(code, ""));
    assert_eq!(verdicts(&steps), "pass error by-1 by-1 by-1 by-1 pass");
    let text = Site::with(&[("p.md", &steps.concat())]).run("verify p.md").stdout;
    assert_eq!((text.matches("error[").count(), text.contains("NameError")), (1, false), "{text}");
}

#[test]
fn a_crash_with_a_cause_of_its_own_stays_an_error() {
    let steps = [
        "early = 1\nlate = 1 / 0\nimport json",
        "print(other)",
        "print(other)",
        "early.rows()",
        "open('unnamed.csv')",
        "print(late",
        "late = 2",
        "late.rows()",
    ];
    assert_eq!(
        verdicts(&steps.map(|it| py(it, ""))),
        "error error by-1 error error error pass error"
    );
}

#[test]
fn a_shell_step_that_lacks_an_earlier_ones_file_is_blocked() {
    let steps = ["no-such-tool && touch out.txt", "cat out.txt", "cat other.txt", "no-such-tool"];
    assert_eq!(verdicts(&steps.map(|code| sh(code, ""))), "error by-0 error by-0");
}

#[test]
fn after_a_crash_the_facts_that_hold_pass() {
    let binary = assert_cmd::cargo::cargo_bin!().display();
    let steps = [
        sh(&format!("{binary} setup m1-l7 >/dev/null"), ""),
        sh("false", ""),
        mark("facts\n['kiosko.fact_orders']\nrows = 40\n"),
        mark("facts\n['kiosko.other']\nrows = 1\n"),
    ];
    assert_eq!(verdicts(&steps), "pass error pass by-1");
}

#[test]
fn only_a_steps_own_syntax_error_is_called_wrong_everywhere() {
    for (step, is_named) in
        [(py("print(1", ""), true), (sh("if then", ""), true), (py("eval('1 +')", ""), false)]
    {
        let help = column(&verify_page(&[step], "").exits(1).checks(), "help");
        assert_eq!(help.contains("wrong on every machine"), is_named, "{help}");
    }
}
