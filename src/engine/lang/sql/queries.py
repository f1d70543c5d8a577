"""Runs SQL on DuckDB, on SQLite or on a connection of the page's, and prints results as tables."""

import hashlib
import json
import re
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

MOST_UNASKED_ROWS = 1000
BEFORE_A_STATEMENT = re.compile(r"(?:\s|--[^\n]*|/\*.*?\*/)*", re.DOTALL)


def spelled(value: object) -> str:
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "true", False: "false"}[value]
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    text = re.sub(r"\A +| +\Z", lambda spaces: "␣" * len(spaces[0]), text)
    return text.replace("\n", "\\n").replace("│", "|")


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
    """Prints a result that no block shows. A long one becomes a digest, to limit the output."""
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
        # DuckDB 2 returns a `Count` or `Success` column where its own client shows nothing.
        if result is None or (
            result.columns in (["Count"], ["Success"])
            and connection.extract_statements(statement)[-1].type.name != "SELECT"
        ):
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
    return names, [type_of(column, package) for column in values], rows


def type_of(values: "list[object]", package: str) -> str:
    # Only SQLite's columns get the type `real`. That tells the comparison that the `sqlite3` client
    # may have rounded the values.
    if package == "sqlite3" and any(isinstance(value, float) for value in values):
        return "real"
    return type(values[0]).__name__ if values else "any"


def ends_in(connection: Any, code: str) -> "list[int] | None":
    """Where each statement ends, if the engine can tell."""
    package = type(connection).__module__
    if "duckdb" in package:
        data, ends, done = code.encode(), [0], 0
        # DuckDB's token positions count bytes, not characters.
        for place, _ in import_module("duckdb").tokenize(code):
            if data[place : place + 1] == b";":
                ends.append(ends[-1] + len(data[done : place + 1].decode()))
                done = place + 1
        return ends[1:]
    if package == "sqlite3":
        ends = [0]
        for semicolon in re.finditer(";", code):
            if import_module("sqlite3").complete_statement(code[ends[-1] : semicolon.end()]):
                ends.append(semicolon.end())
        return ends[1:]
    return None


def statements_for(connection: Any, script: "dict[str, Any]") -> "list[tuple[int, str]]":
    """Splits the script into pairs of a starting row and a statement."""
    code, found, row = script["code"], [], 0
    ends = ends_in(connection, code)
    if ends is None:
        return list(script["statements"])
    for start, end in zip([0, *ends], [*ends, len(code)]):
        statement = BEFORE_A_STATEMENT.sub("", code[start:end], count=1)
        if statement.strip(";"):
            found.append((row + code.count("\n", start, end - len(statement)), statement))
        row += code.count("\n", start, end)
    return found


def described(error: Exception, row: int) -> "tuple[list[str], int]":
    """The lines of the message, and the row at fault in a statement that starts at `row`."""
    # Py4J's own message says only that Java was called.
    cause = getattr(error, "java_exception", None) or error
    message, _, place = str(cause).partition("\nLINE ")
    number = place.partition(":")[0]
    lines = [line for line in message.splitlines() if line.strip()] or [type(error).__name__]
    return lines, row + int(number) - 1 if number.isdigit() else row


def complain(error: Exception, row: int) -> "list[str]":
    """Prints the error to stderr, and returns the reply for a failed step.

    An empty line on stdout marks the error's position among the results.
    """
    lines, fault = described(error, row)
    print(*lines, "", sep="\n", file=sys.stderr)
    print()
    return ["failed", lines[0], str(fault)]


def connection_in(namespace: "dict[str, Any]", name: str) -> Any:
    if name not in namespace:
        raise NameError(f"no Python step before this one has made the connection `{name}`")
    return namespace[name]


def run_prelude(namespace: "dict[str, Any]", options: str, script: str, name: str) -> None:
    connection = connection_in(namespace, json.loads(options)["connection"])
    for row, statement in statements_for(connection, json.loads(script)):
        try:
            execute(connection, statement)
        except Exception as error:
            # The traceback then ends at the prelude's own line.
            source = "\n" * described(error, row)[1] + "raise error from None"
            exec(compile(source, name, "exec"), {"error": error.with_traceback(None)})


@contextmanager
def open_to_interrupts(connection: Any) -> "Iterator[None]":
    """Passes Ctrl-C on to the engine while a query runs.

    Python runs signal handlers only between its own instructions, so a thread has to do this.
    """
    reader, writer = socket.socketpair()
    writer.setblocking(False)

    def pass_on() -> None:
        with reader:
            for number in iter(lambda: reader.recv(1), b""):
                if number[0] == signal.SIGINT and hasattr(connection, "interrupt"):
                    connection.interrupt()

    thread = threading.Thread(target=pass_on, daemon=True)
    thread.start()
    before = signal.set_wakeup_fd(writer.fileno())
    try:
        yield
    finally:
        signal.set_wakeup_fd(before)
        with writer:
            writer.shutdown(socket.SHUT_WR)
        # DuckDB would abort if this thread held the last reference to the connection at exit.
        thread.join()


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
        return self.own

    def run(self, source: str, _lines_before: int, _watches: str) -> "list[str]":
        request = json.loads(source)
        try:
            connection = self.connect()
        except Exception as error:
            return complain(error, 0)
        try:
            failures, shown = [], request["shown"]
            # Like a database's own client, go on with the next statement after an error.
            for row, statement in statements_for(connection, request["script"]):
                try:
                    with open_to_interrupts(connection):
                        names, types, rows = execute(connection, statement)
                except Exception as error:
                    failures.append(complain(error, row))
                    continue
                if shown and names:
                    (show if shown == "whole" else show_briefly)(names, types, rows)
            return failures[0] if failures else ["finished"]
        finally:
            # DuckDB locks its file, which the page's Python may want next.
            if self.own and self.settings["database"] and request["releases"]:
                self.own.close()
                self.own = None
