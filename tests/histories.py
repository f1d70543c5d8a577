"""PyIceberg's half of the differential test: `histories.py FIRST END`, in an empty folder.

Writes a table with a random history for each seed. Then prints, as JSON, what PyIceberg reads from
every table of the catalog at every snapshot, with values spelled as lessoncheck spells them.
"""

import json
import os
import random
import sys
import uuid
import warnings
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import types as t
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import ResolveError
from pyiceberg.expressions import In
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.schema import Schema
from pyiceberg.transforms import parse_transform

MOMENTS = [datetime(1969, 12, 31, 23, 59, 59), datetime(2026, 8, 3, 8, 14, 0, 123456)]
# Each type with some of its values, and the transforms that it can be partitioned by.
PRIMITIVES = {
    t.BooleanType(): ([True, False], "identity"),
    t.IntegerType(): ([-7, 2**31 - 1], "identity bucket[3] truncate[10]"),
    t.LongType(): ([-7, 2**53 + 1], "identity bucket[3] truncate[10]"),
    t.FloatType(): ([0.5, -2.25], "identity"),
    t.DoubleType(): ([0.1, 1e300], "identity"),
    t.DecimalType(9, 2): ([Decimal("-19.99"), Decimal("0.50")], "identity bucket[3]"),
    t.DecimalType(38, 2): ([Decimal("-1.01"), Decimal("12345678901234567890.50")], "identity"),
    t.DateType(): ([one.date() for one in MOMENTS], "identity year month day"),
    t.TimeType(): ([one.time() for one in MOMENTS], "identity"),
    t.TimestampType(): (MOMENTS, "identity year month day hour"),
    t.TimestamptzType(): ([one.replace(tzinfo=UTC) for one in MOMENTS], "identity day hour"),
    t.StringType(): (["a/b=c é", "plain"], "identity bucket[3] truncate[2]"),
    t.UUIDType(): ([uuid.UUID(int=n * 7**44).bytes for n in (1, 2)], ""),
    t.FixedType(2): ([b"ab", b"\x00\xff"], "identity"),
    t.BinaryType(): ([b"abc", b"\xfe"], "identity bucket[3]"),
}
MEMBERS = [t.IntegerType(), t.LongType(), t.StringType(), t.TimestamptzType(), t.DateType()]
PROMOTIONS = {
    t.IntegerType(): t.LongType(),
    t.FloatType(): t.DoubleType(),
    t.DecimalType(9, 2): t.DecimalType(38, 2),
}


class History:
    def __init__(self, catalog, seed):
        self.dice, self.last_id, self.partitioned = random.Random(seed), 0, set()
        self.numbers = iter(range(100, 10**6))
        fields = [self.field(f"c{number}", self.kind()) for number in range(4)]
        schema = Schema(t.NestedField(1, "id", t.LongType(), required=True), *fields)
        version = {"format-version": self.dice.choice("122")}
        self.table = catalog.create_table(f"n.t{seed}", schema, properties=version)

    def field(self, name, kind):
        return t.NestedField(next(self.numbers), name, kind, required=False)

    def kind(self):
        one, other = self.dice.choice(MEMBERS), self.dice.choice(MEMBERS)
        pair = t.StructType(self.field("a", one), self.field("b", other))
        ids = next(self.numbers), next(self.numbers)
        nested = [
            pair,
            t.ListType(ids[0], self.dice.choice([one, pair]), element_required=False),
            t.MapType(ids[0], t.StringType(), ids[1], other, value_required=False),
        ]
        return self.dice.choice([*PRIMITIVES, *nested, *nested])

    def value(self, kind):
        # PyIceberg 0.12.0 reads a null list of structs as an empty one.
        has_structs = isinstance(kind, t.ListType) and isinstance(kind.element_type, t.StructType)
        if self.dice.random() < 0.2 and not has_structs:
            return None
        if isinstance(kind, t.StructType):
            return {field.name: self.value(field.field_type) for field in kind.fields}
        if isinstance(kind, t.ListType):
            return [self.value(kind.element_type) for _ in range(self.dice.randrange(3))]
        if isinstance(kind, t.MapType):
            return [(key, self.value(kind.value_type)) for key in "xy"[: self.dice.randrange(3)]]
        return self.dice.choice(PRIMITIVES[kind][0])

    def rows(self, old_ids=(), count=None):
        first, self.last_id = self.last_id + 1, self.last_id + (count or self.dice.randint(1, 4))
        schema = self.table.schema()
        rows = [
            {field.name: self.value(field.field_type) for field in schema.fields} | {"id": number}
            for number in [*old_ids, *range(first, self.last_id + 1)]
        ]
        return pa.Table.from_pylist(rows, schema_to_pyarrow(schema, include_field_ids=False))

    def some_ids(self):
        return self.dice.sample(range(1, self.last_id + 1), min(3, self.last_id))

    def column(self):
        return self.dice.choice([one for one in self.table.schema().fields if one.name != "id"])

    def append(self):
        self.table.append(self.rows())

    def overwrite(self):
        self.table.overwrite(self.rows())

    def delete(self):
        self.table.delete(In("id", self.some_ids()))

    def upsert(self):
        self.table.upsert(self.rows(self.some_ids()), join_cols=["id"])

    def add_file(self):
        path, rows = os.path.abspath(f"{uuid.uuid4()}.parquet"), self.rows(count=1)
        pq.write_table(rows.select(self.dice.sample(rows.column_names, rows.num_columns)), path)
        self.table.add_files([path])

    def evolve_schema(self):
        one, other, fresh = self.column(), self.column(), f"n{next(self.numbers)}"
        kind, choice = one.field_type, self.dice.randrange(6)
        is_free = not {one.field_id, other.field_id} & self.partitioned

        def change(method, *arguments, **named):
            getattr(self.table.update_schema(), method)(*arguments, **named).commit()

        if isinstance(kind, t.StructType):
            member = self.dice.choice(kind.fields)
            change("add_column", (one.name, fresh), member.field_type)
            change(*[["delete_column"], ["move_first"]][choice % 2], (one.name, member.name))
        elif choice == 0 and is_free and one != other:
            for old, new in [(one.name, fresh), (other.name, one.name), (fresh, other.name)]:
                change("rename_column", old, new)
        elif choice == 1 and is_free:
            change("delete_column", one.name)
            change("add_column", one.name, kind)
        elif choice <= 3 and kind in PROMOTIONS:
            change("update_column", one.name, PROMOTIONS[kind])
        elif choice == 4:
            change("add_column", fresh, t.LongType(), default_value=5)
        else:
            change("add_column", fresh, self.kind())
            change("move_after", fresh, "id")

    def evolve_partitions(self):
        column, spec = self.column(), self.table.update_spec()
        transforms = PRIMITIVES.get(column.field_type, ([], ""))[1].split()
        if self.table.spec().fields and self.dice.random() < 0.5:
            spec.remove_field(self.dice.choice(self.table.spec().fields).name).commit()
        elif transforms and column.field_id not in self.partitioned:
            spec.add_field(column.name, parse_transform(self.dice.choice(transforms))).commit()
            self.partitioned.add(column.field_id)
        self.append()

    def branch(self):
        name, head = f"b{next(self.numbers)}", self.table.current_snapshot().snapshot_id
        self.table.manage_snapshots().create_branch(head, name).commit()
        self.table.append(self.rows(), branch=name)

    def roll_back(self):
        earlier = self.dice.choice(self.table.snapshots()).snapshot_id
        self.table.manage_snapshots().set_current_snapshot(earlier).commit()

    def expire(self):
        self.table.maintenance.expire_snapshots().older_than(datetime.now(UTC)).commit()

    def write(self):
        self.append()
        changes = [self.append, self.overwrite, self.delete, self.upsert, self.add_file]
        changes += [self.evolve_schema, self.evolve_partitions] * 2
        for _ in range(8):
            change = self.dice.choice([*changes, self.branch, self.roll_back, self.expire])
            # PyIceberg refuses some of these, such as an upsert of nested values.
            try:
                change()
                DONE.add(change.__name__)
            except Exception:  # noqa: BLE001
                self.table.refresh()


def spelled(value, kind, is_nested=False):
    if value is None:
        return "" if is_nested else "None"
    if isinstance(kind, t.StructType):
        members = [
            (one.name, spelled(value[one.name], one.field_type, True)) for one in kind.fields
        ]
        return "{" + ", ".join(f"{name}: {text}" for name, text in members) + "}"
    if isinstance(kind, t.ListType):
        return "[" + ", ".join(spelled(one, kind.element_type, True) for one in value) + "]"
    if isinstance(kind, t.MapType):
        pairs = (f"{key}: {spelled(one, kind.value_type, True)}" for key, one in value)
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, datetime | time):
        digits = "auto" if value.microsecond % 1000 or not value.microsecond else "milliseconds"
        zone = "Z" if is_nested and value.tzinfo else ""
        return value.replace(tzinfo=None).isoformat(timespec=digits) + zone
    if isinstance(value, bytes):
        return str(uuid.UUID(bytes=value)) if kind == t.UUIDType() else value.hex()
    return value.isoformat() if isinstance(value, date) else str(value)


def read(scan):
    """`None` where PyIceberg cannot read a file that it added itself, after a change of schema."""
    fields = scan.projection().fields
    try:
        rows = scan.to_arrow().to_pylist()
    except (ResolveError, ValueError):
        if scan.table_metadata.name_mapping() is None:
            raise
        return None
    return sorted(
        [f"{field.name}={spelled(row[field.name], field.field_type)}" for field in fields]
        for row in rows
    )


warnings.simplefilter("ignore")
DONE = set()
catalog = SqlCatalog("c", uri="sqlite:///c.db", warehouse=f"file://{os.getcwd()}/w")
catalog.create_namespace_if_not_exists("n")
seeds = range(int(sys.argv[1]), int(sys.argv[2]))
for seed in seeds:
    History(catalog, seed).write()
assert len(seeds) < 20 or len(DONE) == 10, f"only these were ever done: {DONE}"
readings = {}
for name in catalog.list_tables("n"):
    table = catalog.load_table(name)
    # These come in the file's order, which is the order in which they were added.
    sequences = [snapshot.sequence_number for snapshot in table.snapshots()]
    for numbers in (sequences, list(table.schemas()), list(table.specs())):
        assert numbers == sorted(numbers), f"{name} has {numbers}"
    scans = {one.snapshot_id: table.scan(snapshot_id=one.snapshot_id) for one in table.snapshots()}
    scans["now"] = table.scan()
    readings[".".join(name)] = {moment: read(scan) for moment, scan in scans.items()}
json.dump(readings, sys.stdout)
