//! Lessons whose Rust goes wrong: each fact must notice something.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use lessoncheck::testing::{Engine, LessonRun};
use lessoncheck::{Column, Course, Lesson, Result, Row, Session};

use crate::lessons::kiosko::{AT_SCALE, DIM_PRODUCT, DIM_STORE, FACT_ORDERS, orders};
use crate::lessons::*;
use crate::support::*;

const SETTINGS: &str = include_str!("../../lessons/course.toml");

/// The report of lesson `id`, when `harm` is done after its last step.
fn report_after(
    id: &str,
    harm: impl Fn(&mut Session) -> Result<()> + Send + Sync + Clone + 'static,
) -> String {
    let course = course().ids().into_iter().zip(all()).fold(
        Course::new(SETTINGS),
        |course, (own_id, lesson)| {
            course.lesson(if own_id == id { lesson.step(harm.clone()) } else { lesson })
        },
    );
    let site = match serde_json::from_str::<serde_json::Value>(&page(id)) {
        Ok(mut notebook) => {
            let cells = notebook["cells"].as_array_mut().unwrap();
            cells.push(cells.last().unwrap().clone());
            Site::with(&[(&format!("{id}.ipynb"), &notebook.to_string())])
        }
        Err(_) => Site::with(&[(
            &format!("{id}.md"),
            &(page(id) + "\n```py\npass\n```\n```output\n```\n"),
        )]),
    };
    LessonRun::new(&course, id, Engine::Native, Some(&site.path("")))
        .unwrap()
        .failure()
        .unwrap_or_default()
        .to_string()
}

/// The facts that were read and found false. One that could not even be read proves nothing.
fn false_facts(report: &str) -> BTreeSet<String> {
    report
        .lines()
        .filter_map(|line| {
            Some(line.strip_prefix("error[fact]: ")?.split_once(": expected ")?.0.to_string())
        })
        .collect()
}

fn metadata_file(session: &Session, table: &str) -> Result<PathBuf> {
    Ok(session.table(table)?.metadata_location().trim_start_matches("file://").into())
}

#[test]
fn a_second_append_fails_the_rows_and_the_history() {
    let report = report_after("m1-l6", |session| session.write()?.append(FACT_ORDERS, &orders()));
    assert!(
        report.contains("rows: expected 40; found 80")
            && report.contains("history: expected append; found append, append"),
        "{report}"
    );
}

#[test]
fn a_third_metadata_file_fails_that_count_alone() {
    let report = report_after("m1-l6", |session| {
        let current = metadata_file(session, FACT_ORDERS)?;
        Ok(std::fs::copy(&current, current.with_file_name("00002-x.metadata.json")).map(drop)?)
    });
    assert_eq!(false_facts(&report), BTreeSet::from(["kiosko.fact_orders: metadata files".into()]));
}

#[test]
fn a_changed_data_row_is_named() {
    let report = report_after("m1-l6", |session| {
        let mut rows = orders();
        rows[8] = rows[8].with("product_id", "P004");
        session.write()?.overwrite(FACT_ORDERS, &rows)
    });
    assert!(
        report.contains(
            "expected ORD-2001 has product_id = 'P002'; found ORD-2001 has product_id = 'P004'"
        ),
        "{report}"
    );
}

#[test]
fn a_history_without_its_delete_fails() {
    let report = report_after("m4-l5", |session| {
        let (file, delete) =
            (metadata_file(session, DIM_STORE)?, session.table(DIM_STORE)?.history()[1].id);
        edit_json(&file, |json| {
            json["snapshot-log"]
                .as_array_mut()
                .unwrap()
                .retain(|entry| entry["snapshot-id"] != delete)
        })
    });
    assert!(
        report.contains("history: expected append, delete, append; found append, append"),
        "{report}"
    );
}

fn edit_json(file: &Path, change: impl Fn(&mut serde_json::Value)) -> Result<()> {
    let mut json = serde_json::from_slice(&std::fs::read(file)?)?;
    change(&mut json);
    Ok(std::fs::write(file, json.to_string())?)
}

/// Ways to spoil a table, which between them must upset every fact of the course.
const HARMS: [fn(&mut Session, &str) -> Result<()>; 8] = [
    |session, table| {
        let rows = Some(session.table(table)?.rows()?)
            .filter(|rows| !rows.is_empty())
            .unwrap_or_else(orders);
        let has_country = table == DIM_STORE;
        let spoil = |row: &Row| {
            if has_country {
                row.with("country", None::<i32>)
            } else {
                row.with("product_id", "P009")
            }
        };
        session.write()?.append(table, &rows.iter().map(spoil).collect::<Vec<_>>())
    },
    |session, table| session.write()?.add_column(table, "extra", "int"),
    |session, table| {
        let folder = metadata_file(session, table)?.with_file_name("");
        std::fs::create_dir_all(folder.join("../data"))?;
        let strays = ["99999-x.metadata.json", "snap-1.avro", "x-m0.avro", "../data/x.parquet"]
            .map(|name| folder.join(name));
        strays
            .into_iter()
            .chain([find(&folder, "00000-")])
            .try_for_each(|file| Ok(std::fs::write(file, "junk")?))
    },
    |session, table| {
        session.write()?.write_parquet(
            "other.parquet",
            &[Column::required("store_id", "string")],
            &[Row::new([("store_id", "S09".into())])],
        )?;
        let folder = metadata_file(session, table)?.ancestors().nth(2).unwrap().to_path_buf();
        let data = folder.join("data").read_dir().into_iter().flatten();
        data.into_iter().try_for_each(|file| {
            Ok(std::fs::copy(folder.join("../../../other.parquet"), file?.path()).map(drop)?)
        })
    },
    |session, table| {
        edit_json(&metadata_file(session, table)?, |json| {
            json["schemas"]
                .as_array_mut()
                .unwrap()
                .iter_mut()
                .for_each(|schema| schema["fields"][0]["name"] = "renamed".into());
            json["snapshots"]
                .as_array_mut()
                .into_iter()
                .flatten()
                .for_each(|snapshot| snapshot["summary"]["extra"] = "1".into());
        })
    },
    |session, table| {
        edit_json(&metadata_file(session, table)?, |json| {
            json["snapshot-log"] = serde_json::json!([])
        })
    },
    |session, table| {
        edit_json(&metadata_file(session, table)?, |json| {
            let first = json["snapshots"]
                .as_array()
                .and_then(|all| all.iter().find(|it| it["sequence-number"] == 1));
            let first = first.map(|first| first["snapshot-id"].clone()).unwrap_or_default();
            let refs = json["refs"].as_object_mut().into_iter().flatten();
            for (_, reference) in refs.filter(|(name, _)| *name != "main") {
                reference["snapshot-id"] = first.clone();
            }
            for schema in json["schemas"].as_array_mut().unwrap() {
                (schema["fields"][0]["id"], schema["fields"][1]["id"]) = (2.into(), 1.into());
            }
        })
    },
    |session, table| {
        let (first, writer) = (session.table(table)?.history()[0].id, session.write()?);
        writer.create_branch(table, "stray", first)?;
        writer.create_tag(table, "lost", first)?;
        writer.set_property(table, "comment", "other")?;
        writer.set_partitioning(table, &["product_id"])?;
        writer.append(table, &orders())
    },
];

#[test]
fn every_fact_of_the_course_can_fail() {
    for lesson in items(&Site::new().json("verify").json()["lessons"]) {
        let facts: Vec<_> = items(&lesson["checks"])
            .into_iter()
            .filter(|check| check["kind"] == "fact" && check["table"].is_string())
            .collect();
        let table = [FACT_ORDERS, DIM_STORE, DIM_PRODUCT, AT_SCALE, "kiosko.order_stream"]
            .into_iter()
            .find(|table| facts[0]["table"] == *table)
            .unwrap();
        let mut unbroken: BTreeSet<String> = facts
            .iter()
            .map(|fact| format!("{table}: {}", fact["name"].as_str().unwrap()))
            .collect();
        for harm in HARMS {
            if !unbroken.is_empty() {
                unbroken = &unbroken
                    - &false_facts(&report_after(lesson["id"].as_str().unwrap(), move |session| {
                        harm(session, table)
                    }));
            }
        }
        assert_eq!(unbroken, BTreeSet::new(), "{}", lesson["id"]);
    }
}

#[test]
fn a_missing_namespace_fails_its_fact() {
    let report = report_after("m1-l5", |session| {
        let catalog = metadata_file(session, FACT_ORDERS)?
            .ancestors()
            .nth(5)
            .unwrap()
            .join("kiosko_catalog.db");
        Ok(rusqlite::Connection::open(catalog)?.execute_batch(
            "DELETE FROM iceberg_tables; DELETE FROM iceberg_namespace_properties",
        )?)
    });
    assert!(
        report.contains("namespace: expected kiosko; found none")
            && report.contains("the catalog has no table"),
        "{report}"
    );
}

#[test]
fn a_reader_catches_a_writer_that_commits_the_delete_and_the_append_apart() {
    let split = m4_l2_atomic_overwrite::lesson_with(|writer, table, rows| {
        writer.delete_all(table).and_then(|()| writer.append(table, rows))
    });
    let lessons =
        [m1_l5_first_table::lesson(), m1_l6_load_orders::lesson(), m3_time_travel::lesson(), split];
    let run = LessonRun::new(
        &lessons.into_iter().fold(Course::new(SETTINGS), Course::lesson),
        "m4-l2",
        Engine::Native,
        None,
    )
    .unwrap();
    assert!(run.failure().unwrap().contains("+ row counts seen: [0, 4]"));
}

fn outcome(lessons: impl IntoIterator<Item = Lesson>) -> String {
    match LessonRun::new(
        &lessons.into_iter().fold(Course::new(SETTINGS), Course::lesson),
        "a",
        Engine::Native,
        None,
    ) {
        Ok(run) => run.failure().unwrap().to_string(),
        Err(error) => format!("{error:#}"),
    }
}

#[test]
fn none_is_no_snapshot_id() {
    let lesson = Lesson::new("a", &py("f()", "id: <snapshot-id of your run>")).step(|session| {
        session.print(format!("id: {}", lessoncheck::python::repr(None::<i64>)));
        Ok(())
    });
    assert!(outcome([lesson]).contains("+ id: None"));
}

#[test]
fn a_wrong_course_is_a_clear_error() {
    let lesson = |id: &str| Lesson::new(id, &py("f()", "1")).step(|_| panic!("oops"));
    assert!(outcome([Lesson::new("a", "")]).contains("has a module but no page"));
    assert!(outcome([lesson("a").after("b"), lesson("b").after("a")]).contains("cycle: a → b → a"));
    assert!(outcome([lesson("a").after("nowhere")]).contains("unknown lesson `nowhere`"));
    assert!(outcome([lesson("a"), lesson("A")]).contains("two lessons called A"));
    assert!(outcome([lesson("a")]).contains("the module's step failed: oops"));
    assert!(
        outcome([lesson("a").after("b"), lesson("b")])
            .contains("blocked block at line 5: b had an error")
    );
}
