//! `inspect` on what other people's code wrote.

use crate::support::*;

const TABLES: &str = "
import datetime
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import StringType
catalog = connect('theirs', 'any name.sqlite', 'lake')
catalog.create_namespace('a')
rows = pa.table({'id': [1, 2, 3], 'city': ['x', 'y y', 'x'], 'tags': [['t'], [], None], 'day': [datetime.date(2026, 1, 1)] * 3})
parted = catalog.create_table('a.parted', rows.schema)
parted.update_spec().add_field('city', IdentityTransform()).commit()
parted.append(rows)
parted.delete(\"city == 'x'\")
old = catalog.create_table('a.old', rows.schema, location=f'file://{os.getcwd()}/lake/a.db/old', properties={'format-version': '1'})
old.append(rows)
old.update_schema().add_column('new', StringType()).rename_column('id', 'key').commit()
upgraded = catalog.create_table('a.upgraded', rows.schema, properties={'format-version': '1'})
upgraded.append(rows)
upgraded.transaction().upgrade_table_version(2).commit_transaction()
upgraded.append(rows)
catalog.create_table('a.first', rows.schema).append(rows)
catalog.rename_table('a.first', 'a.second')
catalog.create_table('a.first', rows.schema)
catalog.create_table('a.broken', rows.schema).append(rows)";

#[test]
fn partitioned_evolved_old_moved_and_broken_tables_are_all_shown() {
    let site = Site::with(&[("first/notes.db", "not a database")]);
    pyiceberg(&site.path("first"), &[], TABLES);
    site.run("inspect first")
        .exits(0)
        .says("partitioned by identity(city)")
        .says("1: key: optional long")
        .says("format 1");
    std::fs::rename(site.path("first"), site.path("second")).unwrap();
    let folder = site.path("second");
    std::fs::write(find(&folder, "broken/metadata/00001"), "{").unwrap();
    std::fs::remove_file(find(&folder, "old/data/")).unwrap();
    site.write("second/lake/a/parted/data/lost.parquet", "");

    let before = contents(&folder);
    let tables = items(&site.json("inspect second").exits(1).json()["tables"]);
    assert_eq!(column(&tables, "name"), "a.broken a.first a.old a.parted a.second a.upgraded");
    assert_eq!(
        (column(&tables, "rows").as_str(), column(&tables, "snapshots").as_str()),
        ("null 0 3 1 3 6", "0 0 1 2 1 2")
    );
    assert_eq!(
        tables.iter().map(|table| items(&table["problems"]).len()).collect::<Vec<_>>(),
        [1, 0, 1, 0, 0, 0]
    );
    let tree = site
        .run("inspect second")
        .says("[damaged]")
        .says("[missing]")
        .says("lost.parquet  [stray]")
        .says("its paths lead to");
    assert_eq!(tree.stdout.matches("[stray]").count(), 1);
    let states = |city: &str| {
        tree.stdout
            .lines()
            .filter(|line| line.contains(city) && line.contains(".parquet"))
            .map(|line| line.ends_with("[live]"))
            .collect::<Vec<_>>()
    };
    assert_eq!((states("city=x/"), states("city=y")), (vec![false, false], vec![true, true]));
    assert!(before == contents(&folder));
}
