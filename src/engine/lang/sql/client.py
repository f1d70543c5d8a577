"""Runs SQL on DuckDB, on SQLite or on a connection of the page's, and prints results as tables."""

import hashlib
import json
import sys
from importlib import import_module
from typing import Any

MOST_UNASKED_ROWS = 1000


def spelled(value: object) -> str:
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "true", False: "false"}[value]
    return str(value).replace("\n", "\\n").replace("│", "|")


def show(names: "list[str]", types: "list[str]", rows: "list[Any]") -> None:
    table = [[spelled(value) for value in row] for row in [names, types, *rows]]
    widths = [max(map(len, column)) for column in zip(*table)]
    lines = ["│ " + " │ ".join(map(str.ljust, row, widths)) + " │" for row in table]
    top, middle, bottom = (
        left + joint.join("─" * (width + 2) for width in widths) + right
        for left, joint, right in (tuple(corners) for corners in ("┌┬┐", "├┼┤", "└┴┘"))
    )
    print(top, *lines[:2], middle, *lines[2:], bottom, sep="\n")


def show_briefly(names: "list[str]", types: "list[str]", rows: "list[Any]") -> None:
    """A result that no block shows may be far longer than a step is allowed to print."""
    if len(rows) <= MOST_UNASKED_ROWS:
        show(names, types, rows)
        return
    hashes = (hashlib.sha256(repr(tuple(row)).encode()).digest()[:8] for row in rows)
    total = sum(int.from_bytes(one, "big") for one in hashes) % (1 << 64)
    show(names, types, [])
    print(f"{len(rows)} rows, digest {total:016x}")


def execute(connection: Any, statement: str) -> "tuple[list[str], list[str], list[Any]]":
    """Returns the names, the types and the rows of the result.

    DuckDB and Spark turn values into text themselves, so these read as in their own clients.
    """
    package = type(connection).__module__
    if "duckdb" in package:
        result = connection.sql(statement)
        if result is None:
            return [], [], []
        texts = ", ".join(f"#{place + 1}::VARCHAR" for place in range(len(result.columns)))
        types = [str(kind).lower() for kind in result.types]
        return result.columns, types, result.project(texts).fetchall()
    if package.startswith("pyspark"):
        result = connection.sql(statement)
        places = [f"c{place}" for place in range(len(result.columns))]
        if not places:
            return [], [], []
        casts = (f"cast({place} as string)" for place in places)
        types = [kind for _, kind in result.dtypes]
        return result.columns, types, result.toDF(*places).selectExpr(*casts).collect()
    cursor = connection.cursor()
    cursor.execute(statement)
    if not cursor.description:
        return [], [], []
    names, rows = [column[0] for column in cursor.description], cursor.fetchall()
    values = [[row[place] for row in rows if row[place] is not None] for place in range(len(names))]
    return names, [type(column[0]).__name__ if column else "any" for column in values], rows


def described(error: Exception, row: int) -> "tuple[str, int]":
    """The message, and the row at fault in a statement that starts at `row`."""
    # Py4J's own message says only that Java was called.
    cause = getattr(error, "java_exception", None) or error
    _, has_line, place = str(error).partition("\nLINE ")
    number = place.partition(":")[0] if has_line else ""
    return str(cause).strip().partition("\n")[0], row + int(number) - 1 if number.isdigit() else row


def connection_in(namespace: "dict[str, Any]", name: str) -> Any:
    if name not in namespace:
        raise NameError(f"no Python step before this one has made the connection `{name}`")
    return namespace[name]


def run_prelude(namespace: "dict[str, Any]", options: str, statements: str, name: str) -> None:
    for row, statement in json.loads(statements):
        try:
            execute(connection_in(namespace, json.loads(options)["connection"]), statement)
        except Exception as error:
            # The traceback then ends at the prelude's own line.
            source = "\n" * described(error, row)[1] + "raise error from None"
            exec(compile(source, name, "exec"), {"error": error.with_traceback(None)})


class Helper:
    def __init__(self, script: Any, _watcher: object, options: str) -> None:
        self.namespace, self.settings = script.namespace, json.loads(options)
        self.own: Any = None

    def connect(self) -> Any:
        name, database = self.settings["connection"], self.settings["database"] or ":memory:"
        if name:
            return connection_in(self.namespace, name)
        if self.own is None and self.settings["engine"] == "duckdb":
            self.own = import_module("duckdb").connect(database)
            self.own.execute("SET enable_progress_bar = false")
        elif self.own is None:
            self.own = import_module("sqlite3").connect(database, isolation_level=None)
            # Python sees an interrupt only when some of its own code runs.
            self.own.set_progress_handler(lambda: None, 100_000)
        return self.own

    def run(self, source: str, _lines_before: int, _watches: str) -> "list[str]":
        request = json.loads(source)
        try:
            shown = request["shown"]
            for row, statement in request["statements"]:
                try:
                    names, types, rows = execute(self.connect(), statement)
                except Exception as error:
                    message, fault = described(error, row)
                    print(message, file=sys.stderr)
                    return ["failed", message, str(fault)]
                if shown and names:
                    (show if shown == "whole" else show_briefly)(names, types, rows)
            return ["finished"]
        finally:
            # DuckDB locks its file, which the page's Python may want next.
            if self.own and self.settings["database"] and request["releases"]:
                self.own.close()
                self.own = None
