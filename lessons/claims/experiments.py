"""The experiments behind the claims. Each runs alone, on a scratch copy of a lesson's state."""

import json
import runpy
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.avro.file import AvroFile
from pyiceberg.catalog import load_catalog
from pyiceberg.manifest import ManifestEntry
from pyiceberg.schema import Schema
from pyiceberg.types import NestedField, StringType

ORDERS, STORES = "kiosko.fact_orders", "kiosko.dim_store"
WAREHOUSE = Path("kiosko_warehouse").absolute()
catalog = load_catalog(
    "kiosko", type="sql", uri="sqlite:///kiosko_catalog.db", warehouse=f"file://{WAREHOUSE}"
)


def files_on_disk() -> "set[Path]":
    return {path for path in WAREHOUSE.rglob("*") if path.is_file()}


def manifest() -> Path:
    (path,) = WAREHOUSE.glob("kiosko/fact_orders/metadata/*-m0.avro")
    return path


def create_orders_table() -> None:
    catalog.create_table(ORDERS, schema=Schema(NestedField(1, "order_id", StringType())))


def declare_a_column() -> None:
    print("required" if NestedField(1, "order_id", StringType()).required else "optional")


def append_wide_quantity() -> None:
    orders = pq.read_table("fact_orders.parquet")
    index = orders.schema.get_field_index("quantity")
    wide = orders.schema.set(index, orders.schema.field(index).with_type(pa.int64()))
    catalog.load_table(ORDERS).append(orders.cast(wide))


def append_reversed_columns() -> None:
    table, orders = catalog.load_table(ORDERS), pq.read_table("fact_orders.parquet")
    table.delete()
    table.append(orders.select(orders.column_names[::-1]))
    is_same = table.scan().to_arrow().to_pylist() == orders.to_pylist()
    print("the rows are", "right" if is_same else "wrong")


def load_again() -> None:
    table = catalog.load_table(ORDERS)
    table.append(pq.read_table("fact_orders.parquet"))
    print(len(table.scan().to_arrow()))


def drop_and_repeat_lesson_5() -> None:
    catalog.drop_table(ORDERS)
    runpy.run_path("create_namespace_and_table.py", run_name="__main__")


def drop_and_count_files() -> None:
    catalog.drop_table(ORDERS)
    print(len(files_on_disk()))


def expire_old_snapshots() -> None:
    table = catalog.load_table(ORDERS)
    table.overwrite(table.scan().to_arrow())
    before = files_on_disk()
    old = [entry.snapshot_id for entry in table.history()[:-1]]
    table.maintenance.expire_snapshots().by_ids(old).commit()
    assert len(table.snapshots()) == 1, "the old snapshots did not expire"
    print("old files are deleted" if before - files_on_disk() else "no file is deleted")


def build_with_unknown_store() -> None:
    orders = Path("raw_orders.py")
    orders.write_text(orders.read_text().replace("S01", "S99", 1))
    runpy.run_path("build_fact_orders_parquet.py", run_name="__main__")


def compare_schemas() -> None:
    (data_file,) = WAREHOUSE.glob("kiosko/fact_orders/data/*.parquet")
    scanned = str(catalog.load_table(ORDERS).scan().to_arrow().schema)
    direct = str(pq.read_table(data_file).schema)
    if scanned == direct:
        print("both schemas print the same")
    elif "field_id" in direct and "field_id" not in scanned:
        print("only the file's schema prints field ids")
    else:
        print(f"the scan prints {scanned!r} and the file prints {direct!r}")


def read_manifest_as_parquet() -> None:
    pq.read_table(manifest())


def read_manifest_as_json() -> None:
    with manifest().open(encoding="utf-8") as file:
        json.load(file)


def name_the_readable_header() -> None:
    shown = manifest().read_bytes()[:220]
    source = catalog.load_table(ORDERS).io.new_input(str(manifest()))
    with AvroFile[ManifestEntry](source) as avro:
        header = avro.header.meta
    meanings = {"schema": "the table's Iceberg schema", "avro.schema": "the manifest's Avro schema"}
    for key, meaning in meanings.items():
        if header[key][:80].encode() in shown:
            print("the text is", meaning)


def count_new_history_entries() -> None:
    table = catalog.load_table(STORES)
    before = len(table.history())
    table.overwrite(table.scan().to_arrow())
    print(len(table.history()) - before, "new entries")


def pass_a_value_to_update_column() -> None:
    update = catalog.load_table(STORES).update_schema()
    update.update_column("country", value="Peru")  # type: ignore[call-arg]


def overwrite_two_columns() -> None:
    table = catalog.load_table(STORES)
    table.overwrite(table.scan().to_arrow().select(["store_id", "country"]))
