"""Writes a page whose blocks are what a real SQL client prints, for `tests/clients`.

Usage: sql_clients.py ENGINE COMMAND... > PAGE

ENGINE is `sqlite`, `duckdb`, or `postgres` for the queries that DuckDB answers alike. The command
reads SQL on its input, such as `sqlite3 -box`, `duckdb` or `psql -q`.
"""

import re
import subprocess
import sys
from pathlib import Path

FILL = """CREATE TEMP TABLE stock (id INT PRIMARY KEY, name TEXT DEFAULT 'x', left_over INT);
INSERT INTO stock VALUES (1, 'tea 7', 40), (2, '東京都庁', NULL), (3, 'rye; bread', 512);"""

SHARED = [
    "SELECT * FROM stock ORDER BY id;",
    "SELECT left_over FROM stock ORDER BY id;",
    "SELECT left_over AS a, id, left_over AS b FROM stock ORDER BY id;",
    (
        "SELECT count(*) AS n FROM stock;\nSELECT 1 AS no WHERE 1 = 0;\n"
        "SELECT max(id) AS m, 8 AS e FROM stock;"
    ),
    "SELECT 'a|b 6' AS bar, 5 AS n;",
]
WIDE = ", ".join(f"{n} AS column_number_{n}" for n in range(12))
QUERIES = {
    "postgres": ["SELECT 3::float8 AS whole, true AS yes, $m$a; 4$m$ AS quoted;"],
    "sqlite": [
        "SELECT 200000 / 3.0 AS a, 3.0 AS b, 0.1 + 0.2 AS c, 2e20 AS d, 9e999 AS e, x'6869' AS f;",
        "SELECT 'one 1' || char(10) || 'two' AS text, 4 AS n;",
        "SELECT 'No. 1' AS a UNION ALL SELECT '03' UNION ALL SELECT 'Lima, Peru';",
        "SELECT nope7 FROM stock;",
        "INSERT INTO stock (id) VALUES (1);\nSELECT count(*) AS n FROM stock;",
        (
            "CREATE TRIGGER t BEFORE INSERT ON stock BEGIN\n"
            "  SELECT CASE WHEN NEW.id < 0 THEN RAISE(ABORT, 'below 0') END;\nEND;\n"
            "INSERT INTO stock (id) VALUES (-1);"
        ),
    ],
    "duckdb": [
        "SELECT 0.1::DOUBLE + 0.2 AS a, 6 / 2 AS b, 1.50 AS c, $m$é; 4$m$ AS d;",
        "PREPARE next AS SELECT $1 + 1 AS n;\nEXECUTE next(1);",
        f".maxwidth 80\nSELECT {WIDE} FROM range(2);",
        ".maxwidth 80\nSELECT repeat('ab 1', 40) AS long, 2 AS n;",
        ".maxwidth 80\nSELECT repeat('a1', 99) AS a, repeat('b2', 99) AS b FROM range(3);",
        "FROM range(100);",
        "CREATE TABLE d (a1 INT NOT NULL, b DECIMAL(9, 2) DEFAULT 7, c TEXT UNIQUE);\nDESCRIBE d;",
        "DESCRIBE SELECT 1 AS a1;",
        "SELECT nope7 FROM stock;",
        "SELECT 1,\n  frob7(2);",
    ],
}


def main(engine, *command):
    title = " ".join([Path(command[0]).name, *command[1:]])
    version = subprocess.check_output([command[0], "--version"], text=True)
    print(f"# `{title}`, version {re.search(r'[0-9][0-9.]+', version)[0]}\n\n```sql\n{FILL}\n```")
    for query in SHARED + QUERIES[engine]:
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        printed = subprocess.run(
            command, input=f"{FILL}\n{query}\n", text=True, check=False, **streams
        ).stdout
        block = re.sub(r"\x1b\[[0-9;]*m|(?m:^hint: .*)", "", printed).strip("\n")
        print(f"\n```sql\n{query}\n```\n\nOutput:\n\n```text\n{block}\n```")


main(*sys.argv[1:])
