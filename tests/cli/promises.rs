//! Every promise of a page has its check, and what was not judged is said.

use proptest::prelude::*;
use proptest::strategy::ValueTree;

use crate::support::*;

fn indented(text: &str, margin: &str) -> String {
    text.lines().map(|line| format!("{margin}{line}\n")).collect()
}

/// `text` inside container number `kind`. Outer fences have to be longer, so `depth` counts outwards.
fn wrapped(text: &str, kind: usize, depth: usize) -> String {
    let (ticks, colons) = ("`".repeat(4 + depth), ":".repeat(4 + depth));
    match kind {
        0 => indented(text, "> "),
        1 => format!("- Item\n\n{}", indented(text, "  ")),
        2 => format!("1. {}", indented(text, "   ").trim_start_matches(' ')),
        3 => format!("!!! Note\n{}", indented(text, "    ")),
        4 => format!("=== \"Tab\"\n\n{}", indented(text, "\t")),
        5 => format!("<Step n=\"1\">\n{}</Step>\n", indented(text, "  ")),
        6 => format!("<details><summary>More</summary>\n{text}</details>\n"),
        7 => format!("<div>\n\n{}\n</div>\n", indented(text, "      ")),
        8 => format!("{ticks}{{note}}\n{text}{ticks}\n"),
        9 => format!("{colons} tip\n{text}{colons}\n"),
        10 => format!("{{% tab %}}\n{text}{{% endtab %}}\n"),
        11 => format!("@@unknown\n{}", indented(text, "     ")),
        12 => indented(text, "| "),
        _ => format!("<p>{}</p>\n", text.trim_end()),
    }
}

#[test]
fn a_false_block_never_passes_however_it_is_wrapped() {
    let false_blocks = [
        sh("echo 1", "2"),
        "```sh\necho 1\n```\n\nOutput:\n\n```json\n2\n```\n".into(),
        "```whatever\n$ echo 1\n2\n```\n".into(),
        "~~~sh\necho 1  # => 2\n~~~\n".into(),
        "```sh\necho 1\n```\n\n    2\n".into(),
    ];
    let nests = (0..false_blocks.len(), prop::collection::vec(0..14_usize, 0..6));
    let (site, mut runner) = (Site::new(), proptest::test_runner::TestRunner::deterministic());
    for number in 0..400 {
        let (block, kinds) = nests.new_tree(&mut runner).unwrap().current();
        let wrap = |text: String, (depth, kind): (usize, &usize)| wrapped(&text, *kind, depth);
        let nest = kinds.iter().enumerate().fold(false_blocks[block].clone(), wrap);
        site.write("p.md", format!("{}\n## More\n\n{nest}", sh("echo 0", "0")));
        let run = site.run("verify p.md --strict");
        let is_refused = run.code == 2 && run.stderr.contains("never closed");
        assert!(
            run.code == 1 || is_refused,
            "page {number}:\n{nest}\n{}{}",
            run.stdout,
            run.stderr
        );
    }
}

#[test]
fn python_values_in_comments_are_compared_with_their_own_line() {
    let status = |code: &str| column(&verify_page(&[py(code, "")], "").checks()[1..], "status");
    let cases = [
        ("print(1)\nprint(2)  # 2\nprint(3)  # 2", "pass fail"),
        ("n = 2 * 3  # 6\nn += 1  # 6\nn * 2  # => 14", "pass fail pass"),
        ("print('a')  # 'a'\nprint({'a': 1})  # {\"a\":1}\nprint(1)  # 1.0", "pass pass fail"),
        ("print('Sum:', 4)  # 4\nprint('Sum:', 4)  # Sum: 5\nprint(1)  # None", "pass fail fail"),
        (
            "for n in 1, 2:\n    print(n)  # 1, 2\n    print(n)  # 2\n    print(n)  # 3",
            "pass partial fail",
        ),
        ("print('a    b')  # => a b", "pass"),
        (
            "' a '.lstrip()  # 'a '\n' a '.lstrip()  # 'a'\n'a  b'.lower()  # 'a b'",
            "pass fail fail",
        ),
        ("print(1)\nprint(2)\n# Output:\n# 1\n# 2", "pass"),
        ("[].append(1)  # [1]\ndef f():\n    print(1)  # 1", "skipped skipped"),
        ("for n in range(2000):\n    n + 0  # 0", "skipped"),
        ("1 / 0\nprint(1)  # 1", "blocked"),
        ("def f(): 1 / 0\nf()  # ZeroDivisionError: division by zero", "pass"),
        ("1 / 1  # raises ZeroDivisionError\n{}[1]  # KeyError: 2", "fail fail"),
        ("1 / 0\n1 / 0  # ZeroDivisionError", "blocked"),
        ("1 / 1  # error\n1 / 0  # error", "skipped pass"),
        ("s = [2, 1]\ns.sort()  # [1, 2]\ns.reverse()  # [1, 2]", "pass fail"),
        ("1 + 2  # '3'\nstr(3)  # '3'", "fail pass"),
        ("type(1)  # int\nprint(type(1))  # int\ntype(1)  # str", "pass pass fail"),
        ("s = 'red fox'\nprint(s[:3])  # red\nprint(s[:3])  # fox", "pass fail"),
        ("# prints 1\nprint(1)\n\n# prints 1\nprint(2)", "pass fail"),
        ("name = 'ann'.title()\nprint(name + 'a')  # Anna\nprint(name)  # Bob", "pass skipped"),
    ];
    for (code, statuses) in cases {
        assert_eq!(status(code), statuses, "{code}");
    }
    assert_eq!(
        verify_page(&[py("x = 1 + 1  # 2\nprint(x)  # 2", "2")], "").statuses(),
        "pass pass pass"
    );
    verify_page(
        &[py("1 / 0  # ZeroDivisionError", ""), step("pycon", ">>> 6 * 7  # 42", "")],
        "--strict",
    )
    .exits(0);
    let site = Site::with(&[("p.md", &py("print(1)  # 2", ""))]);
    site.run("update p.md").exits(1).says("p.md:2: left alone");
    verify_page(&[mark("known why"), py("print(1)  # 2", "")], "").exits(0);
    verify_page(&[mark("known why"), py("print(1)  # 1", "")], "").exits(1).says("holds now");
}

#[test]
fn python_output_may_be_shown_as_comments() {
    let cases = [
        ("1 + 1\n# 2", "pass"),
        ("1 + 1\n# 3", "fail"),
        ("print(chr(35), 'a')\n# a", "pass"),
        ("1 + 1\n2  # an int", "pass"),
        ("1 + 1\n3  # an int", "fail"),
    ];
    let steps = cases.map(|(session, _)| step("pycon", &format!(">>> {session}"), ""));
    assert_eq!(verify_page(&steps, "").statuses(), cases.map(|(_, status)| status).join(" "));
    let page = |first: u8, second: u8| {
        step(
            "pycon",
            &format!(">>> 1 + 1\n# {first}\n>>> 2 + 2\n{second}  # an int\n# and that is all"),
            "",
        )
    };
    let site = Site::with(&[("p.md", &page(3, 5))]);
    site.run("update p.md").exits(0);
    assert_eq!(site.read("p.md"), page(2, 4));
}

#[test]
fn python_exceptions_may_be_promised_by_prose_or_by_a_second_block() {
    let promised =
        |code: &str| verify_page(&[py(code, ""), "This raises a `KeyError`.\n".into()], "");
    assert_eq!(promised("{}[1]").exits(0).statuses(), "pass pass");
    promised("{1: 2}[1]").exits(1).says("none was raised");
    promised("[][1]").exits(1).says("IndexError");
    let parts = [py("print(1)\n{}[1]", "1"), step("text", "KeyError: 1", "")];
    assert_eq!(verify_page(&parts, "").with_status("error").len(), 0);
}

#[test]
fn python_syntax_errors_count_lines_from_their_own_step() {
    let status = |line: u8| {
        let message = format!(
            "IndentationError: expected an indented block after 'if' statement on line {line}"
        );
        verify_page(&[py("x = 1\ny = 2", ""), py("if x:\nprint(x)", &message)], "").statuses()
    };
    assert_eq!([1, 2].map(status), ["pass pass", "pass fail"]);
}

#[test]
fn python_goes_on_past_unanswered_input_except_with_its_names() {
    let steps = [
        py("name = 'Ann'\nname = input()", ""),
        py("greeting = name * 2", ""),
        py("print(greeting)", "AnnAnn"),
        py("print(1)", "2"),
        py("name = 'Bo'\nprint(name)", "Bo"),
    ];
    assert_eq!(verify_page(&steps, "").statuses(), "skipped skipped skipped fail pass");
}

#[test]
fn python_magics_outside_a_notebook_are_no_crash() {
    let steps = [py("%matplotlib inline\nprint(1)", "2"), py("%time print(1)", "1")];
    assert_eq!(verify_page(&steps, "").statuses(), "fail skipped");
}

#[test]
fn python_doctest_flags_mean_what_doctest_says() {
    let cases = [
        ("[1, 2]  # doctest: +NORMALIZE_WHITESPACE\n[1,\n   2]", "pass"),
        ("[1, 2]  # doctest: +NORMALIZE_WHITESPACE\n[1,\n   3]", "fail"),
        ("[1, 2]\n[1,\n2]", "fail"),
        ("print('a\\nb\\nc')  # doctest: +ELLIPSIS\na...c", "pass"),
        ("print('abc')  # doctest: -ELLIPSIS\na...c", "fail"),
        ("{}[1]  # doctest: +IGNORE_EXCEPTION_DETAIL\nKeyError: 2", "pass"),
        ("{}[1]  # doctest: +IGNORE_EXCEPTION_DETAIL\nIndexError: 1", "fail"),
        ("{}[1]\n?", "pass"),
    ];
    let steps = cases.map(|(session, _)| step("pycon", &format!(">>> {session}"), ""));
    assert_eq!(verify_page(&steps, "").statuses(), cases.map(|(_, status)| status).join(" "));
}

#[test]
fn a_line_that_may_be_a_heading_is_never_passed_unless_it_is_printed() {
    let status = |printed: &str| {
        let text = format!(
            "echo 1; echo; echo {printed}\n\nOutput:\n\n1\n\nAll done\n\nThat is the end of this page."
        );
        Site::with(&[("p.txt", &text)]).json("verify p.txt").statuses()
    };
    assert_eq!(["All done", "", "other"].map(status), ["pass", "partial", "fail"]);
}

#[test]
fn a_page_in_another_language_is_listed_and_skipped() {
    let rust = "```rust\nfn main() {}\n```\n\nOutput:\n\n```\n1\n```\n```mermaid\n```";
    let site = Site::with(&[("a.md", &sh("echo 1", "1")), ("b.md", rust)]);
    site.run("list . --blocks").says("b.md:8  skipped: ");
    let run = site.json("verify .").exits(0);
    assert_eq!(run.statuses(), "pass skipped skipped");
    assert_eq!(run.json()["lessons"][1]["not_run"][0]["line"], 11);
    site.run("verify . --strict")
        .exits(1)
        .says("1 block (1 skipped), 1 step (1 skipped), 1 not run");
}

#[test]
fn a_claim_whose_sentence_is_gone_fails_until_it_is_retired() {
    let site = Site::with(&[("m4-l5.md", &edited("m4-l5", "adds two entries", "adds 2 entries"))]);
    let gone = || column(&site.json("verify . --engine native").with_status("fail"), "name");
    site.run("verify . --engine native")
        .exits(1)
        .says(r#"text = "adds two entries to the history""#);
    site.run("verify . --engine native --no-claims").exits(0);
    assert_eq!(gone(), "adds two entries to the history");
    let entry = |kind: &str, text: &str| {
        format!("[[{kind}]]\nlesson = 'm4-l5'\ntext = '{text}'\nreason = 'why'")
    };
    site.write("course.toml", entry("known", "two entries"));
    let stale = site.json("verify . --engine native").exits(1).with_status("fail");
    assert_eq!(column(&stale, "kind"), "claim acknowledgement");
    site.write("course.toml", entry("retired", "two entries"));
    assert_eq!(gone(), "");
    site.write("course.toml", entry("retired", "other words"));
    site.run("verify .").exits(2).says("course.toml:1: this `retired` entry names no claim");
}

#[test]
fn the_report_says_which_bundled_lessons_have_no_page() {
    let retitled = page("m1-l5").replacen("# ", "# Not ", 1);
    let site = Site::with(&[("mine.md", &retitled), ("m1-l6.md", &page("m1-l6"))]);
    site.run("verify . --engine native")
        .exits(0)
        .says("were not checked: m1-l5, m2-l5, m2-l6, m4-l5.");
    let unrelated = Site::with(&[("m1-l5.md", &sh("echo 1", "1"))]).json("verify .").exits(0);
    assert_eq!(unrelated.says("never names that lesson's tables").statuses(), "pass");
}

#[test]
fn shards_of_a_run_that_compares_nothing_do_not_pass() {
    let skipped = mark("skip why") + &sh("echo 1", "1");
    let site = Site::with(&[("a.md", &skipped), ("b.md", &skipped)]);
    for shard in 1..=3 {
        site.run(&format!("verify . --shard {shard}/3")).exits(2);
    }
}

#[test]
fn the_native_engine_says_that_the_code_was_not_run() {
    let site = Site::with(&[("m1-l6.md", &edited("m1-l6", "print(", "prnit("))]);
    site.run("verify m1-l6.md --engine native")
        .exits(0)
        .says("code was not run: --engine script runs it");
}

#[test]
fn a_python_file_that_is_only_saved_has_the_verdict_of_the_step_that_runs_it() {
    let statuses = |code: &str| {
        verify_page(&[py(&format!("# a.py\n{code}"), ""), sh("python a.py", "1")], "").statuses()
    };
    assert_eq!(["print(1)", "1 / 0"].map(statuses), ["pass pass", "blocked error"]);
}

#[test]
fn a_set_that_a_shell_step_has_python_print_may_be_in_any_order() {
    verify_page(&[sh("python -c 'print(set([1, 2]))'", "{2, 1}")], "").exits(0);
    verify_page(&[sh("echo '{1, 2}'", "{2, 1}")], "").exits(1);
}

#[test]
fn one_known_comment_covers_one_python_check() {
    let comments = py("print(1)  # 2\nprint(3)  # 3\nprint(4)  # 5", "");
    let prompts = step("pycon", ">>> 1\n2\n>>> 3\n3\n>>> 4\n5", "");
    for (fence, line) in [(comments, 3), (prompts, 4)] {
        let verify =
            |times: usize| verify_page(&[mark("known why").repeat(times), fence.clone()], "");
        let run = verify(1).exits(1).says(&format!("covers only the check at line {line}"));
        assert!(run.statuses().ends_with("known pass fail"), "{}", run.statuses());
        assert!(verify(2).exits(0).statuses().ends_with("known pass known"));
        verify(3).exits(1).says("no longer applies");
    }
}
