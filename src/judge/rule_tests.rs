//! For each rule: a page that it lets pass, and the nearest output for which that page must not.

use serde_json::json;

use super::tests::{TRACEBACK, entry_named, failed, page, printed, raised};
use crate::expect::Rule;
use crate::expect::rich::Display;
use crate::expect::varying::{Evidence, Varying, find};
use crate::record::{LessonRecord, StepRun, Watched};
use crate::report::{Check, Status};

const ID: &str = "0b9c3f6e-58a1-4c1d-9e0f-3a7d2b6c8e41";
const OTHER_ID: &str = "7d1e2a90-13b4-4f6a-8c55-90e1b2c3d4f5";
const WARNING: &str = "24/01/02 03:04:05 WARN Utils: no";

/// A page, a run for which the rule lets that page pass, and the nearest run for which the page
/// must not pass.
fn case(rule: Rule) -> (String, StepRun, StepRun) {
    let plain = |marks, block: &str, right: &str, wrong: &str| {
        (page(marks, block), printed(right), printed(wrong))
    };
    let prompt =
        |flag: &str, block: &str| format!("```pycon\n>>> f()  # doctest: {flag}\n{block}\n```\n");
    let with =
        |change: fn(&mut StepRun, &str), block: &str, text: &str, right: &str, wrong: &str| {
            let [right, wrong] = [right, wrong].map(|value| {
                let mut run = printed(text);
                change(&mut run, value);
                run
            });
            (page("", block), right, wrong)
        };
    let stored = |block: &str, right: &str, wrong: &str| (cell(block), made(right), made(wrong));
    match rule {
        Rule::Placeholder => plain("", "rows <int> kept", "rows 40 kept", "rows 4.0 kept"),
        Rule::Wildcard => plain("", "from ... to", "from a b to", "from a\nb to"),
        Rule::Loose => plain("loose", "ab cd", "ab   cd", "abcd"),
        Rule::AnyOrder => plain("any-order", "ab\ncd\nef", "cd\nab\nef", "cd\ncd\nef"),
        Rule::Rounded => plain("rounded", "mean 3.33 kg", "mean 3.3349 kg", "mean 3.3351 kg"),
        Rule::FloatCmp => {
            (prompt("+FLOAT_CMP", "sum 0.3"), printed("sum 0.300002"), printed("sum 0.300004"))
        }
        Rule::ExceptionDetail => (
            prompt("+IGNORE_EXCEPTION_DETAIL", "ab\nKeyError: k"),
            raised("ab", "KeyError", "j"),
            raised("cd", "KeyError", "j"),
        ),
        Rule::BlankSpace => plain("", "ab\ncd", "\nab  \ncd", "\nab  \n cd"),
        Rule::Colour => plain("", "ab", "\x1b[31mab\x1b[0m", "[31mab"),
        Rule::Terminal => plain("", "done", "1%\rdone", "working\rdone"),
        Rule::PathSeparator => {
            let [right, wrong] = [true, false]
                .map(|ran_on_windows| StepRun { ran_on_windows, ..printed(r"ab\cd.csv") });
            (page("", "ab/cd.csv"), right, wrong)
        }
        Rule::LsColumns => {
            with(|run, it| run.listings = vec![it.into()], "ab  cd", "ab\ncd\n", "ab\ncd\n", "ab\n")
        }
        Rule::SetOrder => plain("", "{2, 1}", "{1, 2}", "{1, 2, 3}"),
        Rule::TracebackFrames => {
            let printed = TRACEBACK[2..].replace("line 1", "line 7");
            (
                page("", TRACEBACK),
                failed("a", &printed),
                failed("a", &printed.replace(": k", ": j")),
            )
        }
        Rule::ShortException => (
            page("", "KeyError: k"),
            raised("", "lib.KeyError", "k"),
            raised("", "lib.KeyError", "k!"),
        ),
        Rule::Stderr => {
            with(|run, it| run.raw_stderr = it.into(), "ab", "ab", "WARNING: slow", "ERROR: lost")
        }
        Rule::WarningPlace => with(
            |run, it| run.raw_stderr = it.into(),
            "ab\n<stdin>:1: UserWarning: old till",
            "ab",
            "/a/b.py:7: UserWarning: old till\n  warn(text)\n",
            "/a/b.py:7: UserWarning: new till\n  warn(text)\n",
        ),
        Rule::SparkLog => {
            let (page, right, wrong) =
                plain("", "ab", &format!("{WARNING}\nab"), "24/01/02 03:04:05 ERROR Utils: no\nab");
            (page.replace("code()", "spark.sql()"), right, wrong)
        }
        Rule::LastValue => with(|run, it| run.echo = Some(it.into()), "ab\n12", "ab", "12", "13"),
        Rule::EarlierOutput => {
            with(|run, it| run.unshown = it.into(), "ab\ncd", "cd", "ab\n", "x\nab\n")
        }
        Rule::CommentSign => (prompt("+ELLIPSIS", "12  # an int"), printed("12"), printed("13")),
        Rule::CommentValue => {
            ("```python\nf()  # => [\"a b\"]\n```\n".into(), valued("['a b']"), valued("['a  b']"))
        }
        Rule::TableStyle => plain(
            "",
            "| n |\n|---|\n| 12 |",
            "+--+\n| n|\n+--+\n|12|\n+--+",
            "+--+\n| n|\n+--+\n|13|\n+--+",
        ),
        Rule::RowOrder => (
            query("| n |\n|---|\n| 12 |\n| 34 |"),
            result("int", &["34", "12"]),
            result("int", &["34", "34"]),
        ),
        Rule::SqlSpelling => (
            query("| n |\n|---|\n| 1.50 |"),
            result("double", &["1.5"]),
            result("varchar", &["1.5"]),
        ),
        Rule::SqlError => {
            (query("Parse error: no table"), failed("", "no table"), failed("", "no tables"))
        }
        Rule::Id => stored(
            &format!("id {ID} is {ID}"),
            &format!("id {OTHER_ID} is {OTHER_ID}"),
            &format!("id {OTHER_ID} is {}", OTHER_ID.replace('7', "8")),
        ),
        Rule::Time => stored(
            "from 2020-01-01 10:00:00 until 2020-01-01 10:30:00",
            "from 2031-05-05 08:00:00 until 2031-05-05 08:30:00",
            "from 2031-05-05 08:00:00 until 2031-05-05 08:45:00",
        ),
        Rule::Duration => stored("took 1.5 s", "took 320 ms", "took 320 kB"),
        Rule::Address => stored(
            "at 0x7f00aa11 and 0x7f00aa11",
            "at 0x7f22bb33 and 0x7f22bb33",
            "at 0x7f22bb33 and 0x7f22bb44",
        ),
        Rule::Folder => {
            stored("in /var/tmp12ab (40 rows)", "in /tmp/tmp34cd (40 rows)", "in /tmp/tmp34cd")
        }
        Rule::JsonNumber => {
            let [right, wrong] = [4611686018427387905_u64, 4611686018427397905].map(|number| {
                let (kind, data) = ("display_data".into(), json!({"application/json": [number]}));
                let display = Display { kind, name: String::new(), data, bytes: 0..0 };
                StepRun { displays: vec![display.clone()], ..printed(&display.text()) }
            });
            (cell("[\n  4611686018427388000\n]"), right, wrong)
        }
        Rule::Padding => stored("a   1.5 s\nbc      12", "a 320 ms\nbc    12", "a 320 ms\nbc12"),
    }
}

fn cell(stored: &str) -> String {
    let output = json!({"output_type": "stream", "name": "stdout", "text": stored});
    let cell =
        json!({"cell_type": "code", "execution_count": 1, "source": "f()", "outputs": [output]});
    format!("{:#}", json!({"cells": [cell], "nbformat": 4}))
}

/// A run in which every id, time and the like in `text` varies. The first value counts as the run's
/// current time.
fn made(text: &str) -> StepRun {
    let evidence = std::iter::once(Evidence::Now).chain(std::iter::repeat(Evidence::Made));
    let values = find(text, &[]).into_iter().zip(evidence);
    let varying = values.map(|(it, evidence)| Varying {
        shape: it.shape,
        text: text[it.range].into(),
        evidence,
    });
    StepRun { varying: varying.collect(), ..printed(text) }
}

fn valued(repr: &str) -> StepRun {
    StepRun {
        watched: vec![Watched { values: vec![repr.into()], ..Watched::default() }],
        ..printed("")
    }
}

fn query(block: &str) -> String {
    format!("```sql\nSELECT n FROM t;\n```\n\nOutput:\n\n```text\n{block}\n```\n")
}

fn result(kind: &str, rows: &[&str]) -> StepRun {
    printed(&format!("┌───┐\n│ n │\n│ {kind} │\n├───┤\n│ {} │\n└───┘", rows.join(" │\n│ ")))
}

fn judged(page: &str, run: &StepRun) -> Check {
    let entry = entry_named(if page.starts_with('{') { "p.ipynb" } else { "p.md" }, page);
    let mut run = run.clone();
    // A comment's id is assigned when the page is read, so the run has to copy it.
    run.watched.iter_mut().for_each(|time| time.id = entry.page.steps[0].values[0].id);
    super::checks(&entry, &LessonRecord { steps: vec![run], ..Default::default() }).pop().unwrap()
}

#[test]
fn each_rule_lists_what_it_forgives_and_fails_the_nearest_case() {
    for &rule in Rule::ALL {
        let (page, right, wrong) = case(rule);
        let check = judged(&page, &right);
        assert_eq!(check.status, Status::Pass, "{rule}: {check:?}");
        assert!(check.forgiven.spans().iter().any(|span| span.rule == rule), "{rule}: {check:?}");
        let check = judged(&page, &wrong);
        assert!(check.status.fails(rule == Rule::Stderr), "{rule}: {check:?}");
    }
}

#[test]
fn no_rule_covers_text_beside_its_span() {
    for &rule in Rule::ALL {
        let (page, run, _) = case(rule);
        let check = judged(&page, &run);
        let as_written = |text: &str| {
            if page.starts_with('{') { text.replace('\n', "\\n") } else { text.into() }
        };
        let (block, spans) = (&check.expected, check.forgiven.spans());
        let spans = spans.iter().filter(|span| span.rule == rule);
        let edges = spans.filter_map(|span| {
            block.find(&span.page).map(|start| [start, start + span.page.len()])
        });
        // These rules cover free text, so a word added at the edge of the span would be covered too.
        let is_free_text = matches!(
            rule,
            Rule::TracebackFrames | Rule::ExceptionDetail | Rule::CommentSign | Rule::CommentValue
        );
        let edges = if is_free_text { vec![0] } else { edges.flatten().collect() };
        for edge in edges {
            let wrong = format!("{} (wrong) {}", &block[..edge], &block[edge..]);
            let page = page.replacen(&as_written(block), &as_written(&wrong), 1);
            assert_ne!(judged(&page, &run).status, Status::Pass, "{rule}: {wrong}");
        }
    }
}

#[test]
fn a_block_that_is_the_output_has_nothing_forgiven() {
    assert!(
        judged(&page("", "ab <int> ...\ncd"), &printed("ab <int> ...\ncd\n")).forgiven.is_empty()
    );
}

#[test]
fn a_span_of_spaces_is_listed_with_no_more_than_its_neighbours() {
    let check = judged(&page("loose", "a b c d e"), &printed("a b c   d e "));
    let sides: Vec<_> =
        check.forgiven.spans().iter().map(|span| [&span.page, &span.output]).collect();
    assert_eq!(sides, [["", " "], ["c d", "c   d"]]);
}

#[test]
fn the_manual_lists_the_same_rules() {
    let rows =
        include_str!("../../docs/rules.md").lines().filter_map(|line| line.strip_prefix("| `"));
    let names: Vec<&str> = rows.filter_map(|row| row.split('`').next()).collect();
    assert_eq!(names, Rule::ALL.iter().map(|rule| rule.name()).collect::<Vec<_>>());
}
