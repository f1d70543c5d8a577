//! What becomes of a page's reading once its code runs. `tests/readings` has the readings themselves.

use crate::support::*;

fn verified(name: &str, page: &str) -> Run {
    Site::with(&[(name, page)]).json(&format!("verify {name}"))
}

fn session(text: &str) -> String {
    format!("```pycon\n{text}\n```\n\n")
}

#[test]
fn list_says_why_each_step_and_block_is_read_so() {
    Site::with(&[("p.md", &py("print(1)", "1"))])
        .run("list p.md --blocks")
        .exits(0)
        .says("(code: it is tagged as code; block: ");
}

#[test]
fn a_courses_own_words_announce_output() {
    let toml = "format = 1\n[reading]\noutput = ['Qué esperar']";
    let site = Site::with(&[("course.toml", toml), ("a.txt", "print(40)\n\nQué esperar:\n\n41")]);
    assert_eq!(site.json("verify .").exits(1).statuses(), "fail");
    site.write("course.toml", toml.replace("Qué esperar", ":"));
    site.run("verify .").exits(2).says("course.toml:3").says("needs a word");
}

#[test]
fn only_what_depends_on_the_readers_code_is_skipped() {
    let page = [
        session(
            ">>> fish, n = [2, 1], 5\n>>> # sort it here\n>>> fish\n[1, 2]\n>>> k = 2\n>>> k\n3",
        ),
        session(">>> first = fish[0]\n>>> first\n1\n>>> mean()\n1.5\n>>> n\n6"),
        session(">>> fish = [7]\n>>> fish\n[8]\n>>> mean()\n7\n>>> absent\n1"),
    ];
    let run = verified("p.md", &page.concat()).exits(1);
    assert_eq!(
        run.statuses(),
        "pass skipped pass fail pass skipped skipped fail pass fail skipped error"
    );
    let reason = &run.with_status("skipped")[1]["reason"];
    assert_eq!(reason, "it depends on code that the reader is to write at line 3");
}

#[test]
fn an_exercise_neither_fails_its_lesson_nor_blocks_the_next_nor_is_rewritten() {
    let first = [
        py("total = ____", ""),
        py("print(total)", "40"),
        py("def half(n):\n    # your code here\n    pass", ""),
        py("print(half(4))", "2"),
    ];
    let site = Site::with(&[("1.md", &first.concat()), ("2.md", &py("print(1)", "1"))]);
    assert_eq!(site.json("verify .").exits(0).statuses(), "skipped pass skipped pass");
    site.run("verify . --strict").exits(1);
    site.run("update .");
    assert_eq!(site.read("1.md"), first.concat());
}

#[test]
fn sybils_hidden_code_runs_and_its_namespace_is_cleared() {
    let page = [
        "<!-- invisible-code-block: python\nfigs = 3\n-->\n".into(),
        session(">>> figs\n3"),
        "% clear-namespace\n\n".into(),
        session(">>> figs\n3"),
    ];
    assert_eq!(verified("p.md", &page.concat()).exits(1).statuses(), "pass pass pass error");
}

#[test]
fn a_fence_that_its_site_only_shows_is_skipped_if_it_crashes_and_may_still_be_false() {
    let page = [
        py("n = absent", ""),
        py("print(n)", "1"),
        py("print(1)", "2"),
        step("{python}", "pass", ""),
    ];
    assert_eq!(verified("p.qmd", &page.concat()).exits(1).statuses(), "skipped skipped fail pass");
}

#[test]
fn a_fence_that_sybil_skips_on_a_condition_passes_or_is_skipped() {
    let page = ["% skip: start if(old)\n\n".into(), py("print(1)", "1"), py("print(1)", "2")];
    assert_eq!(verified("p.md", &page.concat()).exits(0).statuses(), "pass skipped");
}

#[test]
fn update_rewrites_each_kind_of_block_in_restructured_text() {
    let page = |[doctest, output, literal]: [&str; 3]| {
        format!(
            "Shop\r\n====\r\n\r\n>>> print('figs 1\\n\\nnuts 2')\r\n{doctest}\r\n\r\n.. testcode::\r\n\r\n   print(' a\\nb')\r\n\r\n\
             .. testoutput::\r\n{output}\r\n- .. code:: sh\r\n\r\n     echo 3\r\n\r\n  Output::\r\n\r\n      {literal}\r\n"
        )
    };
    let site = Site::with(&[("p.rst", &page(["figs 1\r\nnuts 3", "", "4"]))]);
    assert_eq!(site.json("verify .").exits(1).statuses(), "fail fail fail");
    site.run("update .").exits(0);
    let new = ["figs 1\r\n<BLANKLINE>\r\nnuts 2", "\r\n    a\r\n   b\r\n", "3"];
    assert_eq!(site.read("p.rst"), page(new));
    site.run("verify . --strict").exits(0);
}

#[test]
fn update_rewrites_restructured_text_inside_markdown() {
    let page = |value| format!("```{{eval-rst}}\n.. doctest::\n\n   >>> 6 * 7\n   {value}\n```\n");
    let site = Site::with(&[("p.md", &page(43))]);
    site.run("update p.md").exits(0);
    assert_eq!(site.read("p.md"), page(42));
}

#[test]
fn code_in_a_sentence_is_judged_and_updated() {
    let page = |sorted: &str| {
        let said = |words: &str, block: &str| format!("\n{words}:\n\n```text\n{block}\n```\n");
        py("fish = [2, 1]", "")
            + &said("`sorted(fish)` gives", sorted)
            + &said("`fish.index()` returns", "0")
    };
    let site = Site::with(&[("p.md", &page("[2, 1]"))]);
    assert_eq!(site.json("verify p.md").exits(1).statuses(), "pass fail skipped");
    site.run("update p.md");
    assert_eq!(site.read("p.md"), page("[1, 2]"));
}

#[test]
fn a_sentence_between_prompts_is_prose_unless_it_is_printed() {
    let page = |value: &str| {
        let bill = ">>> def bill(): print('2\\n\\nThank you for coming.')\n>>> bill()\n2\n\nThank you for coming.";
        session(&format!("{bill}\n\n>>> 1 + 1\n{value}\n\nNow the same again.\n\n>>> 2\n2"))
    };
    assert_eq!(verified("p.md", &page("2")).exits(0).statuses(), "pass pass pass pass");
    assert_eq!(verified("p.md", &page("3")).exits(1).statuses(), "pass pass fail pass");
    let unprinted = session(">>> print(2)\n2\n\nThank you for coming.\n\n>>> 2\n2");
    assert_eq!(verified("p.md", &unprinted).exits(1).statuses(), "fail pass");
}

#[test]
fn output_that_a_markdown_cell_announces_is_the_block_of_a_cell_that_stores_none() {
    let page = |shown: &str| {
        serde_json::json!({"nbformat": 4, "metadata": {}, "cells": [
            {"cell_type": "code", "source": "print('till 1')", "outputs": [], "execution_count": null},
            {"cell_type": "markdown", "source": format!("**Expected output:**\n```\n{shown}\n```")},
        ]})
        .to_string()
    };
    assert_eq!(verified("p.ipynb", &page("till 1")).exits(0).statuses(), "pass");
    let site = Site::with(&[("p.ipynb", &page("till 2"))]);
    assert_eq!(site.json("verify p.ipynb").exits(1).statuses(), "fail");
    site.run("update p.ipynb").says("it is in a Markdown cell");
    assert_eq!(site.read("p.ipynb"), page("till 2"));
}

#[test]
fn an_error_that_the_site_declares_counts_as_compared_only_if_it_is_raised() {
    let cell = |code| step("{code-cell}", &format!(":tags: [raises-exception]\n{code}"), "");
    verified("p.md", &cell("1 / 0")).exits(0);
    verified("p.md", &cell("1 / 1")).exits(2).says("was compared");
}

#[test]
fn a_block_that_prose_parts_from_its_code_is_false_only_if_it_is_like_the_output() {
    let page = |block: &str| py("print('till 7')", "") + "\nSome words.\n\n" + &step("", block, "");
    let status = |block| verified("p.md", &page(block)).statuses();
    assert_eq!(["till 7", "till 8", "x + y adds"].map(status), ["pass", "fail", "skipped"]);
}

#[test]
fn the_block_of_code_in_a_sentence_is_not_proved_by_what_an_earlier_step_printed() {
    let page = py("fish = [1, 2]\nprint(fish[0])", "") + "\nBut `fish[1]` gives:\n\n```\n1\n```\n";
    assert_eq!(verified("p.md", &page).exits(1).statuses(), "pass fail");
}

#[test]
fn update_writes_no_markup_into_a_parsed_literal() {
    let page = ".. code:: python\n\n   print('f(*args)')\n\nOutput:\n\n.. parsed-literal::\n\n   f(args)\n";
    let site = Site::with(&[("p.rst", page)]);
    site.run("update p.rst").says("would be read as markup");
    assert_eq!(site.read("p.rst"), page);
}

#[test]
fn a_stub_excuses_its_own_calls_and_not_those_of_the_function_beside_it() {
    let page = [
        py("def add(a, b):\n    # 你来写\n    pass\n\ndef less(a, b): return a - b", ""),
        py("print(add(3, 1))", "4"),
        py("print(less(3, 1))", "9"),
        session(">>> total = ?\n>>> total\n4"),
    ];
    assert_eq!(
        verified("p.md", &page.concat()).exits(1).statuses(),
        "pass skipped fail skipped skipped"
    );
}
