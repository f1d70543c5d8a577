"""Has Spark write merge-on-read tables under `warehouse`, and prints its own answers as facts.

Every snapshot gets a tag, so that the facts can speak of it. Argument: the folder of Iceberg's jar.
"""

import sys

from pyspark.sql import SparkSession

SETTINGS = {
    "driver.extraClassPath": f"{sys.argv[1]}/*",
    "driver.host": "127.0.0.1",
    "driver.bindAddress": "127.0.0.1",
    "ui.enabled": "false",
    "sql.shuffle.partitions": "1",
    "sql.codegen.wholeStage": "false",
    "sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    "sql.catalog.c": "org.apache.iceberg.spark.SparkCatalog",
    "sql.catalog.c.type": "hadoop",
    "sql.catalog.c.warehouse": "warehouse",
}
builder = SparkSession.builder.master("local[1]")
for key, value in SETTINGS.items():
    builder = builder.config(f"spark.{key}", value)
spark = builder.getOrCreate()


def rows(start, end):
    return f"""SELECT int(id) id, concat('s', id % 3) shop,
        cast(if(id % 7 = 0, null, id * 1.25) AS decimal(9, 2)) total FROM range({start}, {end})"""


for version in (2, 3):
    name = f"n.v{version}"
    table = f"c.{name}"
    modes = "".join(
        f", 'write.{it}.mode' = 'merge-on-read'" for it in ("delete", "update", "merge")
    )
    for statement in [
        f"""CREATE TABLE {table} (id int, shop string, total decimal(9, 2)) USING iceberg
            PARTITIONED BY (shop) TBLPROPERTIES ('format-version' = '{version}'{modes})""",
        f"INSERT INTO {table} {rows(0, 300)}",
        f"DELETE FROM {table} WHERE id % 5 = 0",
        f"UPDATE {table} SET total = total + 1 WHERE id % 4 = 0",
        f"ALTER TABLE {table} ADD PARTITION FIELD bucket(2, id)",
        f"""MERGE INTO {table} t USING ({rows(280, 340)}) s ON t.id = s.id
            WHEN MATCHED AND s.id % 2 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET total = 5
            WHEN NOT MATCHED THEN INSERT *""",
        f"ALTER TABLE {table} ALTER COLUMN id TYPE bigint",
        f"ALTER TABLE {table} RENAME COLUMN total TO price",
        f"""CALL c.system.rewrite_data_files(table => '{name}', where => 'shop = "s1"',
            options => map('rewrite-all', 'true'))""",
        f"DELETE FROM {table} WHERE id % 13 = 0",
    ]:
        spark.sql(statement)
    print(f'["{name}"]')
    for number, snapshot in enumerate(spark.table(f"{table}.snapshots").collect()):
        spark.sql(f"ALTER TABLE {table} CREATE TAG t{number} AS OF VERSION {snapshot.snapshot_id}")
        then = spark.sql(f"SELECT * FROM {table} VERSION AS OF {snapshot.snapshot_id}")
        found, money = then.collect(), then.columns[2]
        amounts = [row[money] for row in found if row[money] is not None]
        print(f"at.t{number}.rows = {len(found)}")
        print(f"at.t{number}.sum.id = {sum(row.id for row in found)}")
        print(f"at.t{number}.sum.{money} = {sum(amounts)}")
        print(f"at.t{number}.nulls.{money} = {len(found) - len(amounts)}")
        print(f"at.t{number}.live.deletes = {snapshot.summary['total-delete-files']}")
