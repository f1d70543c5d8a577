//! The writer and PyIceberg make the same changes, and PyIceberg lists both tables alike.

use super::differential::run_python;
use super::{TABLE, layout, table};
use crate::warehouse::{Column, Row, Writer};

const NAMES: [&str; 5] = ["m", "z", "a", "q", "c"];
const TWIN: &str = r#"
import os, sys, pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.types import LongType

catalog = SqlCatalog("c", uri="sqlite:///c.db", warehouse=f"file://{os.getcwd()}/w")
twin = catalog.create_table("shop.twin", pa.schema({"id": pa.int64()}))
for name in sys.argv[1:]:
    twin.update_schema().add_column(name, LongType()).commit()
    twin.append(pa.table({column: [1, 2, 3] for column in twin.schema().column_names}))
    twin.manage_snapshots().create_tag(twin.current_snapshot().snapshot_id, name).commit()
    twin.transaction().set_properties({name: "1"}).commit_transaction()
    with twin.update_spec() as spec:
        for field in twin.spec().fields:
            spec.remove_field(field.name)
        spec.add_identity(name)

for table in catalog.load_table("shop.items"), twin:
    snapshots = [(it.sequence_number, *it.summary.additional_properties) for it in table.snapshots()]
    files = [task.file for task in table.scan().plan_files()]
    statistics = [(it.partition, *it.column_sizes, *it.value_counts, *it.lower_bounds) for it in files]
    print(snapshots[1:], *table.schemas(), *table.specs(), *table.refs(), *table.properties, statistics)
"#;

#[test]
fn python_lists_what_the_writer_wrote_in_the_order_of_its_own_tables() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let writer = Writer::open(folder, folder, &layout()).unwrap();
    writer.create_namespace("shop").unwrap();
    writer.create_table(TABLE, &[Column::optional("id", "long")]).unwrap();
    for name in NAMES {
        writer.add_column(TABLE, name, "long").unwrap();
        let columns = table(folder).columns();
        let row = |id: i64| Row::new(columns.iter().map(|it| (it.name.as_str(), id.into())));
        writer.append(TABLE, &[1, 2, 3].map(row)).unwrap();
        writer.create_tag(TABLE, name, table(folder).snapshot().unwrap().id).unwrap();
        writer.set_property(TABLE, name, "1").unwrap();
        writer.set_partitioning(TABLE, &[name]).unwrap();
    }
    let printed = run_python(folder, &[&[TWIN][..], &NAMES].concat());
    let (written, twin) = printed.trim_end().split_once('\n').unwrap();
    assert_eq!(written, twin);
}
