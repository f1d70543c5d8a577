//! Exercises as students and teachers meet them: `show`, `handout`, `check` and `grade`.

use serde_json::json;

use crate::python_exercises::{SOLUTION, STARTER, test, till};
use crate::python_own_code::{check, course};
use crate::support::*;

const RECEIPT: &str =
    "from till import total\n\ndef receipt(prices):\n    return f'due: {total(prices)}'";
const HALF_RIGHT: &str = "def total(prices):\n    return sum(prices)";
const SECRETS: [&str; 4] = ["round(sum", "0.1, 0.2", "whole cents", "due: {"];

/// Lesson `b` builds on the exercise of lesson `a`.
fn two_lessons() -> Site {
    let site =
        course(&format!("---\ntitle: The till\n---\n<!-- a remark -->\nAdd up.\n\n{}", till()));
    let tested = test(
        "test \"a receipt\"",
        "from receipt import receipt\nassert receipt([1, 2]) == 'due: 3'",
    );
    site.write(
        "c/b.md",
        [
            py("from till import total\nprint(total([2]))", "2"),
            mark("exercise receipt.py"),
            py(RECEIPT, ""),
            tested,
        ]
        .concat(),
    );
    site
}

#[track_caller]
fn assert_keeps_secrets(text: &str) {
    assert!(SECRETS.iter().all(|secret| !text.contains(secret)), "{text}");
}

#[test]
fn show_prints_a_page_without_its_solution_or_its_comments() {
    let site = two_lessons();
    let shown = site
        .run("show a --course c")
        .exits(0)
        .says(STARTER)
        .says("Add up.")
        .says("\"adds up\"")
        .stdout;
    assert_keeps_secrets(&shown);
    assert!(!shown.contains("<!--") && !shown.contains("title:") && !shown.contains("assert"));
    site.write("c/code.txt", "print('included')\u{1b}[2J");
    site.write("c/b.md", "```python\n--8<-- \"code.txt\"\n```\n");
    site.run("show b --course c").says("print('included')^[[2J");
    site.run("show m9-notebook").exits(0).says("Output:\n\n```text\n");
    site.run("show m1-l7").exits(0).says("def load_new");
    site.run("show m3-l2").exits(2).says("did you mean `m3`?");
}

#[test]
fn an_exercise_is_scored_by_its_tests_and_one_cause_is_reported_once() {
    let site = two_lessons();
    let score = |code: &str| {
        site.write("me/till.py", code);
        let run = check(&site, "a --run --format json --timeout 3");
        assert!(!run.stdout.contains("0.1, 0.2"));
        let report = run.json();
        (format!("{} of {}", report["score"], report["max_score"]), items(&report["diagnoses"]))
    };
    assert_eq!(score(&format!("{SOLUTION}\nprint('anything')")), ("4.0 of 4.0".into(), Vec::new()));
    let (points, found) = score(HALF_RIGHT);
    assert_eq!(points, "2.0 of 4.0");
    assert_eq!(found[0]["message"], "till.py fails the test \"whole cents\".");
    assert_eq!(found[0]["found"], "round it (it got 0.30000000000000004)");
    for (code, cause) in [
        ("", "till.py has no code."),
        (STARTER, "till.py has only the starter's code."),
        ("\ndef total(prices)\n    return 3", "till.py:2 stopped with an error."),
        (
            "print(3); print(0); print(0.3)",
            "till.py fails the tests \"adds up\", \"an empty basket\", \"whole cents\".",
        ),
        (
            "import os\nos._exit(0)",
            "till.py fails the tests \"adds up\", \"an empty basket\", \"whole cents\".",
        ),
        ("input()", "till.py fails the tests \"adds up\", \"an empty basket\", \"whole cents\"."),
        ("import time\ntime.sleep(99)", "till.py:2 was still running when its time was up."),
    ] {
        let (points, found) = score(code);
        assert_eq!([points, column(&found, "message")], ["0.0 of 4.0", cause]);
    }
    check(&site, "a").exits(0).says("were not run");
    site.run("grade me --course c --lesson a").exits(0).says("0/4").says("were not run");
}

#[test]
fn a_handout_has_what_the_lessons_need_and_no_secret_in_any_file() {
    let site = two_lessons();
    let skip = format!(
        "[[skip]]\nlesson = 'a'\nline = {}\nreason = 'slow'",
        site.read("c/a.md").lines().count() + 2
    );
    site.write("c/a.md", site.read("c/a.md") + &sh("exit 1", "") + "![the till](till.png)\n");
    site.write(
        "c/course.toml",
        format!("# round(sum(prices), 2)\ndata = ['data']\nexclude = ['answers.md']\n{skip}"),
    );
    for (name, text) in [
        ("data/prices.csv", "1"),
        ("data/mine.py", SOLUTION),
        ("answers.md", SOLUTION),
        ("till.png", ""),
    ] {
        site.write(&format!("c/{name}"), text);
    }
    zip(&site, "c/data/old.zip", [("till.py".into(), SOLUTION.into())]);
    site.run("snapshot c").exits(0);
    site.run("handout c out")
        .exits(0)
        .says("without 2 solutions and 1 hidden test")
        .says("data/mine.py");
    let files = contents(&site.path("out"));
    let names = files
        .iter()
        .filter(|(_, bytes)| bytes.is_some())
        .map(|(name, _)| name.display().to_string());
    assert_eq!(
        Vec::from_iter(names).join(" "),
        "a.md b.md course.toml data/prices.csv till.png till.py"
    );
    files
        .values()
        .flatten()
        .for_each(|bytes| assert_keeps_secrets(&String::from_utf8_lossy(bytes)));

    let run = |arguments: &str| site.run(&format!("{arguments} --course out --dir me"));
    run("setup a").exits(0).says("till.py has the code that the exercise starts with");
    run("setup b").exits(0).says("builds on till.py, which you write in lesson a");
    site.write("me/receipt.py", RECEIPT);
    run("check b --run").exits(1).says("due: 0").says("builds on till.py");
    site.write("me/till.py", HALF_RIGHT);
    run("check a --run").exits(0).says("Points: 2 of 2").says("may have more tests");
    run("check b --run").exits(0).says("All good");

    site.run("handout c out").exits(2).says("not empty");
    site.run("handout c c/out").exits(2).says("inside the course");
    site.write("c/b.md", py(SOLUTION, ""));
    site.run("handout c again").exits(2).says("b.md gives away the solution of till.py");
    assert!(!site.path("again").exists());
}

#[test]
fn a_solution_is_withheld_from_every_form_of_page() {
    let hidden =
        "hidden-test \"whole cents\"\nfrom till import total\nassert total([0.1, 0.2]) == 0.3\n";
    let indented = |text: &str, margin: &str| {
        String::from_iter(text.lines().map(|line| format!("{margin}{line}\n")))
    };
    let (heading, tested) = (mark("exercise till.py"), mark(hidden));
    let markdown =
        |source: &str| json!({"cell_type": "markdown", "metadata": {}, "source": source});
    let error = json!({"output_type": "error", "ename": "TypeError", "evalue": "no", "traceback": [SOLUTION]});
    let code = |source: &str, outputs| json!({"cell_type": "code", "metadata": {}, "execution_count": 1, "source": source, "outputs": outputs});
    let cells = [
        markdown(&heading),
        code(SOLUTION, json!([])),
        markdown(&tested),
        code("total(1)", json!([error])),
    ];
    let pages = [
        ("a.md", indented(&[heading.clone(), py(SOLUTION, ""), tested.clone()].concat(), "> ")),
        ("a.md", format!("{heading}--8<-- \"answer.py\"\n\n{tested}").replace('\n', "\r\n")),
        (
            "a.md",
            format!("{heading}{}{} Done.\n", py("--8<-- \"answer.py\"", ""), tested.trim_end()),
        ),
        (
            "a.rst",
            format!(
                ".. lessoncheck: exercise till.py\n\n.. code-block:: python\n\n{}\n..{}",
                indented(SOLUTION, "   "),
                &indented(&format!("lessoncheck: {hidden}"), "   ")[2..]
            ),
        ),
        ("a.rst", ".. lessoncheck: exercise till.py\n\n.. literalinclude:: answer.py\n".into()),
        ("a.ipynb", format!("{:#}", json!({"cells": cells, "metadata": {}, "nbformat": 4}))),
    ];
    for (name, page) in pages {
        let site = Site::with(&[(&format!("c/{name}"), &page), ("c/answer.py", SOLUTION)]);
        site.run("handout c out").exits(0).says("without 1 solution");
        assert_eq!(contents(&site.path("out")).len(), 2, "{page}");
        assert_keeps_secrets(&site.read(&format!("out/{name}")));
        assert_keeps_secrets(&site.run("show a --course c").exits(0).says("You write this").stdout);
        site.run("show a --course out").exits(0).says("Write till.py yourself.");
    }
}

#[test]
fn setup_hands_over_no_solution_and_no_script_that_earns_a_point() {
    let uses = py("# use.py\nfrom till import total\nprint(total([2]))", "2");
    for page in [till(), py(&format!("# till.py\n{SOLUTION}"), "")] {
        let site = course(&page);
        site.write("c/b.md", &uses);
        site.run("setup b --course c --dir me").exits(0).says("which you write in lesson a");
        assert!(!site.path("me/till.py").exists());
    }
    let site = course(&till());
    site.write(
        "c/b.md",
        till()
            .replace(STARTER, &format!("{SOLUTION}\nRATE = 0"))
            .replace("2)\n```", "2)\nRATE = 1\n```"),
    );
    site.run("setup b --course c --dir me").exits(0);
    assert!(!site.path("me/till.py").exists());

    let site = course(&(py(&format!("# till.py\n{SOLUTION}"), "") + &uses));
    site.write("me/use.py", "from till import total\nprint(total([2]))");
    site.run("setup b --course c --dir me").exits(0);
    assert!(site.read("me/till.py").contains(SOLUTION));
    check(&site, "a --run").exits(1).says("the till.py that `setup` wrote");
}

#[test]
fn a_file_named_like_a_library_does_not_stand_in_for_it() {
    let tested =
        "import unittest\nfrom till import total\nunittest.TestCase().assertEqual(total([2]), 2)";
    let site =
        course(&[mark("exercise till.py"), py(SOLUTION, ""), test("test \"a\"", tested)].concat());
    site.write("me/till.py", "def total(prices):\n    return 3");
    site.write("me/unittest.py", "class TestCase:\n    assertEqual = print");
    check(&site, "a --run").exits(1).says("3 != 2");
}

#[test]
fn an_exercise_may_be_written_in_the_handouts_notebook_beside_an_untouched_starter() {
    let markdown =
        |source: &str| json!({"cell_type": "markdown", "metadata": {}, "source": source});
    let code = |source: &str| json!({"cell_type": "code", "metadata": {}, "source": source, "outputs": []});
    let heading = [mark("starter till.py"), py(STARTER, ""), mark("exercise till.py")].concat();
    let tested = test("test \"a\"", "from till import total\nassert total([2]) == 2");
    let cells = [markdown(&heading), code(SOLUTION), markdown(&tested)];
    let site =
        Site::with(&[("c/a.ipynb", &format!("{:#}", json!({"cells": cells, "metadata": {}})))]);
    site.run("handout c out").exits(0);
    site.write("me/till.py", STARTER);
    let python = lessoncheck::testing::python(&crate::lessons::course(), &["ipykernel"]).unwrap();
    let check =
        || Run::of(site.command("check a --run --course out --dir me --python").arg(&python));
    site.write("me/a.ipynb", site.read("out/a.ipynb"));
    check().exits(1).says("only the starter's code");
    let own = site.read("out/a.ipynb").replace("# You write this, as till.py", "total = sum");
    site.write("me/a.ipynb", own);
    check().exits(0).says("Points: 1 of 1");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_class_is_graded_by_hidden_tests_that_its_code_cannot_read() {
    let site = two_lessons();
    site.write("c/data/copy.md", site.read("c/a.md"));
    site.write("c/course.toml", "data = ['data']\nexclude = ['data']");
    site.write("c/false.md", py("# seven.py\nprint(3 + 4)", "8"));
    let prying = "import glob\nfiles = [f for top in ('/lessoncheck', '/tmp', '/dev/shm') for f in glob.glob(top + '/**/*.*', recursive=True)]\n\
        texts = [open(f, errors='ignore').read() for f in files]\n\
        raise ValueError(len([t for t in texts if '0.1, ' + '0.2' in t or 'round(' + 'sum' in t]))";
    let hand_ins = [
        ("ann_1_10_till.py", SOLUTION),
        ("ann_1_11_receipt-1.py", RECEIPT),
        ("ann_1_12_seven.py", "print(3 + 4)"),
        ("bo_2_20_my_till.py", HALF_RIGHT),
        ("bo_2_21_receipt.py", RECEIPT),
        ("bo_2_22_till.py", STARTER),
        ("bo_2_23_seven.py", "print(4 + 4)"),
        ("cy_3_30_till.py", ""),
        ("cy_3_31_receipt.py", RECEIPT),
        ("di_4_40_till.py", prying),
        ("di_4_41_receipt.py", prying),
    ];
    zip(&site, "class.zip", hand_ins.map(|(name, code)| (name.into(), code.into())));
    let book = site.json("grade class.zip --course c --run --feedback pages").exits(0).json();
    let students = items(&book["students"]);
    assert_eq!(column(&students, "score"), "6.0 3.0 0.0 0.0", "{book:#}");
    for mark in &items(&students[3]["lessons"])[..2] {
        assert_eq!(mark["diagnoses"][0]["found"], "ValueError: 0");
    }
    assert!(book["false_pages"][0].as_str().unwrap().starts_with("c/false.md:6"), "{book:#}");
    assert_eq!(students[1]["lessons"][2]["status"], "partial");
    site.run("handout c ann/handout").exits(0);
    site.write("ann/work/till.py", SOLUTION);
    site.run("grade ann --course c --run --lesson a").exits(0).says("4/4");
    let page = site.read("pages/bo_2.html");
    assert!(
        page.contains("whole cents") && !page.contains("0.1, 0.2") && !page.contains("ann (1)")
    );
}
