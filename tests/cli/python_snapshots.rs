//! Snapshots of tables that PyIceberg wrote, and of what Python prints.

use proptest::prelude::Rng;
use proptest::test_runner::TestRng;

use crate::support::*;

const SETTINGS: &str = "[python]\n\
    requirements = ['pyiceberg[sql-sqlite,pyarrow,pyiceberg-core]==0.12.0', 'pyarrow==27.0.0']\n\
    preload = ['pyiceberg.catalog.sql', 'pyiceberg.io.pyarrow', 'sqlalchemy.dialects.sqlite']\n";
const CONNECT: &str = "import pathlib, pyarrow as pa\nfrom pyiceberg.catalog import load_catalog\n\
    catalog = load_catalog('shop', type='sql', uri='sqlite:///shop.db', warehouse=f'file://{pathlib.Path.cwd()}/tables')\n\
    catalog.create_namespace_if_not_exists('shop')";

fn recorded(steps: &[&str]) -> (Site, String) {
    let page: String = [CONNECT].iter().chain(steps).map(|code| py(code, "")).collect();
    let site = Site::with(&[("c/course.toml", SETTINGS), ("c/p.md", &page)]);
    Run::of(site.command("snapshot c").env_remove("CI")).exits(0);
    (site, page)
}

/// The line and the reason of each failure, after an edit to the page.
fn failures(site: &Site, page: &str, from: &str, to: &str) -> (String, String) {
    assert!(page.contains(from), "{from}");
    site.write("c/p.md", page.replacen(from, to, 1));
    let failures = site.at_a_desk("c").exits(1).with_status("fail");
    (column(&failures, "line"), column(&failures, "reason"))
}

#[test]
fn a_change_to_a_table_is_named_with_its_column_and_row_at_the_step_that_wrote() {
    let (site, page) = recorded(&[
        "rows = pa.table({'id': [1, 2, 3], 'total': [1.5, 2.5, 4.0], 'tags': [['a'], [], None]})\n\
        table = catalog.create_table('shop.orders', rows.schema)",
        "table.append(rows)",
        "print(table.name())",
    ]);
    site.at_a_desk("c").exits(0);
    let append = "table.append(rows)";
    for (from, to, said) in [
        ("2.5", "2.75", "column `total` was 2.5 and is now 2.75, in the row with id = 2"),
        ("[1.5, 2.5,", "[2.5, 1.5,", "2 rows differ"),
        ("[], None", "None, None", "column `tags` was [] and is now null"),
        (
            append,
            "table.append(rows); table.append(rows)",
            "`append` where the run has `append, append`",
        ),
        (
            append,
            "table.append(rows); table.update_schema().delete_column('total').commit()",
            "`total: optional double`",
        ),
        (
            append,
            "table.append(rows); table.transaction().set_properties(a='b').commit_transaction()",
            "`a = b`",
        ),
    ] {
        let (line, reason) = failures(&site, &page, from, to);
        assert!(reason.starts_with("table shop.orders: ") && reason.contains(said), "{reason}");
        assert_eq!(line, line_of(&page, append).to_string());
    }
    let (_, reason) = failures(&site, &page, append, "catalog.drop_table('shop.orders')");
    assert_eq!(reason, "table shop.orders: the lesson no longer changes it");
}

#[test]
fn a_large_table_is_held_by_digests_which_still_tell_the_row() {
    let (site, page) =
        recorded(&["ids = list(range(30_000))\nnames = [f'n{id}' for id in ids]\n# edit\n\
        rows = pa.table({'id': ids, 'name': names})\n\
        table = catalog.create_table('shop.big', rows.schema)\ntable.append(rows)\n\
        table.append(rows[:1], branch='audit')"]);
    assert!(site.read("c/snapshots/p.snap").len() < 1500);
    let reason = |to: &str| failures(&site, &page, "# edit", to).1;
    let named = "table shop.big: column `name` is now \"x\", in the row with id = 20123";
    assert_eq!(reason("names[20123] = 'x'"), named);
    assert!(reason("names[5:7] = 'x', 'y'").ends_with("several rows have other values in `name`"));
    assert!(reason("names[5], names[6] = names[6], names[5]").contains("rows: "));
    let (_, of_the_branch) = failures(&site, &page, "rows[:1]", "rows[1:2]");
    assert!(of_the_branch.contains("1 at audit"), "{of_the_branch}");
    site.write("c/p.md", page.replace("# edit", "ids[1:], names[1:] = ids[:0:-1], names[:0:-1]"));
    site.at_a_desk("c").exits(0);
}

#[test]
fn what_varies_is_masked_by_its_type_and_what_stands_beside_it_is_not() {
    let (site, page) = recorded(&[
        "import datetime as dt, time\n\
        rows = pa.table({'n': [1], 'loaded': [dt.datetime.now()], 'day': [dt.date.today()], 'born': [dt.date(2020, 1, 2)]})\n\
        table = catalog.create_table('shop.orders', rows.schema)\ntable.append(rows)\ntable.append(rows)",
        "print('first', table.snapshots()[0].snapshot_id)",
        "print('bytes', table.current_snapshot().manifests(table.io)[0].manifest_length, 'of', 2)",
        "start = time.time()\nprint(f'rows: 2 in {time.time() - start:.1f}s')",
        "print(dt.date.today(), dt.datetime.now().strftime('%d/%m/%Y %H:%M'), rows['born'][0], object())",
    ]);
    let stored = site.read("c/snapshots/p.snap");
    for line in [
        "| first <snapshot_id:1>",
        "| bytes <size> of 2",
        "| rows: 2 in <duration>",
        "| <date> <date> <date> 2020-01-02 <object object at <address>>",
        "snapshot  <snapshot_id:1> append, 1 row added",
        "row       1 | (varies) | (varies) | 2020-01-02",
    ] {
        assert!(stored.lines().any(|it| it == line), "no {line} in\n{stored}");
    }
    site.run("verify c --strict").exits(0);
    assert!(
        failures(&site, &page, "snapshots()[0]", "snapshots()[1]").1.contains("<snapshot_id:1>")
    );
    assert!(failures(&site, &page, "'n': [1]", "'n': [7]").1.contains("column `n`"));
    let (_, of_a_null) =
        failures(&site, &page, "[dt.datetime.now()]", "pa.nulls(1, 'timestamp[us]')");
    assert!(of_a_null.contains("2 nulls"), "{of_a_null}");
}

#[test]
fn the_settings_of_a_table_and_the_lasting_members_of_a_struct_are_held() {
    let (site, page) = recorded(&[
        "import uuid\nfrom pyiceberg.transforms import IdentityTransform\n\
        rows = pa.table({'id': [1], 'event': [{'kind': 'sale', 'key': str(uuid.uuid4())}]})\n\
        table = catalog.create_table('shop.orders', rows.schema)\n\
        table.append(rows, snapshot_properties={'job': 'nightly'})\n\
        table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, 'v1', 9000).commit()\n\
        table.update_schema().update_column('id', doc='of the order').commit()\n\
        table.update_sort_order().asc('id', IdentityTransform()).commit()",
    ]);
    site.at_a_desk("c").exits(0);
    for (from, to, said) in [
        ("sale", "refund", "column `event.kind` was \"sale\""),
        ("nightly", "hourly", "hourly"),
        ("9000", "9001", "9001"),
        ("of the order", "of the shop", "of the shop"),
        (".asc(", ".desc(", "desc"),
    ] {
        let (_, reason) = failures(&site, &page, from, to);
        assert!(reason.contains(said), "{reason}");
    }
}

#[test]
fn a_secret_in_a_table_is_in_neither_its_rows_nor_its_digest() {
    let write = "import os\ntoken = os.environ['SHOP_TOKEN']\n\
        rows = pa.table({'text': [token], 'bytes': [token.encode()], 'many': [[token.encode()]]})\n\
        catalog.create_table('shop.keys', rows.schema, properties={'key': token}).append(rows, {'key': token})";
    let settings = format!("pass-env = ['SHOP_TOKEN']\n{SETTINGS}");
    let site = Site::with(&[
        ("c/course.toml", &settings),
        ("c/p.md", &(py(CONNECT, "") + &py(write, ""))),
    ]);
    let run = |command: &str, token: &str| {
        Run::of(site.command(command).env("SHOP_TOKEN", token)).exits(0)
    };
    run("snapshot c", "first-token");
    assert_eq!(site.read("c/snapshots/p.snap").matches("<secret>").count(), 5);
    run("verify c --strict", "another-and-longer-one");
}

#[test]
fn a_lesson_holds_only_the_tables_that_it_changed() {
    let create = |name| format!("catalog.create_table('shop.{name}', pa.schema([('n', 'int64')]))");
    let (site, _) = recorded(&[&create("kept"), &create("dropped")]);
    site.write("c/q.md", py(CONNECT, "") + &py("catalog.drop_table('shop.dropped')", ""));
    Run::of(site.command("snapshot c q").env_remove("CI")).exits(0);
    let stored = site.read("c/snapshots/q.snap");
    assert!(
        stored.contains("== table shop.dropped\nends      dropped") && !stored.contains("kept")
    );
    for _ in 0..2 {
        Run::of(site.command("verify c --cache").env_remove("CI")).exits(0);
    }
    site.write("c/snapshots/q.snap", stored.replace("shop.dropped", "shop.kept"));
    Run::of(site.command("verify c --cache").env_remove("CI")).exits(1);
}

#[test]
fn an_acknowledged_crash_runs_again_and_blocks_only_what_needs_it() {
    let page = [
        py("value = int('x')", ""),
        py("print(value)", "1"),
        py("print('on')", ""),
        py("print(1", ""),
    ]
    .concat();
    let later = "---\nafter: p\n---\n".to_string() + &py("print(2)", "2");
    let site = Site::with(&[("c/p.md", &page), ("c/q.md", &later)]);
    let said = site.run("acknowledge c --reason later").exits(0);
    said.says("crash     c/p.md:2: ValueError")
        .says("it blocks 1 later check")
        .says("syntax    c/p.md:14");
    let run = site.json("verify c").exits(0);
    assert_eq!(run.statuses(), "known blocked pass known pass pass pass");
    assert_eq!(run.lessons("status"), "known pass");
    assert!(!site.run("verify c --format junit").stdout.contains("<error"));
    site.run("verify c --strict").exits(1);
    site.run("setup q --course c --dir me").exits(0);
    for (from, to, said) in [
        ("int('x')", "{}['x']", "where the run has `KeyError: 'x'`"),
        ("int('x')", "int('y')", "'y'"),
        ("int('x')", "1", "has gone"),
        ("'on'", "'off'", "`off`"),
        ("print('on')", "print('on'); value", "2 later checks"),
    ] {
        site.write("c/p.md", page.replacen(from, to, 1));
        site.run("verify c").exits(1).says(said);
    }
}

#[test]
fn the_result_of_a_query_with_no_block_is_held() {
    let many = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 5000)";
    let page = step("sql", "SELECT 'Lima' AS city;", "")
        + &step("sql", &format!("{many} SELECT n * 2 FROM r;"), "");
    let site = Site::with(&[("c/course.toml", "sql.engine = 'sqlite'"), ("c/p.md", &page)]);
    site.run("snapshot c").exits(0).says("5000 rows");
    site.run("verify c").exits(0);
    assert!(failures(&site, &page, "Lima", "Quito").1.contains("Quito"));
    assert!(
        failures(&site, &page, "n + 1 FROM r WHERE n < 5000", "n + 2 FROM r WHERE n < 9999")
            .1
            .contains("digest")
    );
}

#[test]
fn a_notebook_that_was_never_run_is_held_to_what_its_cells_show() {
    let cell = |source: &str| serde_json::json!({"cell_type": "code", "execution_count": null, "metadata": {}, "outputs": [], "source": source});
    let cells = ["40 + 1", "from IPython.display import Markdown\nMarkdown('rows: 88')"].map(cell);
    let notebook =
        format!("{:#}", serde_json::json!({"cells": cells, "metadata": {}, "nbformat": 4}));
    let site = Site::with(&[("c/p.ipynb", &notebook)]);
    site.run("snapshot c").exits(0);
    site.run("verify c").exits(0);
    for (from, to, said) in [("40 + 1", "40 + 2", "`42`"), ("88", "99", "`rows: 99`")] {
        site.write("c/p.ipynb", notebook.replace(from, to));
        site.run("verify c").exits(1).says(said);
    }
}

#[test]
fn a_student_is_not_blamed_for_a_command_that_crashes_and_goes_past_a_known_one() {
    let page = py("# hello.py\nprint('hi')", "hi") + &sh("no-such-tool hello.py", "");
    let site = Site::with(&[("c/p.md", &page), ("me/hello.py", "print('hi')")]);
    site.run("check p --run --course c --dir me").exits(0);
    site.write("c/q.md", sh("echo 1", "1"));
    site.run("setup q --course c --dir me").exits(2).says("no-such-tool");
    site.run("acknowledge c --reason later").exits(0);
    site.run("handout c out").exits(0);
    site.run("setup q --course out --dir me").exits(0);
}

#[test]
fn a_matrix_shows_what_another_release_changes() {
    let settings = "environments.a.with = ['./old']\nenvironments.b.with = ['./new']";
    let site =
        Site::with(&[("c/course.toml", settings), ("c/p.md", &py("import shop\nshop.main()", ""))]);
    site.write_project("c/old", "1");
    site.write_project("c/new", "2");
    site.run("snapshot c --with ./c/old").exits(0);
    let run = site.json("verify c --matrix").exits(1).says("`1` where the run has `2`");
    assert_eq!(run.json()["drift"][0]["statuses"], serde_json::json!({"a": "pass", "b": "fail"}));
}

/// A lesson, as the choices that make its page.
#[derive(Clone)]
struct Model {
    rows: Vec<(u32, &'static str)>,
    appends: usize,
    has_note_column: bool,
    /// It prints how many rows have a quantity above this.
    threshold: u32,
    variable: &'static str,
    remark: u32,
}

impl Model {
    fn page(&self) -> String {
        let Self { rows, appends, threshold, variable, remark, .. } = self;
        let note = if self.has_note_column { ", 'note': 'x'" } else { "" };
        let load = format!(
            "data = pa.Table.from_pylist([{{'quantity': n, 'city': city{note}}} for n, city in {rows:?}])\n\
            {variable} = catalog.create_table('shop.orders', data.schema)  # remark {remark}\n\
            for _ in range({appends}): {variable}.append(data)"
        );
        let show = format!(
            "print('large:', {variable}.scan('quantity > {threshold}').count(), {variable}.metadata_location)"
        );
        format!("Prose {remark}.\n\n") + &[CONNECT, &load, &show].map(|code| py(code, "")).concat()
    }

    /// Its output and its table, worked out with no help from lessoncheck.
    fn effect(&self) -> impl PartialEq + use<> {
        let mut rows = self.rows.clone();
        rows.sort();
        let large = rows.iter().filter(|(quantity, _)| *quantity > self.threshold).count();
        (large, rows, self.appends, self.has_note_column)
    }

    fn changed(mut self, random: &mut TestRng) -> Self {
        let mut draw = |choices: usize| random.next_u32() as usize % choices;
        let (one, other) = (draw(self.rows.len()), draw(self.rows.len()));
        match draw(10) {
            0 => self.rows[one].0 = 10 * draw(3) as u32,
            1 => self.rows[one].1 = ["Lima", "Quito"][draw(2)],
            2 => (self.rows[one].1, self.rows[other].1) = (self.rows[other].1, self.rows[one].1),
            3 => self.rows.swap(one, other),
            4 => self.rows.push(self.rows[one]),
            5 => self.appends = 1 + draw(2),
            6 => self.has_note_column = draw(2) == 0,
            7 => self.threshold = draw(20) as u32,
            8 => self.variable = "orders",
            _ => self.remark += 1,
        }
        self
    }
}

#[test]
fn a_random_change_fails_exactly_when_the_output_or_the_table_differs() {
    let rows = vec![(0, "Lima"), (10, "Quito"), (20, "Lima"), (10, "Lima")];
    let first = Model {
        rows,
        appends: 1,
        has_note_column: true,
        threshold: 5,
        variable: "table",
        remark: 0,
    };
    let site = Site::with(&[("c/course.toml", SETTINGS), ("c/0/p0.md", &first.page())]);
    Run::of(site.command("snapshot c").env_remove("CI")).exits(0);
    let mut random = TestRng::deterministic_rng(proptest::test_runner::RngAlgorithm::ChaCha);
    let mut verdicts = vec!["pass"];
    for number in 1..=60 {
        let model = (0..=number % 2).fold(first.clone(), |model, _| model.changed(&mut random));
        site.write(&format!("c/{number:02}/p{number}.md"), model.page());
        let stored =
            site.read("c/snapshots/p0.snap").replace("lesson p0", &format!("lesson p{number}"));
        site.write(&format!("c/snapshots/p{number}.snap"), stored);
        verdicts.push(if model.effect() == first.effect() { "pass" } else { "fail" });
    }
    assert!(
        ["pass", "fail"].iter().all(|kind| verdicts.iter().filter(|it| *it == kind).count() > 15)
    );
    assert_eq!(site.at_a_desk("c").lessons("status"), verdicts.join(" "));
}
