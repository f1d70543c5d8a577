//! The bundled course under real PyIceberg.

use crate::support::*;

fn verify_edit(id: &str, from: &str, to: &str, options: &str) -> (String, Run) {
    let text = edited(id, from, to);
    let run = Site::with(&[(&format!("{id}.md"), &text)])
        .json(format!("verify {id}.md {options}").trim());
    (text, run)
}

#[test]
fn both_engines_report_each_lesson_and_the_versions() {
    let run = Site::new().json("verify m4-l6 --engine both").exits(0);
    assert_eq!(
        (run.lessons("engine").as_str(), run.lessons("status").as_str()),
        ("native script", "pass pass")
    );
    assert_eq!(run.json()["environments"][0]["packages"]["pyiceberg"], "0.12.0");
}

#[test]
fn a_changed_price_fails_the_facts_and_update_refuses() {
    let (text, run) = verify_edit("m1-l6", "\"P004\", 1, 4.50", "\"P004\", 1, 4.75", "--no-claims");
    let failed = run.exits(1).says("ORD-1004 has unit_price = 4.75").with_status("fail");
    assert_eq!(column(&failed, "name"), "values sum of revenue sum of revenue by store_id");
    let site = Site::with(&[("m1-l6.md", &text.replace("40 rows, 7", "41 rows, 7"))]);
    site.run("update m1-l6.md").exits(1).says("a fact fails");
    assert!(site.read("m1-l6.md").contains("41 rows, 7"));
}

#[test]
fn append_for_overwrite_fails_both_blocks_and_the_history() {
    let (text, run) = verify_edit("m4-l5", "table.overwrite(", "table.append(", "--no-claims");
    let failed = run
        .exits(1)
        .says("expected append, delete, append; found append, append")
        .with_status("fail");
    assert_eq!(failed[1]["line"], line_of(&text, "table.history() has 3"));
    assert_eq!(column(&failed[..2], "kind"), "block block");
}

#[test]
fn a_dropped_import_is_an_error_that_blocks_later_lessons() {
    let text = edited("m1-l5", "from pyiceberg.schema import Schema\n", "");
    let run = Site::with(&[("a.md", &text), ("b.md", &page("m2-l5"))]).json("verify .").exits(1);
    assert_eq!(run.lessons("status"), "error blocked");
    assert_eq!(run.with_status("error")[0]["fault_line"], line_of(&text, "schema=Schema("));
}

#[test]
fn a_reader_catches_a_split_commit() {
    let split = "    table.delete()\n    wait_for_reads()\n    table.append(products)";
    let text = edited("m4-l2", "    table.overwrite(products)", split).replace("+ 98", "+ 2");
    Site::with(&[("m4-l2.md", &text)])
        .run("verify m4-l2.md")
        .exits(1)
        .says("+ row counts seen: [0, 4]");
}

#[test]
fn a_false_statement_is_found_at_its_line_until_it_is_reworded() {
    let wrong = "The table ends with three new entries, added to the 1 it had.";
    let (text, run) =
        verify_edit("m4-l5", "The overwrite adds two entries to the history.", wrong, "");
    let failed = run.exits(1).with_status("fail");
    assert_eq!(
        (column(&failed, "kind").as_str(), column(&failed, "actual").as_str()),
        ("claim", "2 new entries")
    );
    assert_eq!(failed[0]["line"], line_of(&text, "three new"));
    let site = Site::with(&[("m4-l5.md", &text.replace("three new", "two new"))]);
    let gone = site.json("verify m4-l5.md").exits(1).with_status("fail");
    let help = gone[0]["help"].as_str().unwrap();
    site.write("course.toml", &help[help.find("[[retired]]").unwrap()..]);
    site.run("verify m4-l5.md").exits(0);
}

#[test]
fn the_matrix_singles_out_what_differs() {
    let site = Site::with(&[("m2-l5.md", &edited("m2-l5", "<size>", "3273"))]);
    let run = site.run("verify m2-l5.md --matrix --no-claims --report json=r.json").exits(1);
    let run = run.says("pyarrow differs: 27.0.0 in pinned, 26.0.1 in pyarrow-26");
    let rows: Vec<_> = run
        .stdout
        .lines()
        .filter(|line| line.starts_with('↳'))
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!(
        rows,
        [format!(
            "↳ differs: block at line {} fail pass",
            line_of(&site.read("m2-l5.md"), "3273") - 4
        )]
    );
    assert!(site.read("r.json").contains("\"drift\""));
    site.run("verify m2-l5.md --no-claims --with pyarrow==26.0.1").exits(0).says("pyarrow 26.0.1");
}

#[test]
fn pyiceberg_reads_and_extends_what_the_native_engine_wrote() {
    let describe = "
catalog = connect()
for name in ('kiosko.fact_orders', 'kiosko.dim_store'):
    table = catalog.load_table(name)
    print(table.schema(), table.scan().to_arrow().to_pylist())
    for entry in table.history():
        summary = table.snapshot_by_id(entry.snapshot_id).summary
        counters = sorted((key, 'n' if 'size' in key else value) for key, value in summary.additional_properties.items())
        print(summary.operation, counters, table.scan(snapshot_id=entry.snapshot_id).to_arrow().to_pylist())
    table.append(table.scan().to_arrow())
    table.overwrite(table.scan().to_arrow())
    print(table.scan().count(), len(table.history()))";
    let site = Site::new();
    let written_by_pyiceberg =
        site.json("verify m6 --engine script --keep").exits(0).lessons("kept");
    let expected = pyiceberg(written_by_pyiceberg.as_ref(), &[], describe);
    assert!(expected.contains("Kiosko Valle") && expected.ends_with("8 9\n"), "{expected}");
    for version in ["0.11.1", "0.12.0"] {
        site.run(&format!("setup m7 --dir {version}")).exits(0);
        assert_eq!(
            pyiceberg(&site.path(version), &[&format!("pyiceberg=={version}")], describe),
            expected,
            "{version}"
        );
    }
}
