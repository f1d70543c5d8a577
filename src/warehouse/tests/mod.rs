mod deletes;
mod differential;
mod order;

use std::path::Path;

use super::Operation::{Append, Delete};
use super::*;

pub const TABLE: &str = "shop.items";

pub fn layout() -> Layout {
    Layout { catalog: "c".into(), file: "c.db".into(), folder: "w".into() }
}

pub fn items(ids: &[i32]) -> Vec<Row> {
    ids.iter().map(|&id| Row::new([("id", id.into())])).collect()
}

fn loaded(folder: &Path) -> Writer {
    let writer = Writer::open(folder, folder, &layout()).unwrap();
    writer.create_namespace("shop").unwrap();
    writer.create_table(TABLE, &[Column::required("id", "int")]).unwrap();
    writer.append(TABLE, &items(&[1, 2])).unwrap();
    writer
}

fn table(folder: &Path) -> Table {
    Warehouse::open(folder, None).unwrap().table(TABLE).unwrap()
}

#[test]
fn an_overwrite_is_two_snapshots_in_one_metadata_file() {
    // These characters mean something in a URL. Windows allows no `?` in a name.
    let name = if cfg!(windows) { "a b%20é" } else { "a b%20é?" };
    let folder = tempfile::Builder::new().prefix(name).tempdir().unwrap();
    loaded(folder.path()).overwrite(TABLE, &items(&[3])).unwrap();
    let table = table(folder.path());
    let history: Vec<_> = table
        .history()
        .iter()
        .map(|one| (one.operation, one.summary["total-records"].clone()))
        .collect();
    assert_eq!(history, [(Append, "2".into()), (Delete, "0".into()), (Append, "1".into())]);
    assert_eq!(table.earlier_metadata().len(), 2);
    assert_eq!(
        (table.rows().unwrap(), table.at_first_snapshot().unwrap().rows().unwrap()),
        (items(&[3]), items(&[1, 2]))
    );
}

#[test]
fn a_commit_fails_cleanly_when_another_writer_came_first() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path();
    let late = loaded(path).commit(TABLE, |draft| {
        let rival = || Writer::open(path, path, &layout())?.append(TABLE, &items(&[9]));
        std::thread::scope(|scope| scope.spawn(rival).join().unwrap())?;
        draft.empty(&table(path))
    });
    assert!(format!("{:#}", late.unwrap_err()).contains("another writer committed first"));
    assert_eq!(table(path).rows().unwrap(), items(&[9, 1, 2]));
}

#[test]
fn columns_are_read_by_field_id() {
    let folder = tempfile::tempdir().unwrap();
    let writer = loaded(folder.path());
    writer.rename_column(TABLE, "id", "key").unwrap();
    writer.add_column(TABLE, "id", "string").unwrap();
    let table = table(folder.path());
    assert_eq!(python::dict(&table.rows().unwrap()[0]), "{'key': 1, 'id': None}");
    assert_eq!(python::dict(&table.at_first_snapshot().unwrap().rows().unwrap()[0]), "{'id': 1}");
}

#[test]
fn a_column_of_words_has_no_sum_by_group() {
    let folder = tempfile::tempdir().unwrap();
    let writer = Writer::open(folder.path(), folder.path(), &layout()).unwrap();
    writer.create_namespace("shop").unwrap();
    writer.create_table(TABLE, &[Column::optional("name", "string")]).unwrap();
    writer.append(TABLE, &[Row::new([("name", "tea".into())])]).unwrap();
    let error = table(folder.path()).sums_by("name", "name").unwrap_err();
    assert!(error.to_string().contains("does not hold numbers"), "{error}");
}

#[test]
fn rows_that_do_not_fit_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let writer = loaded(folder.path());
    for row in [Row::new([]), Row::new([("id", "x".into())]), items(&[1])[0].with("other", 1)] {
        assert!(writer.overwrite(TABLE, &[row]).is_err());
    }
    assert_eq!(table(folder.path()).history().len(), 1);
}

#[test]
fn every_damaged_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    drop(loaded(folder.path()));
    let files = table(folder.path())
        .files()
        .unwrap()
        .into_iter()
        .map(|file| file.path)
        .filter(|path| !path.contains("metadata/00000-"));
    for name in files.chain(["c.db".to_string()]) {
        let path = folder.path().join(&name);
        let good = std::fs::read(&path).unwrap();
        let read = || Warehouse::open(folder.path(), Some(&layout()))?.table(TABLE)?.rows();
        std::fs::write(&path, &good[..good.len() / 3]).unwrap();
        assert!(
            read().unwrap_err().to_string().starts_with(&format!("{name} is damaged")),
            "{name}"
        );
        for position in (0..good.len()).step_by(good.len() / 40) {
            let mut flipped = good.clone();
            flipped[position] ^= 0x5a;
            std::fs::write(&path, flipped).unwrap();
            // A flip may be harmless; it must never be a panic.
            drop(read());
        }
        std::fs::write(&path, good).unwrap();
    }
}

#[test]
fn an_avro_file_that_claims_a_huge_map_is_refused_before_room_is_made() {
    let folder = tempfile::tempdir().unwrap();
    drop(loaded(folder.path()));
    let files = table(folder.path()).files().unwrap();
    let list = files.iter().find(|file| file.path.contains("snap-")).unwrap();
    // The header's map starts right after the magic bytes, here with 2^27 - 1 entries.
    std::fs::write(folder.path().join(&list.path), b"Obj\x01\xfe\xff\xff\x7f").unwrap();
    let error = table(folder.path()).rows().unwrap_err().to_string();
    assert!(error.contains("is damaged") && error.contains("allocate"), "{error}");
}

#[test]
fn values_print_as_python_prints_them() {
    let floats =
        [1.0, 0.1 + 0.2, 1e16, 1.5e-7, 1e-4, -0.0, f64::INFINITY, f64::NAN].map(python::repr);
    assert_eq!(
        floats,
        ["1.0", "0.30000000000000004", "1e+16", "1.5e-07", "0.0001", "-0.0", "inf", "nan"]
    );
    assert_eq!(python::tuple(["it's", "a\n\\\x01é"]), r#"("it's", 'a\n\\\x01é')"#);
    assert_eq!(python::list(["a"].map(python::identifier)), "[('a',)]");
}

#[test]
fn the_writer_leaves_the_snapshots_and_the_commits_that_pyiceberg_would() {
    let folder = tempfile::tempdir().unwrap();
    let writer = loaded(folder.path());
    let history =
        || table(folder.path()).history().iter().map(|it| it.operation).collect::<Vec<_>>();
    writer.delete_all(TABLE).unwrap();
    writer.overwrite(TABLE, &items(&[3])).unwrap();
    assert_eq!(history(), [Append, Delete, Append]);

    writer.add_column(TABLE, "n", "double").unwrap();
    let changed = [items(&[3])[0].with("n", 1)];
    assert_eq!(writer.upsert(TABLE, "id", &changed).unwrap(), (1, 0));
    assert_eq!(history()[3..], [Delete, Append]);
    let before = table(folder.path()).metadata_location().to_string();
    assert_eq!(writer.upsert(TABLE, "id", &changed).unwrap(), (0, 0));
    assert_eq!(table(folder.path()).metadata_location(), before);
}

#[test]
fn a_branch_moves_only_along_its_own_line() {
    let folder = tempfile::tempdir().unwrap();
    let writer = loaded(folder.path());
    let first = table(folder.path()).snapshot().unwrap().id;
    writer.create_branch(TABLE, "side", first).unwrap();
    writer.create_tag(TABLE, "one", first).unwrap();
    writer.append_to_branch(TABLE, "side", &items(&[3])).unwrap();
    writer.append(TABLE, &items(&[4])).unwrap();
    let side = table(folder.path()).at_ref("side").unwrap().snapshot().unwrap().id;
    for (refused, cause) in [
        (writer.fast_forward(TABLE, "main", "side"), "has snapshots that `side` lacks"),
        (writer.fast_forward(TABLE, "one", "side"), "is a tag"),
        (writer.roll_back(TABLE, side), "no ancestor"),
        (writer.create_tag(TABLE, "side", first), "already"),
        (writer.append_to_branch(TABLE, "one", &items(&[5])), "no branch"),
        (writer.set_partitioning(TABLE, &["week(id)"]), "no Iceberg transform"),
    ] {
        assert!(refused.unwrap_err().to_string().contains(cause), "{cause}");
    }
    writer.expire_old_snapshots(TABLE).unwrap();
    assert_eq!(table(folder.path()).snapshots().len(), 3);
}
