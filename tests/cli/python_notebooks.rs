//! Notebooks, on ipykernel.

use serde_json::{Value, json};

use crate::cells::*;
use crate::support::{Site, column, line_of, py};

#[test]
fn cells_run_as_in_jupyter() {
    let cells = [
        cell("import asyncio, sys\nawait asyncio.sleep(0)\n6 * 7", &[result("42")]),
        printing("word = 'shell'\n!echo {word}", "shell"),
        printing("%%bash\necho cell magic", "cell magic"),
        cell("%env SHOP=open", &[stream("stdout", "env: SHOP=open\n")]),
        cell("41;", &[]),
        cell("len?", &[]),
        cell(
            "print('a', 'b'); print('now', file=sys.stderr)",
            &[stream("stdout", "a"), stream("stderr", "then\n"), stream("stdout", " b\n")],
        ),
        cell("{}['k']", &[error("KeyError", "'k'")]),
        cell("%pip install no-such-package", &[stream("stdout", "Collecting\n")]),
    ];
    let run = Site::with(&[("n.ipynb", &notebook(&cells))]).json("verify . --strict").exits(0);
    assert_eq!(run.statuses(), ["pass"; 8].join(" "));
    assert_eq!(run.json()["lessons"][0]["not_run"].as_array().unwrap().len(), 1);
}

#[test]
fn a_false_output_is_reported_with_its_cell_and_the_line_of_the_file() {
    let cells = [
        prose("# Title"),
        cell("6 * 7", &[result("41")]),
        cell("print('unshown')", &[]),
        cell("pass", &[error("KeyError", "'k'")]),
        cell("{}['j']", &[error("KeyError", "'k'")]),
        cell("x = 1\n1 / 0", &[]),
    ];
    let run = verify(&cells).exits(1);
    assert_eq!(run.statuses(), "fail fail fail fail error");
    assert_eq!(column(&run.checks(), "cell"), "2 3 4 5 6");
    assert_eq!(run.checks()[0]["line"], line_of(&notebook(&cells), "\"41\""));
    assert_eq!(run.checks()[4]["fault_line"], line_of(&notebook(&cells), "1 / 0"));
}

#[test]
fn tags_are_honoured_and_an_image_is_reported() {
    let image = json!({"output_type": "display_data", "metadata": {}, "data": {"image/png": "", "text/plain": "<Figure>"}});
    let run = verify(&[
        tagged(
            "raises-exception",
            cell("1 / 0", &[error("ZeroDivisionError", "division by zero")]),
        ),
        tagged("skip-execution", cell("1 / 0", &[])),
        tagged("nbval-ignore-output", printing("print(1)", "2")),
        cell("# NBVAL_SKIP\n1 / 0", &[]),
        cell("pass", &[image]),
    ]);
    assert_eq!(run.statuses(), "pass skipped skipped pass skipped skipped pass");
}

#[test]
fn directives_facts_and_claims_work_in_markdown_cells() {
    let run = verify(&[
        prose("<!-- lessoncheck: loose -->"),
        printing("print('a   b')", "a b"),
        prose("Two is odd.\n\n<!-- lessoncheck: claim \"Two is odd\"\nassert 2 % 2\n-->"),
        prose("<!-- lessoncheck: facts\n[\"shop.orders\"]\nrows = 1\n-->"),
    ]);
    assert_eq!(column(&run.with_status("fail"), "kind"), "fact claim");
    assert_eq!(run.checks()[0]["status"], "pass");
}

#[test]
fn only_values_that_the_run_made_are_let_through() {
    const ID: &str = "0b9c3f6e-58a1-4c1d-9e0f-3a7d2b6c8e41";
    const OTHER: &str = "7d1e2a90-13b4-4f6a-8c55-90e1b2c3d4f5";
    let run = verify(&[
        cell("import datetime, os, uuid", &[]),
        printing("print(uuid.uuid4(), 3)", &format!("{ID} 3")),
        printing("print(datetime.datetime.now())", "2021-03-04 05:06:07.123456"),
        printing("print(os.getcwd() + '/lake')", "/home/ann/course/lake"),
        printing("print(object())", "<object object at 0x7f00aa11bb22>"),
        printing("print(uuid.uuid4(), 3)", &format!("{ID} 4")),
        printing("print(2 ** 62)", "4611686018427387905"),
        printing("print(datetime.datetime(2024, 1, 2, 3, 4, 5))", "2024-01-03 03:04:05"),
        printing(&format!("print('{OTHER}')"), ID),
        printing("one = uuid.uuid4(); print(one, one)", &format!("{ID} {OTHER}")),
        printing("print('took 3 s')", "took 4 s"),
        printing("print('Wall time: 2 s; ', end='\\nlimit 5 ms')", "Wall time: 3 s;\nlimit 9 ms"),
        printing(
            "import time; now = time.time_ns() // 10**6; print(now, now)",
            "1700000000000 1800000000000",
        ),
    ]);
    assert_eq!(run.statuses(), "pass pass pass pass pass fail fail fail fail fail fail fail fail");
    let span = &run.checks()[1]["forgiven"][0];
    assert_eq!([&span["rule"], &span["page"]], ["id", ID]);

    let page = py("import uuid; print(uuid.uuid4())", ID);
    Site::with(&[("p.md", &page)]).run("verify p.md").exits(1).says("changes on every run");
}

#[test]
fn one_id_stays_one_id_across_cells_and_through_update() {
    let [a, b] = ["0b9c3f6e-58a1-4c1d-9e0f-3a7d2b6c8e41", "7d1e2a90-13b4-4f6a-8c55-90e1b2c3d4f5"];
    let cells = |code: &str, stored: &str| {
        [printing("import uuid; old = uuid.uuid4(); print(old)", a), printing(code, stored)]
    };
    let new = "print(uuid.uuid4())";
    for (code, stored, status) in
        [("print(old)", a, "pass"), (new, b, "pass"), ("print(old)", b, "fail"), (new, a, "fail")]
    {
        assert_eq!(verify(&cells(code, stored)).statuses(), format!("pass {status}"), "{code}");
    }
    let site = Site::with(&[("n.ipynb", &notebook(&cells("print(old)", b)))]);
    site.run("verify .").says("does not fit the ids of the cells above");
    site.run("update n.ipynb").exits(0);
    assert_eq!(site.read("n.ipynb"), notebook(&cells("print(old)", a)));

    let listed = printing("print(*[uuid.uuid4(), old], sep='\\n')", &format!("{a}\n{b}"));
    assert_eq!(verify(&[cells("", "")[0].clone(), listed]).statuses(), "pass pass");
}

#[test]
fn times_keep_their_distance_and_paths_may_come_from_any_system() {
    let week = |sign: char| {
        printing(
            &format!("now = datetime.now(); print(now); print('until', now {sign} timedelta(7))"),
            "2024-01-01 10:00:00.123456\nuntil 2024-01-08 10:00:00.123456",
        )
    };
    let run = verify(&[
        cell("import os; from datetime import *", &[]),
        week('+'),
        printing("print(date.today())", "2024-01-01"),
        printing("print(os.path.abspath('lake/a.csv'))", r"C:\Users\ann\lake\a.csv"),
        week('-'),
        printing("print(date(2024, 1, 2))", "2024-01-01"),
        printing("print(os.path.abspath('lake/a.csv'))", r"C:\Users\ann\lake\b.csv"),
    ]);
    assert_eq!(run.statuses(), "pass pass pass pass fail fail fail");
}

#[test]
fn a_stored_value_needs_evidence_of_its_own_kind() {
    let later = "now = datetime.now(); print(now, 'to', now + timedelta(minutes=30))";
    let timed = "start = time.time(); limit = 5\nprint(f'took {time.time() - start:.1f} s, limit {limit} s')";
    let week = "print(date.today(), date.today() + timedelta(7))";
    let cases = [
        ("print(date.today() + timedelta(3))", "2021-01-04", "partial"),
        ("print(random.random())", "0.1234567890123456", "fail"),
        ("print(random.randrange(10**11, 10**12))", "123456789012", "fail"),
        (later, "2021-01-01 10:00:00.123456 to 2021-01-01 10:30:00.123456", "pass"),
        (later, "2021-01-01 10:00:00.123456 to 2021-01-01 11:30:00.123456", "fail"),
        (week, "2021-02-25 2021-03-04", "pass"),
        (week, "2021-02-25 2021-03-05", "fail"),
        ("print(date.today() - timedelta(1))", "2021-02-24", "pass"),
        ("print(datetime.now() + timedelta(7))", "2020-01-01 10:00:00.123456", "partial"),
        (
            "n = datetime.now(); print(n, n + timedelta(seconds=5))",
            "2021-01-01 10:00:20.123456 2021-01-01 10:00:10.123456",
            "fail",
        ),
        ("print(datetime.now().isoformat())", "2021-01-01 10:00:00.123456", "fail"),
        ("print(datetime.now())", "2021-01-01 10:00:00.123456+00:00", "fail"),
        ("print(date.today())", "2021-13-45", "fail"),
        (timed, "took 0.4 s, limit 5 s", "pass"),
        (timed, "took 0.4 s, limit 6 s", "fail"),
        ("print('Elapsed:', time.time() - start)", "Elapsed: 0.25", "pass"),
        ("print('took %.1f s' % (time.time() - start))", "took 77.7 s", "pass"),
        ("began = datetime.now(); print(datetime.now() - began)", "0:00:01.123456", "pass"),
        ("print('took', time.time() - start, 'mean', 1 / 4)", "took 0.5 mean 0.75", "fail"),
        ("r = {'at': time.time(), 'cap': 3}; print(f'cap {r[\"cap\"]} s')", "cap 4 s", "fail"),
        ("start = 4.5; print(f'trip {start} s')", "trip 5.5 s", "fail"),
        (
            "%timeit -r2 -n3 pass",
            "9 ns ± 1 ns per loop (mean ± std. dev. of 2 runs, 3 loops each)",
            "pass",
        ),
        (
            "%timeit -r2 -n3 pass",
            "9 ns ± 1 ns per loop (mean ± std. dev. of 2 runs, 4 loops each)",
            "fail",
        ),
        (
            "%timeit -r2 time.sleep(.2)",
            "9 ms ± 1 ms per loop (mean ± std. dev. of 2 runs, 100 loops each)",
            "pass",
        ),
        ("print('in', os.getcwd())", "in /home/ann/My Course/shop", "pass"),
        ("print('in', os.getcwd())", "in /home/ann/shop with 40 rows", "partial"),
        ("print('in', os.getcwd())", "in /home/ann/orders.csv", "fail"),
        ("print(tempfile.mktemp('.csv'))", "/var/T/tmpab12cd34.csv", "pass"),
        ("print(tempfile.mkdtemp(prefix='orders_'))", "/tmp/stores_ab12cd34", "fail"),
        ("print(os.getcwd() + '/lake/ord...', 40)", "/home/ann/lake/orders/da... 40", "pass"),
        ("print(os.getcwd() + '/lake/ord...', 40)", "/home/ann/lake/stores/da... 40", "partial"),
        ("print(os.getcwd() + '/lake/ord...', 40)", "/home/ann/lake/orders/da... 41", "fail"),
        ("print(tempfile.gettempdir() + '/a.txt')", "/tmp/a.txt", "pass"),
        ("print(tempfile.gettempdir() + '/a.txt')", "/tmp/b.txt", "fail"),
    ];
    let imports = cell(
        "import os, random, tempfile, time\nfrom datetime import date, datetime, timedelta",
        &[],
    );
    let cells: Vec<Value> = [imports]
        .into_iter()
        .chain(cases.map(|(code, stored, _)| printing(code, stored)))
        .collect();
    let run = verify(&cells);
    for (check, (code, stored, status)) in run.checks()[1..].iter().zip(cases) {
        assert_eq!(check["status"], status, "{code}\n{stored}\n{check}");
    }
}

#[test]
fn stored_stderr_may_differ_but_not_in_a_number_or_an_error() {
    let logs = |stored: &str| {
        cell(
            "import sys; print('09:15:02 loaded 40 rows', file=sys.stderr)",
            &[stream("stderr", stored)],
        )
    };
    let cells = ["11:00:59 loaded 40 rows", "11:00:59 loaded 99 rows", "ERROR: no rows"].map(logs);
    assert_eq!(verify(&cells).statuses(), "pass partial partial");
}

#[test]
fn thousands_of_stored_ids_are_compared_up_to_the_limit() {
    let ids = |count: u32| {
        let stored: Vec<String> =
            (0..count).map(|n| format!("{n:08}-58a1-4c1d-9e0f-3a7d2b6c8e41")).collect();
        printing(
            &format!("import uuid\nfor _ in range({count}): print(uuid.uuid4())"),
            &stored.join("\n"),
        )
    };
    let many =
        printing("import os; here = os.getcwd()\nfor _ in range(100_001): print(here)", "/a");
    assert_eq!(verify(&[ids(6000), many]).says("limit of 100000").statuses(), "pass skipped");
}

#[test]
fn update_changes_only_the_false_output() {
    let cells = |total: &str| {
        let id = "0b9c3f6e-58a1-4c1d-9e0f-3a7d2b6c8e41\n";
        [
            printing("import uuid; print(uuid.uuid4())", id.trim()),
            cell(
                "print('é'); 6 * 7",
                &[stream("stdout", "é\n"), stream("stderr", "old\n"), result(total)],
            ),
        ]
    };
    for line_end in ["\n", "\r\n"] {
        let site = Site::with(&[("n.ipynb", &notebook(&cells("41")).replace('\n', line_end))]);
        site.run("update n.ipynb").exits(0);
        assert_eq!(site.read("n.ipynb"), notebook(&cells("42")).replace('\n', line_end));
    }
    let crashing = notebook(&[cell("1 / 0", &[result("1")])]);
    let site = Site::with(&[("n.ipynb", &crashing)]);
    site.run("update n.ipynb").exits(1);
    assert_eq!(site.read("n.ipynb"), crashing);
}

#[test]
fn a_damaged_notebook_is_refused_by_name() {
    let whole = notebook(&[cell("1", &[])]);
    for (text, cause) in [(&whole[..60], "damaged"), ("[]", "no list of cells")] {
        Site::with(&[("n.ipynb", text)]).run("verify .").exits(2).says("n.ipynb:").says(cause);
    }
}
