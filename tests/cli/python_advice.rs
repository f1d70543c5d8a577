//! Each slip is made with real PyIceberg, gets its true cause, and passes after the advised fix.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::*;

struct Desk {
    site: Site,
    python: PathBuf,
}

impl Desk {
    fn at(lesson: &str) -> Self {
        let desk = Self::new(&[]);
        desk.site.run(&format!("setup {lesson}")).exits(0);
        desk
    }

    fn new(with: &[&str]) -> Self {
        Self {
            site: Site::new(),
            python: lessoncheck::testing::python(&crate::lessons::course(), with).unwrap(),
        }
    }

    /// Types a lesson's scripts with some `slips`, and runs them.
    fn follow(&self, id: &str, slips: &[(&str, &str)]) -> &Self {
        for name in self.site.type_scripts(id, slips) {
            Run::of(
                std::process::Command::new(&self.python).arg(name).current_dir(self.site.path("")),
            );
        }
        self
    }

    fn python(&self, table: &str, code: &str) -> &Self {
        pyiceberg(
            &self.site.path(""),
            &[],
            &format!("table = connect().load_table('kiosko.{table}')\n{code}"),
        );
        self
    }

    #[track_caller]
    fn status(&self, id: &str) -> String {
        self.site.json(&format!("check {id}")).exits(0).json()["status"].as_str().unwrap().into()
    }

    #[track_caller]
    fn diagnosis(&self, id: &str, code: &str, parts: &[&str]) -> Value {
        let found = self.site.json(&format!("check {id}")).exits(1).json()["diagnoses"][0].clone();
        assert!(
            found["code"] == code && parts.iter().all(|part| found.to_string().contains(part)),
            "{found:#}"
        );
        found
    }

    /// Does as `found` advises, and then the lesson.
    #[track_caller]
    fn mend(&self, id: &str, found: &Value) {
        if let Some((_, command)) =
            found["command"].as_str().and_then(|command| command.split_once(' '))
        {
            self.site.run(command).exits(0);
        }
        self.follow(id, &[]).status(id);
    }
}

#[test]
fn a_lesson_that_leaves_no_trace_is_only_ready() {
    let desk = Desk::at("m6");
    assert_eq!(["m2-l5", "m6"].map(|id| desk.status(id)), ["partial", "partial"]);
    let said = desk.site.run("check m2-l5").says("was not seen").says("check m2-l5 --run").stdout;
    assert!(!said.contains("All good"));
    assert_eq!(desk.follow("m6", &[]).status("m6"), "pass");
    assert_eq!(desk.status("m7"), "partial");
    desk.site.run("check m3-l2").exits(2).says("did you mean `m3`?");
}

#[test]
fn a_mistyped_order_is_traced_to_its_line_and_a_wrong_formula_is_not_blamed_on_one() {
    let desk = Desk::at("m1-l6");
    desk.follow(
        "m1-l6",
        &[(r#""S02", "P003", 2, 0.75, "2026-08-03"#, r#""S02", "P003", 7, 0.75, "2026-08-03"#)],
    );
    let parts = [
        "goes back to lesson m1-l6",
        "ORD-1003",
        "Line 5 of raw_orders.py",
        "has 7 where the page has 2",
    ];
    let found = desk.diagnosis("m2-l5", "rows-differ", &parts);
    desk.site.run("check m1-l6 --run").exits(1).says("has 7 where the page has 2");
    desk.site
        .run("setup m2-l5 --force")
        .says("Your own fact_orders.parquet, raw_orders.py stayed")
        .says("restart it");
    desk.mend("m2-l5", &found);

    let desk = Desk::at("m1-l6");
    desk.follow("m1-l6", &[("units * price", "units + price")]);
    let found = desk.diagnosis(
        "m1-l6",
        "rows-differ",
        &["revenue = 3.55", "Nothing in the folder shows why"],
    );
    desk.mend("m1-l6", &found);
    assert!(Desk::at("m2-l5").site.read("raw_orders.py").contains("ORD-7003"));
}

#[test]
fn a_slip_is_named_as_it_was_made_after_later_lessons_have_changed_the_table() {
    let desk = Desk::at("m4-l5");
    desk.follow("m4-l5", &[("\"Peru\"", "\"Preu\"")]).follow("m6", &[]).follow("m7", &[]);
    let found = desk.diagnosis("m4-l5", "rows-differ", &["(S02 has country = 'Preu')"]);
    desk.mend("m4-l5", &found);
}

#[test]
fn a_renamed_column_a_tag_a_property_and_an_old_pyiceberg_pass() {
    let desk = Desk::new(&[]);
    desk.follow("m1-l5", &[("\"revenue\"", "\"revenu\"")]);
    desk.python("fact_orders", "table.update_schema().rename_column('revenu', 'revenue').commit()")
        .follow("m1-l6", &[]);
    let decorate = "table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, 'v1').commit()\n\
        table.transaction().set_properties(owner='me').commit_transaction()";
    desk.python("fact_orders", decorate);
    let old = Desk::new(&["pyiceberg[sql-sqlite]==0.7.1", "pyarrow==17.0.0"]);
    old.follow("m1-l5", &[]).follow("m1-l6", &[]);
    for desk in [desk, old] {
        let statuses = ["m1-l5", "m1-l6", "m2-l2", "m2-l5", "m2-l6"].map(|id| desk.status(id));
        assert_eq!(statuses, ["pass", "pass", "partial", "partial", "partial"]);
        desk.site.run("check").exits(0);
    }
}

#[test]
fn a_parquet_file_that_the_table_refuses_is_named_with_its_column() {
    let desk = Desk::at("m1-l6");
    desk.follow("m1-l6", &[("pa.int32()", "pa.int64()")]);
    let found = desk.diagnosis(
        "m1-l6",
        "not-loaded",
        &["fact_orders.parquet has `quantity` as long (int64)"],
    );
    desk.mend("m1-l6", &found);
}

#[test]
fn a_name_that_later_pages_would_miss_is_named() {
    for (slip, code, named) in [
        (("/kiosko_warehouse", "/warehouse"), "other-warehouse-name", "the folder warehouse"),
        (("/kiosko_catalog.db", "/catalog.db"), "no-catalog", "the file catalog.db"),
        (
            ("namespace(\"kiosko\")", "namespace(\"kiosco\")"),
            "no-table",
            "called kiosco.fact_orders",
        ),
    ] {
        let desk = Desk::new(&[]);
        let table =
            ("\"kiosko.fact", if code == "no-table" { "\"kiosco.fact" } else { "\"kiosko.fact" });
        desk.follow("m1-l5", &[slip, table]);
        desk.mend("m1-l5", &desk.diagnosis("m1-l5", code, &[named]));
    }
}

#[test]
fn only_the_broken_table_is_rebuilt() {
    let desk = Desk::at("m4-l5");
    desk.follow("m3", &[])
        .follow("m4-l5", &[])
        .python("dim_store", "table.append(table.scan().to_arrow())");
    let products = contents(&desk.site.path("kiosko_warehouse/kiosko/dim_product"));
    let found = desk.diagnosis(
        "m4-l5",
        "appended-not-overwritten",
        &["moves only kiosko.dim_store to a backup"],
    );
    desk.mend("m4-l5", &found);
    assert!(products == contents(&desk.site.path("kiosko_warehouse/kiosko/dim_product")));
    assert_eq!(desk.status("m3"), "pass");

    desk.python(
        "dim_store",
        "table.manage_snapshots().rollback_to_snapshot(table.history()[0].snapshot_id).commit()",
    );
    desk.mend("m4-l5", &desk.diagnosis("m4-l5", "rows-differ", &["rolled back"]));
    desk.site
        .run("setup m4-l5 --force --table kiosko.nothing")
        .exits(2)
        .says("nothing was changed");
}

#[test]
fn a_script_that_ran_twice_passes_with_a_note_and_so_do_the_lessons_after_it() {
    let desk = Desk::at("m4-l5");
    desk.follow("m4-l5", &[("\"Colombia\"", "\"Columbia\"")]);
    let line = "Line 14 of populate_country.py has Columbia where the page has Colombia.";
    desk.diagnosis("m4-l5", "rows-differ", &[line]);
    desk.site.run("check m4-l5 --run").exits(1).says(line);
    desk.follow("m4-l5", &[]);
    let said = desk.site.run("check m4-l5").exits(0).says("All good").says("more than once").stdout;
    assert!(!said.contains("leftover"));
    assert_eq!(desk.follow("m6", &[]).status("m6"), "pass");
    assert_eq!(desk.site.json("grade . --lesson m4-l5").json()["students"][0]["score"], 1.0);
}

#[test]
fn swapped_columns_and_a_lost_order_are_named_alone() {
    let desk = Desk::at("m1-l6");
    let lost = "    (\"ORD-1003\", \"S02\", \"P003\", 2, 0.75, \"2026-08-03T08:31:00\"),\n";
    desk.follow("m1-l6", &[(lost, "")]);
    desk.diagnosis(
        "m1-l6",
        "rows-differ",
        &["raw_orders.py lacks this line of the page: (\\\"ORD-1003"],
    );
    desk.python(
        "fact_orders",
        "table.update_schema().move_before('product_id', 'store_id').commit()",
    );
    let found = desk.diagnosis(
        "m1-l6",
        "schema-differs",
        &["column 2 is product_id, column 3 is store_id"],
    );
    assert!(!found.to_string().contains("revenue"));
}

#[test]
fn the_shell_commands_of_a_page_pass_with_the_students_own_file_names() {
    let desk = Desk::at("m2-l6");
    let name = |part| find(&desk.site.path(""), part).file_name().unwrap().display().to_string();
    let table = "kiosko_warehouse/kiosko/fact_orders";
    for start in [format!("{table}/"), String::new()] {
        let go = if start.is_empty() { format!("cd {table}\n") } else { String::new() };
        let script = format!(
            "{go}ls -la {start}data/\nls -la {start}metadata/\n\
            file {start}metadata/*.json \\\n  {start}metadata/*.avro {start}data/*.parquet\n\
            head -c 220 {start}metadata/{}\nhead -c 220 {start}metadata/{}\n",
            name("00001-"),
            name("-m0.avro"),
        );
        desk.site.write("m2-l6.sh", script);
        desk.site.run("check m2-l6 --run").exits(0).says("All good");
    }
    desk.site.write("m2-l6.sh", "ls");
    let said = desk.site.run("check m2-l6 --run").exits(1).says("lessoncheck show m2-l6").stdout;
    assert!(!said.contains("lessons/"));
}

#[test]
fn a_crash_inside_a_library_has_the_students_line_and_the_whole_message() {
    let site = Site::new();
    site.type_scripts("m1-l6", &[("pa.int32()", "pa.int64()")]);
    let found = site.json("check m1-l6 --run").exits(1).json()["diagnoses"][0].clone();
    assert_eq!(found["message"], "load_into_iceberg.py:18 stopped with an error.");
    assert!(found["found"].as_str().unwrap().contains("quantity: required long"), "{found:#}");
    site.type_scripts("m1-l6", &[("pa.int32()", "pa.string()")]);
    site.run("check m1-l6 --run").exits(1).says("build_fact_orders_parquet.py:28 stopped");
}

#[test]
fn a_crash_points_at_the_students_own_line_and_a_missing_script_at_a_near_name() {
    let site = Site::new();
    site.type_scripts("m1-l6", &[("RAW_ORDERS = [", "oops\nRAW_ORDERS = [")]);
    let before = contents(&site.path(""));
    site.run("check m1-l6 --run")
        .exits(1)
        .says("raw_orders.py:2 stopped with an error")
        .says("NameError");
    assert!(before == contents(&site.path("")) && site.is_temp_empty());
    site.type_scripts(
        "m1-l6",
        &[(
            "table.append(orders)",
            "table.append(orders.slice(1)); table.append(orders.slice(0, 1))",
        )],
    );
    site.run("check m1-l6 --run").exits(1).says("do not leave the tables as the lesson does");
    std::fs::rename(site.path("load_into_iceberg.py"), site.path("load_into_iceberg.py.txt"))
        .unwrap();
    site.run("check m1-l6 --run")
        .exits(1)
        .says("Your load_into_iceberg.py.txt has nearly that name");
}

fn with_an_absolute_path() -> Site {
    let site = Site::new();
    site.run("setup m4-l5").exits(0);
    site.type_scripts("m4-l5", &[("Path.cwd()", &format!("Path({:?})", site.path("")))]);
    site
}

#[test]
fn with_no_sandbox_a_script_that_holds_its_folders_path_is_refused() {
    let site = with_an_absolute_path();
    let python = lessoncheck::testing::python(&crate::lessons::course(), &[]).unwrap();
    let run = || Run::of(site.command("check m4-l5 --run --python").arg(&python).env("PATH", ""));
    run().exits(2).says("populate_country.py was not run");
    site.type_scripts("m4-l5", &[]);
    run().exits(0).says("All good").says("Your own tables are not there yet");
}

#[test]
#[ignore = "needs bubblewrap"]
fn in_the_sandbox_that_path_leads_to_the_scratch_copy() {
    let site = with_an_absolute_path();
    let before = contents(&site.path(""));
    site.run("check m4-l5 --run --sandbox").exits(0).says("All good");
    assert!(before == contents(&site.path("")));
}

#[test]
fn a_crash_that_a_setting_would_cure_names_the_setting() {
    let id = "4100000000000000017";
    let tabs = "=== \"One\"\n\n    ```sh\n    mkdir d\n    ```\n\n=== \"Two\"\n\n    ```sh\n    mkdir d\n    ```\n";
    let refused =
        format!("import socket\nsocket.create_connection(('127.0.0.1', {}))", free_port());
    let cases = [
        (py("spark.sql('x')", ""), "set it in a `prelude`"),
        (py("import os\nos.environ['SHOP']", ""), "`SHOP` under [env]"),
        (py("open('/srv/no-shop/a.csv')", ""), "with [replace] and `data`"),
        (sh("cat a.csv", ""), "`order` and `data`"),
        (sh("ls v{{ shop.version }}", ""), "`{{ shop.version }}`, give its value under [replace]"),
        (py(&refused, ""), "[services]"),
        (py("import no_shop", ""), "`requirements`"),
        (py("print(1)", id) + &py(&format!("{{}}[{id}]"), ""), "`example-values = true`"),
        (py(&format!("{{}}[{id}]"), ""), "no output above shows it"),
        (py("print(<snapshot_id:frist>)", ""), "with the label `frist`"),
        (py("raise OSError('An error occurred (NoSuchBucket)')", ""), "`buckets`"),
        (tabs.into(), "`tabs = [\"One\"]`"),
        (py("print(x)", "") + &py("x = 1", ""), ""),
        (py("{}['SHOP']", ""), ""),
    ];
    for (page, advice) in cases {
        let crash = verify_page(&[page], "").with_status("error").remove(0);
        let help = crash["help"].as_str().unwrap_or("");
        assert!(help.contains(advice) && help.is_empty() == advice.is_empty(), "{crash}");
    }
    let magic = Site::with(&[("n.ipynb", &notebook(&[("%%sql\nSELECT 1", "1\n")]))]);
    magic.run("verify .").exits(1).says("`%%sql` from the start");
}
