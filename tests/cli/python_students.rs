//! `check` on folders that real PyIceberg made. The declared mistakes are in `tests/lessons`.

use std::path::Path;

use lessoncheck::testing::{Engine, Student};

use crate::support::*;

fn student_after(lessons: &[&str]) -> Student {
    let mut student =
        Student::new(&crate::lessons::course(), Engine::Script, "José's lessons ").unwrap();
    lessons.iter().for_each(|id| student.follow(id).unwrap());
    student
}

fn loaded() -> Student {
    student_after(&["m1-l5", "m1-l6"])
}

/// Runs `check`, and proves that it left the folder as it was.
#[track_caller]
fn check(folder: &Path, lesson: &str, exit: i32, codes: &str) -> Run {
    let before = contents(folder);
    let run = Run::of(
        Site::new()
            .command(format!("check --format json {lesson}").trim())
            .arg("--dir")
            .arg(folder),
    )
    .exits(exit);
    assert!(before == contents(folder));
    if exit != 2 {
        assert_eq!(column(&items(&run.json()["diagnoses"]), "code"), codes, "{}", run.stdout);
    }
    run
}

fn all_facts_hold(run: &Run) -> bool {
    items(&run.json()["checks"]).iter().all(|check| check["status"] == "pass")
}

fn sql(folder: &Path, statement: &str) {
    rusqlite::Connection::open(folder.join("kiosko_catalog.db"))
        .unwrap()
        .execute_batch(statement)
        .unwrap();
}

#[test]
fn every_lesson_passes_when_just_done_and_when_further_on() {
    let course = crate::lessons::course();
    let mut student = student_after(&[]);
    for id in course.ids() {
        student.follow(id).unwrap();
        let notes = match id {
            "m7" => "leftover-files",
            "m1-l7" | "m2-l2" | "m2-l3" => "tests-not-run",
            _ => "",
        };
        check(&student.folder(), id, 0, notes);
    }
    for id in course.ids() {
        Run::of(Site::new().command(&format!("check {id} --dir")).arg(student.folder())).exits(0);
    }
    // The last two lessons only read, so the folder cannot show them.
    assert_eq!(
        check(&student.folder(), "", 0, "leftover-files").json()["next"]["id"],
        "m9-notebook"
    );
}

#[test]
fn an_older_pyiceberg_and_another_row_order_pass() {
    let student = student_after(&["m1-l5", "m1-l6"]);
    let site = Site::new();
    std::fs::copy(student.folder().join("fact_orders.parquet"), site.path("orders")).unwrap();
    let code = "import pyarrow.parquet as pq\norders = pq.read_table('orders').sort_by('revenue')\ncatalog = connect()\n\
        catalog.create_namespace('kiosko')\ncatalog.create_table('kiosko.fact_orders', orders.schema).append(orders)";
    pyiceberg(&site.path(""), &["pyiceberg==0.11.1"], code);
    check(&site.path(""), "m1-l6", 0, "");
}

#[test]
fn a_table_that_was_dropped_and_redone_or_created_twice_passes() {
    let mut student = loaded();
    let redo = "catalog = connect()\nschema = catalog.load_table('kiosko.fact_orders').schema()\ncatalog.drop_table('kiosko.fact_orders')\n\
        for _ in range(2):\n    catalog.create_table_if_not_exists('kiosko.fact_orders', schema)";
    pyiceberg(&student.folder(), &[], redo);
    check(&student.folder(), "m1-l5", 0, "leftover-files");
    check(&student.folder(), "m1-l6", 1, "not-loaded");
    student.follow("m1-l6").unwrap();
    for id in ["m1-l6", "m2-l4", "m2-l6"] {
        check(&student.folder(), id, 0, "leftover-files");
    }
}

#[test]
fn the_first_cause_leads_whichever_lesson_is_checked() {
    let mut student = loaded();
    student.follow("m1-l6").unwrap();
    check(&student.folder(), "m1-l5", 0, "");
    for id in ["m1-l6", "m2-l5", "m2-l6", ""] {
        assert_eq!(
            check(&student.folder(), id, 1, "loaded-twice").json()["diagnoses"][0]["lesson"],
            "m1-l6"
        );
    }
    let mut student = student_after(&["m1-l5"]);
    student.make_mistake("m1-l6", "rows-differ").unwrap();
    check(&student.folder(), "m1-l6", 1, "rows-differ").says("ORD-1003 has store_id = 'S03'");
}

#[test]
fn a_column_that_is_optional_missing_or_of_another_type_is_named() {
    let cases = [
        ("schema.set(3, schema.field(3).with_nullable(True))", "quantity: optional int"),
        ("schema.remove(3)", "no column quantity"),
        ("schema.set(3, schema.field(3).with_type(pa.int64()))", "quantity: required long"),
    ];
    for (change, named) in cases {
        let student = student_after(&["m1-l5"]);
        let code = format!(
            "catalog = connect()\nschema = catalog.load_table('kiosko.fact_orders').schema().as_arrow()\n\
            catalog.drop_table('kiosko.fact_orders')\ncatalog.create_table('kiosko.fact_orders', {change})"
        );
        pyiceberg(&student.folder(), &[], &code);
        assert_eq!(
            check(&student.folder(), "m1-l6", 1, "schema-differs").json()["diagnoses"][0]["found"],
            named
        );
    }
}

#[test]
fn an_empty_or_absent_catalog_asks_after_a_folder_close_by() {
    let student = loaded();
    let (right, inner) = (student.folder(), student.folder().join("scripts"));
    std::fs::create_dir(&inner).unwrap();
    let named = format!("Did you do the lessons in {}?", right.display());
    check(&inner, "m1-l6", 1, "no-catalog").says(&named);
    pyiceberg(&inner, &[], "connect()");
    check(&inner, "m1-l6", 1, "no-catalog").says("is empty").says(&named);
    check(right.parent().unwrap(), "", 1, "no-catalog").says(&named);
}

#[test]
fn another_catalog_name_is_named() {
    let site = Site::new();
    pyiceberg(
        &site.path(""),
        &[],
        "catalog = connect('default')\ncatalog.create_namespace('kiosko')\ncatalog.create_table('kiosko.fact_orders', pa.schema([('a', 'int32')]))",
    );
    check(&site.path(""), "m1-l5", 1, "other-catalog-name schema-differs").says("default");
    let student = loaded();
    sql(&student.folder(), "UPDATE iceberg_tables SET catalog_name = 'mine'");
    assert!(all_facts_hold(&check(&student.folder(), "m1-l6", 1, "other-catalog-name")));
}

#[test]
fn a_moved_folder_is_still_judged_and_a_copy_is_told_apart() {
    let (student, site) = (loaded(), Site::new());
    let (original, other) = (student.folder(), site.path("other"));
    Run::of(std::process::Command::new("cp").arg("-R").args([&original, &other])).exits(0);
    let copy = check(&other, "m1-l6", 1, "points-outside");
    assert!(all_facts_hold(&copy) && !copy.stdout.contains("purge"));
    // The copy is judged by its own files, whatever has become of the original's.
    std::fs::write(find(&original, "data/"), "junk").unwrap();
    assert!(all_facts_hold(&check(&other, "m1-l6", 1, "points-outside")));

    std::fs::remove_dir_all(&original).unwrap();
    assert!(all_facts_hold(&check(&other, "m1-l6", 1, "moved")));
    let windows = r"file://C:\Users\José\course\kiosko_warehouse' || substr(metadata_location, instr(metadata_location, '/kiosko/fact_orders')) || '";
    sql(&other, &format!("UPDATE iceberg_tables SET metadata_location = '{windows}'"));
    assert!(all_facts_hold(&check(&other, "m1-l6", 1, "moved").says("C:/Users/José/course")));
    std::fs::rename(&other, &original).unwrap();
    sql(
        &original,
        &format!(
            "UPDATE iceberg_tables SET metadata_location = 'file://{}'",
            find(&original, "metadata/00001-").display().to_string().replace('\'', "''")
        ),
    );
    check(&original, "m1-l6", 0, "");
}

#[test]
fn a_missing_or_damaged_file_is_named() {
    let student = loaded();
    let folder = student.folder();
    for part in
        ["/data/0", "-m0.avro", "snap-", "metadata/00001-", "metadata/00000-", "kiosko_catalog.db"]
    {
        let file = find(&folder, part);
        let (name, good) =
            (file.file_name().unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
        std::fs::write(&file, &good[..good.len() / 2]).unwrap();
        check(&folder, "m1-l6", 1, "damaged-file").says(name);
        std::fs::remove_file(&file).unwrap();
        check(
            &folder,
            "m1-l6",
            1,
            if name.ends_with(".db") { "no-catalog" } else { "missing-files" },
        )
        .says(name);
        std::fs::write(&file, good).unwrap();
    }
    std::fs::remove_dir_all(folder.join("kiosko_warehouse")).unwrap();
    check(&folder, "m1-l6", 1, "missing-files");
}

#[test]
fn a_write_ahead_log_is_read_without_side_files_and_a_server_is_never_contacted() {
    let student = loaded();
    sql(&student.folder(), "PRAGMA journal_mode = WAL");
    check(&student.folder(), "m1-l6", 0, "");
    sql(
        &student.folder(),
        "UPDATE iceberg_tables SET metadata_location = 's3://bucket/kiosko/00001-a.metadata.json'",
    );
    check(&student.folder(), "m1-l6", 2, "").says("s3://bucket").says("nothing was contacted");
}

#[test]
fn only_a_later_lesson_counts_as_further_on() {
    let through_m4_l5 = ["m1-l5", "m1-l6", "m4-l3", "m4-l4", "m4-l5"];
    let stores = |student: &Student, code: &str| {
        pyiceberg(
            &student.folder(),
            &[],
            &format!("table = connect().load_table('kiosko.dim_store')\n{code}"),
        )
    };
    let mut student = student_after(&through_m4_l5[..3]);
    stores(
        &student,
        "table.update_schema().add_column('notes', table.schema().fields[0].field_type).commit()",
    );
    check(&student.folder(), "m4-l3", 0, "");
    check(&student.folder(), "m4-l4", 1, "schema-differs");

    student = student_after(&through_m4_l5);
    stores(&student, "table.delete()");
    check(&student.folder(), "m4-l4", 0, "");
    check(&student.folder(), "m4-l5", 1, "rows-differ");

    student = student_after(&through_m4_l5);
    student.follow("m6").unwrap();
    check(&student.folder(), "m4-l5", 0, "");
    student.follow("m7").unwrap();
    for stray in items(
        &Run::of(Site::new().command("inspect --format json").arg(student.folder())).json()["tables"]
            [0]["stray_files"],
    ) {
        std::fs::remove_file(student.folder().join(stray["path"].as_str().unwrap())).unwrap();
    }
    assert_eq!(check(&student.folder(), "m4-l5", 0, "").json()["status"], "skipped");
}
