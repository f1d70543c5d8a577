//! Random histories: PyIceberg writes and the view reads, then the writer writes and PyIceberg reads.
//!
//! `LESSONCHECK_HISTORIES=FIRST..END` chooses other seeds.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use super::layout;
use crate::warehouse::{Column, Row, Table, Value, Warehouse, Writer};
use crate::{Course, Lesson};

const SETTINGS: &str = "[python]\nrequirements = ['pyiceberg[sql-sqlite,pyarrow,pyiceberg-core]==0.12.0', 'pyarrow==27.0.0']";
const SCRIPT: &str = include_str!("../../../tests/histories.py");

/// By table, and by snapshot id or `now`: the sorted rows, each as `name=value` for every column.
type Readings = BTreeMap<String, BTreeMap<String, Option<Vec<Vec<String>>>>>;

fn seeds() -> Range<u32> {
    let chosen = std::env::var("LESSONCHECK_HISTORIES").unwrap_or("0..24".into());
    let (first, end) = chosen.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

/// Runs the Python code in `arguments[0]` with PyIceberg installed, and returns what it printed. The
/// other `arguments` are passed to the code.
pub fn run_python(folder: &Path, arguments: &[&str]) -> String {
    let course = Course::new(SETTINGS).lesson(Lesson::new("a", "# A"));
    let mut python = std::process::Command::new(crate::testing::python(&course, &[]).unwrap());
    python.arg("-c").args(arguments).current_dir(folder).env("HOME", folder);
    let done = python.output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

/// Has PyIceberg write a random history for each of `seeds` and then read every table in `folder`.
/// Asserts that the view reads the same rows, and returns the number of tables.
fn compare_readers(folder: &Path, seeds: Range<u32>) -> usize {
    let printed = run_python(folder, &[SCRIPT, &seeds.start.to_string(), &seeds.end.to_string()]);
    let readings: Readings = serde_json::from_str(&printed).unwrap();
    let warehouse = Warehouse::open(folder, None).unwrap();
    let mut unread = 0;
    for (name, moments) in &readings {
        let now = warehouse.table(name).unwrap();
        assert_eq!(now.snapshots().len() + 1, moments.len(), "{name}");
        for (moment, expected) in moments {
            let Some(expected) = expected else {
                unread += 1;
                continue;
            };
            let table = moment.parse().map_or(now.clone(), |id| now.at(id).unwrap());
            let rows = table.rows().unwrap_or_else(|error| panic!("{name}: {error:#}"));
            let cells =
                |row: &Row| row.cells().map(|(name, value)| format!("{name}={value}")).collect();
            let mut rows: Vec<Vec<String>> = rows.iter().map(cells).collect();
            rows.sort();
            assert_eq!(
                (&rows, table.row_count().unwrap()),
                (expected, expected.len()),
                "{name} at {moment}"
            );
            // Reading one column takes a different code path than reading all columns.
            for (place, column) in table.columns().iter().enumerate() {
                let null = format!("{}=None", column.name);
                let nulls = expected.iter().filter(|row| row[place] == null).count();
                assert_eq!(table.null_count(&column.name).unwrap(), nulls, "{name}: {null}");
            }
        }
    }
    let snapshots: usize = readings.values().map(|moments| moments.len() - 1).sum();
    eprintln!(
        "{} tables agree at {snapshots} snapshots; PyIceberg could not read {unread}",
        readings.len()
    );
    // PyIceberg cannot read about 2 in 100 of its own snapshots. With many more, the test would prove little.
    assert!(unread * 100 <= 3 * snapshots);
    readings.len()
}

#[test]
fn what_python_writes_is_read_as_it_reads_it() {
    assert_eq!(compare_readers(tempfile::tempdir().unwrap().path(), seeds()), seeds().len());
}

/// The history of seed 230 has two partition fields of the same `fixed` type.
#[test]
fn a_manifest_in_which_python_defines_a_type_twice_is_read() {
    assert_eq!(compare_readers(tempfile::tempdir().unwrap().path(), 230..231), 1);
}

#[test]
fn what_the_writer_writes_python_reads_as_it_was_meant() {
    let folder = tempfile::tempdir().unwrap();
    let writer = Writer::open(folder.path(), folder.path(), &layout()).unwrap();
    writer.create_namespace("n").unwrap();
    for seed in seeds() {
        let (name, dice) = (
            format!("n.t{seed}"),
            blake3::Hasher::new().update(&seed.to_le_bytes()).finalize_xof(),
        );
        let mut history = RandomHistory {
            writer: &writer,
            folder: folder.path(),
            name,
            dice,
            last_id: 0,
            ids: BTreeSet::new(),
        };
        history.write().unwrap_or_else(|error| panic!("seed {seed}: {error:#}"));
    }
    assert_eq!(compare_readers(folder.path(), 0..0), seeds().len());
}

/// Each type with two of its values, and the transforms that it can be partitioned by.
const TYPES: [(&str, [&str; 2], &str); 14] = [
    ("boolean", ["true", "false"], "identity"),
    ("int", ["-7", "2147483647"], "identity bucket[3] truncate[10]"),
    ("long", ["-7", "9007199254740993"], "identity bucket[3] truncate[10]"),
    ("float", ["0.1", "-2.5"], "identity"),
    ("double", ["0.1", "1e300"], "identity"),
    ("decimal(9, 2)", ["-19.99", "0.50"], "identity bucket[3] truncate[10]"),
    ("decimal(38, 9)", ["-1.000000001", "12345678901234567890.5"], "bucket[3]"),
    ("date", ["1969-12-31", "2026-08-03"], "identity year month day bucket[3]"),
    ("time", ["00:00:01", "23:59:59.123456"], "identity bucket[3]"),
    ("timestamp", ["1969-12-31T23:59:59", "2026-08-03T08:14:00.5"], "identity year month day hour"),
    ("timestamptz", ["1970-01-01T00:00:00", "2026-08-03T08:14:00"], "identity day hour bucket[3]"),
    ("string", ["a/b=c é#", "plain"], "identity bucket[3] truncate[2]"),
    (
        "uuid",
        ["0f8fad5b-d9cb-469f-a165-70867728950e", "7c9e6679-7425-40de-944b-e07fc1f90ae7"],
        "bucket[3]",
    ),
    ("binary", ["abc", "x"], "identity bucket[3]"),
];

struct RandomHistory<'a> {
    writer: &'a Writer,
    folder: &'a Path,
    name: String,
    dice: blake3::OutputReader,
    last_id: i64,
    /// The ids of the rows that the table should hold.
    ids: BTreeSet<i64>,
}

impl RandomHistory<'_> {
    fn roll(&mut self, sides: usize) -> usize {
        let mut byte = [0];
        self.dice.fill(&mut byte);
        usize::from(byte[0]) % sides
    }

    fn table(&self) -> Table {
        Warehouse::open(self.folder, Some(&layout())).unwrap().table(&self.name).unwrap()
    }

    fn rows(&mut self, old_ids: &[i64]) -> Vec<Row> {
        let new_ids = self.last_id + 1..=self.last_id + 1 + self.roll(4) as i64;
        self.last_id = *new_ids.end();
        self.ids.extend(new_ids.clone());
        let columns = self.table().columns();
        let row = |id: i64| {
            let cells = columns[1..].iter().map(|column| {
                let (_, values, _) = TYPES.iter().find(|(kind, ..)| *kind == column.kind).unwrap();
                (column.name.as_str(), Value::from(values.get(self.roll(3)).copied()))
            });
            Row::new(cells.chain([("id", id.into())]))
        };
        old_ids.iter().copied().chain(new_ids).map(row).collect()
    }

    fn write(&mut self) -> anyhow::Result<()> {
        let (writer, name) = (self.writer, &self.name.clone());
        let mut columns = vec![Column::required("id", "long")];
        columns.extend((0..4).map(|number| {
            Column::optional(&format!("c{number}"), TYPES[self.roll(TYPES.len())].0)
        }));
        writer.create_table(name, &columns)?;
        writer.append(name, &self.rows(&[]))?;
        let mut partitioned = BTreeSet::new();
        for step in 0..8 {
            let (table, before, divisor) =
                (self.table(), self.ids.clone(), 2 + self.roll(2) as i64);
            let columns = table.columns();
            let (column, current) =
                (&columns[1 + self.roll(columns.len() - 1)], table.snapshot().unwrap().id);
            match self.roll(12) {
                0 => writer.append(name, &self.rows(&[]))?,
                1 => {
                    self.ids.clear();
                    writer.overwrite(name, &self.rows(&[]))?;
                }
                2 => {
                    self.ids.retain(|id| id % divisor != 0);
                    writer.delete_where(
                        name,
                        |row| matches!(row["id"], Value::Int(id) if id % divisor == 0),
                    )?;
                }
                3 => {
                    _ = writer.upsert(
                        name,
                        "id",
                        &self.rows(&Vec::from_iter(before.into_iter().take(2))),
                    )?
                }
                4 => writer.add_column(
                    name,
                    &format!("added{step}"),
                    TYPES[self.roll(TYPES.len())].0,
                )?,
                5 if !partitioned.contains(&column.id) => {
                    writer.rename_column(name, &column.name, &format!("renamed{step}"))?
                }
                6 if !partitioned.contains(&column.id) && columns.len() > 2 => {
                    writer.drop_column(name, &column.name)?;
                    writer.add_column(name, &column.name, &column.kind)?;
                }
                5..=7 => {
                    let (.., transforms) =
                        TYPES.iter().find(|(kind, ..)| *kind == column.kind).unwrap();
                    let transforms: Vec<&str> = transforms.split(' ').collect();
                    writer.set_partitioning(
                        name,
                        &[&format!("{}({})", transforms[self.roll(transforms.len())], column.name)],
                    )?;
                    partitioned.insert(column.id);
                    writer.append(name, &self.rows(&[]))?;
                }
                8 => {
                    writer.create_branch(name, &format!("b{step}"), current)?;
                    writer.append_to_branch(name, &format!("b{step}"), &self.rows(&[]))?;
                    if divisor == 2 {
                        writer.fast_forward(name, "main", &format!("b{step}"))?
                    } else {
                        self.ids = before
                    }
                }
                9 => {
                    writer.overwrite(name, &self.rows(&[]))?;
                    writer.roll_back(name, current)?;
                    self.ids = before;
                }
                10 => writer.compact(name)?,
                _ => writer.expire_old_snapshots(name)?,
            }
            let mut held = Vec::new();
            self.table().scan(&["id"], |row| held.push(row["id"].number().unwrap() as i64))?;
            held.sort_unstable();
            assert_eq!(held, Vec::from_iter(self.ids.iter().copied()), "{name}, step {step}");
        }
        Ok(())
    }
}
