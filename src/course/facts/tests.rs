use super::*;
use crate::page::HiddenFacts;
use crate::warehouse::tests::{TABLE, items, layout};
use crate::warehouse::{Column, FileKind, Writer};

/// Judges `fact` on a table that held `earlier` before the lesson, which added `added`.
fn finding(fact: &Fact, earlier: &[i32], added: &[i32]) -> Finding {
    let folder = tempfile::tempdir().unwrap();
    let writer = Writer::open(folder.path(), folder.path(), &layout()).unwrap();
    writer.create_namespace("shop").unwrap();
    writer.create_table(TABLE, &[Column::optional("id", "int")]).unwrap();
    earlier.iter().for_each(|&id| writer.append(TABLE, &items(&[id])).unwrap());
    let before = digests(folder.path());
    writer.append(TABLE, &items(added)).unwrap();
    fact.judge(&Warehouse::open(folder.path(), None).unwrap(), &before).unwrap()
}

#[test]
fn rows_that_are_missing_doubled_or_unknown_are_named_up_to_three() {
    let fact = table(TABLE).holds("id", items(&[1, 2]));
    assert!(finding(&fact, &[], &[2, 1]).holds);
    let three = "a row with id '7'; 1 2 times; 2 is missing";
    assert_eq!(finding(&fact, &[], &[1, 1, 7]).actual, three);
    assert!(finding(&fact, &[], &[1, 1, 7, 8]).actual.ends_with("1 2 times; and 1 more"));
}

#[test]
fn groups_of_sums_may_come_in_any_order() {
    let sums = |totals| finding(&table(TABLE).sums_by("id", "id", totals), &[1], &[2, 2]).holds;
    assert!(sums(&[("2", 4.0), ("1", 1.0)]) && !sums(&[("2", 1.0), ("1", 4.0)]));
}

#[test]
fn only_new_files_of_the_kind_count_as_added() {
    let adds = |count| finding(&table(TABLE).adds_files(FileKind::Data, count), &[1, 2], &[3]);
    assert!(adds(1).holds && !adds(3).holds);
}

#[test]
fn a_declared_schema_names_only_the_columns_that_differ() {
    let judge = |columns: &str| {
        let toml = format!("['{TABLE}']\nschema = [{columns}]");
        finding(
            &declared::parse("p.md", &HiddenFacts { line: 1, toml, is_midway: false }).unwrap()[0],
            &[],
            &[1],
        )
    };
    assert!(judge("'id: optional int'").holds);
    assert!(!judge("'id: required int'").holds);
    assert_eq!(judge("'id: optional int', 'n: optional int'").actual, "no column n");
    assert_eq!(judge("'n: optional int'").expected, "n: optional int, no column id");
}
