//! The claims of each lesson: experiments that test the sentences of its prose.
//!
//! Each claim has two anchors: first the published page's wording, then the bundled page's. Each anchor
//! comes with the result that its wording promises. Only the experiment decides which wording is right.

use lessoncheck::{Claim, FileKind, Finding, table};

use super::kiosko::{DIM_STORE, FACT_ORDERS};

/// Runs one function of `experiments.py`.
fn experiment(name: &str) -> Claim {
    Claim::python(format!("{}\n{name}()", include_str!("experiments.py")))
}

fn file_count(count: usize) -> Claim {
    Claim::fact(
        table(FACT_ORDERS)
            .check("files", move |table| Ok(Finding::equal(count, table.files()?.len()))),
    )
}

pub fn first_table() -> [Claim; 4] {
    [
        file_count(1).succeeds("exactly one file exists").succeeds("holds a single file"),
        experiment("create_orders_table")
            .before_the_lesson()
            .raises("fails with ... the namespace doesn't exist", "NoSuchNamespaceError")
            .raises("with no namespace ... raises NoSuchNamespaceError", "NoSuchNamespaceError"),
        experiment("create_orders_table")
            .raises("should fail ... the table already exists", "TableAlreadyExistsError")
            .raises(
                "a second create_table raises TableAlreadyExistsError",
                "TableAlreadyExistsError",
            ),
        experiment("declare_a_column")
            .prints("default is required=False", "optional")
            .prints("optional by default", "optional"),
    ]
}

pub fn load_orders() -> [Claim; 8] {
    [
        Claim::fact(table(FACT_ORDERS).files(FileKind::Metadata, 2))
            .succeeds("exactly two .metadata.json files exist")
            .succeeds("now has two metadata files"),
        experiment("append_wide_quantity")
            .raises("quantity as int64 ... table.append() fails", "ValueError")
            .raises("an int64 quantity is refused", "ValueError"),
        experiment("append_reversed_columns")
            .raises("or with the columns in a different order ... append() fails", "Exception")
            .prints("order of the columns does not matter", "the rows are right"),
        experiment("load_again")
            .prints("num_rows gives 80", "80")
            .prints("a second load leaves 80 rows", "80"),
        experiment("drop_and_repeat_lesson_5")
            .succeeds("delete the whole table with ... and recreate it starting from lesson 5")
            .raises("then stops at NamespaceAlreadyExistsError", "NamespaceAlreadyExistsError"),
        experiment("drop_and_count_files")
            .only_beside("then stops at NamespaceAlreadyExistsError")
            .prints("all five old files stay", "5"),
        experiment("expire_old_snapshots")
            .prints("expire_snapshots ... decides to clean them up", "old files are deleted")
            .prints("expire_snapshots deletes no file", "no file is deleted"),
        experiment("build_with_unknown_store")
            .raises("error would show up in step 2", "ValueError")
            .raises("S99 ... step 2 raises a ValueError", "ValueError"),
    ]
}

pub fn data_file() -> [Claim; 2] {
    [
        experiment("compare_schemas")
            .prints(
                "shouldn't be any visible difference ... same field_ids",
                "both schemas print the same",
            )
            .prints("scan's schema prints no field ids", "only the file's schema prints field ids"),
        experiment("read_manifest_as_parquet")
            .raises("should fail ... an invalid file format", "ArrowInvalid")
            .raises("Avro does not open as Parquet", "ArrowInvalid"),
    ]
}

pub fn table_on_disk() -> [Claim; 3] {
    [
        file_count(5).succeeds("should count exactly five files").succeeds("five files in all"),
        experiment("name_the_readable_header")
            .prints(
                "the embedded Avro schema ... describing the manifest's structure",
                "the text is the manifest's Avro schema",
            )
            .prints("is the table's Iceberg schema", "the text is the table's Iceberg schema"),
        experiment("read_manifest_as_json")
            .raises("immediate syntax error, right after the header ends", "JSONDecodeError")
            .raises("json.load raises UnicodeDecodeError", "UnicodeDecodeError"),
    ]
}

pub fn populate_country() -> [Claim; 4] {
    [
        Claim::fact(table(DIM_STORE).at_first_snapshot().rows(3))
            .succeeds("still physically exists on disk")
            .succeeds("first data file stays on disk"),
        experiment("count_new_history_entries")
            .before_the_lesson()
            .prints("with three new entries ... added to the 1", "3 new entries")
            .prints("adds two entries to the history", "2 new entries"),
        experiment("pass_a_value_to_update_column")
            .before_the_lesson()
            .raises("it doesn't take any row value", "TypeError")
            .raises("update_column ... takes no values", "TypeError"),
        experiment("overwrite_two_columns")
            .before_the_lesson()
            .raises("overwrite() fails with a schema error", "ValueError")
            .raises("without the required columns is refused", "ValueError"),
    ]
}
