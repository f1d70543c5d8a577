"""What the benchmark runs on. The slow inputs are made once, and kept."""

import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

CONNECT = """import os
from pyiceberg.catalog import load_catalog
catalog = load_catalog(
    "kiosko", type="sql", uri="sqlite:///kiosko_catalog.db",
    warehouse=f"file://{os.getcwd()}/kiosko_warehouse",
)
"""


def empty(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def python_environment(root: Path, python: Path) -> None:
    settings = tomllib.loads((root / "lessons" / "course.toml").read_text())
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
    # A course's own Python has more than the lessons import, and the cache looks at all of it.
    requirements = [*settings["python"]["requirements"], "duckdb", "ipykernel"]
    requirements += ["phmutest==1.0.1", "nbval==0.11.0"]
    subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)


def python_steps(binary: Path, pages: list[Path], lesson: str) -> list[tuple[dict[str, str], str]]:
    """Each Python step of a lesson as `list` describes it, with its code."""
    command: list[str | Path] = [binary, "list", *pages, lesson, "--format=json"]
    listed = json.loads(subprocess.check_output(command))["lessons"]
    (found,) = (one for one in listed if one["id"] == lesson)
    lines = Path(__file__).parents[1].joinpath(found["page"]).read_text().splitlines(keepends=True)
    steps = (step for step in found["steps"] if step["language"] == "python")
    return [(step, "".join(lines[step["line"] - 1 : step["last_line"]])) for step in steps]


def course_scripts(binary: Path, pages: Path, folder: Path) -> list[str]:
    """Saves the Python of the main lessons' pages as files, and as one page for phmutest."""
    scripts: dict[str, str] = {}
    for lesson in ["m1-l5", "m1-l6", "m2-l5", "m4-l3", "m4-l4", "m4-l5"]:
        # The two prerequisites of m4-l5 have only a bundled page.
        source = [] if lesson in ("m4-l3", "m4-l4") else [pages]
        for step, code in python_steps(binary, source, lesson):
            # They share a process, which keeps the baseline at six.
            name = step["file"] if step["file"] and lesson != "m4-l4" else list(scripts)[-1]
            scripts[name] = scripts.get(name, "") + code
    empty(folder)
    for name, code in scripts.items():
        (folder / name).write_text(code)
    del scripts["raw_orders.py"]
    (folder / "course.md").write_text(
        "".join(f"```python\n{code}```\n" for code in scripts.values())
    )
    return list(scripts)


def remove_warehouse(folder: Path) -> None:
    shutil.rmtree(folder / "kiosko_warehouse", ignore_errors=True)
    (folder / "kiosko_catalog.db").unlink(missing_ok=True)


def copy_pages(root: Path, folder: Path, lessons: list[str]) -> Path:
    empty(folder)
    for lesson in lessons:
        shutil.copy(next((root / "lessons").glob(f"{lesson.replace('-', '_')}_*.md")), folder)
    return folder


def orders(binary: Path, python: Path, work: Path, rows: int) -> Path:
    """A student's folder whose one load, by PyIceberg, repeats the week up to this many rows."""
    folder = empty(work / f"orders-{rows}")
    for arguments in (["m1-l7"], ["m1-l6", "--force"]):
        subprocess.run([binary, "setup", *arguments], cwd=folder, check=True, capture_output=True)
    load = f"""import pyarrow as pa, pyarrow.parquet as pq
week = pq.read_table("fact_orders.parquet")
weeks = pa.concat_tables([week] * {rows // 40}).combine_chunks()
catalog.load_table("kiosko.fact_orders").append(weeks)"""
    subprocess.run([python, "-c", CONNECT + load], cwd=folder, check=True)
    return folder


def copies(folder: Path, work: Path, count: int) -> list[Path]:
    folders = [work / "class" / str(number) for number in range(count)]
    for copy in folders:
        if not copy.exists():
            shutil.copytree(folder, copy, ignore=shutil.ignore_patterns("lessoncheck-backup-*"))
    return folders


def chain_of_sleeps(work: Path, lessons: int) -> Path:
    """Each page takes 0.1 s, and adds to a file that the page before it left."""
    folder = empty(work / "chain")
    code = """import os, time
time.sleep(0.1)
with open("count", "a") as file:
    file.write("x")
print(os.path.getsize("count"))"""
    for number in range(1, lessons + 1):
        (folder / f"l{number}.md").write_text(step(code, number))
    return folder


def history(python: Path, work: Path, snapshots: int) -> Path:
    folder = work / f"history-{snapshots}"
    write = f"""import pyarrow as pa
catalog.create_namespace("a")
table = catalog.create_table("a.b", pa.schema([("n", "int64")]))
for n in range({snapshots}):
    table.append(pa.table({{"n": [n]}}))
open("done", "w").close()"""
    if not (folder / "done").exists():
        subprocess.run([python, "-c", CONNECT + write], cwd=empty(folder), check=True)
    return folder


def large_table(python: Path, work: Path) -> Path:
    """A course whose data is a table of 10 million rows in 100 partitions."""
    folder = work / "large-table"
    write = """import pyarrow as pa, pyarrow.compute as pc
ids = pa.array(range(10**7))
store, units = pc.divide(ids, 10**5), pc.bit_wise_and(ids, 7)
price = pc.multiply(pc.bit_wise_and(ids, 1023), 0.25)
rows = pa.table({"id": ids, "store": store, "units": units, "price": price})
catalog.create_namespace("a")
table = catalog.create_table("a.b", rows.schema)
table.update_spec().add_identity("store").commit()
table.append(rows)
facts = f"rows = {len(rows)}\\nsum.units = {pc.sum(units)}\\nsum.price = {pc.sum(price)}"
open("p.md", "w").write(f"<!-- lessoncheck: facts\\n['a.b']\\n{facts}\\nnulls.price = 0\\n-->")"""
    if not (folder / "p.md").exists():
        subprocess.run([python, "-c", CONNECT + write], cwd=empty(folder), check=True)
    (folder / "course.toml").write_text("data = ['kiosko_catalog.db', 'kiosko_warehouse']")
    return folder


def whole_course(root: Path, folder: Path) -> Path:
    empty(folder)
    for page in [*(root / "lessons").glob("*.md"), *(root / "lessons").glob("*.ipynb")]:
        shutil.copy(page, folder)
    return folder


def lesson_that_brings(table: Path, work: Path) -> Path:
    """A course whose one step moves that table in, so that the time is all in reading it."""
    folder = empty(work / "brought")
    shutil.copytree(table, folder / "staged", ignore=shutil.ignore_patterns("*.md", "*.toml"))
    (folder / "course.toml").write_text("data = ['staged']")
    (folder / "p.md").write_text("```sh\nmv staged/* .\n```\n")
    return folder


def notebooks(work: Path, count: int) -> Path:
    """Each makes a table of its own in a temp folder, and reads it."""
    folder = empty(work / "notebooks")

    def cell(source: str, printed: object = None) -> dict[str, object]:
        stream = {"output_type": "stream", "name": "stdout", "text": f"{printed}\n"}
        outputs = [] if printed is None else [stream]
        code = {"cell_type": "code", "execution_count": 1, "metadata": {}}
        return {**code, "outputs": outputs, "source": source}

    connect = """import tempfile, pyarrow as pa
from pyiceberg.catalog import load_catalog
lake = tempfile.mkdtemp()
catalog = load_catalog("a", uri=f"sqlite:///{lake}/a.db", warehouse=f"file://{lake}")
catalog.create_namespace("a")
table = catalog.create_table("a.b", pa.schema([("n", "int64")]))"""
    for number in range(1, count + 1):
        load = f"table.append(pa.table({{'n': range({number})}}))"
        cells = [cell(connect), cell(load), cell("print(len(table.scan().to_arrow()))", number)]
        notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        (folder / f"n{number}.ipynb").write_text(json.dumps(notebook, indent=1))
    return folder


def step(code: str, output: object, language: str = "python") -> str:
    return f"```{language}\n{code}\n```\n\nOutput:\n\n```\n{output}\n```\n\n"


def chains(work: Path, lessons: int) -> Path:
    folder = empty(work / f"chains-{lessons}")
    code = "with open('log', 'a') as log:\n    log.write('x')\n    print(log.tell())"
    for number in range(lessons):
        after = f"l{number - 1}" if number % 8 else "[]"
        (folder / f"l{number}.md").write_text(
            f"---\nafter: {after}\n---\n{step(code, number % 8 + 1)}"
        )
    return folder


def one_page(folder: Path, name: str, text: str, times: int) -> Path:
    with (empty(folder) / name).open("w") as page:
        for _ in range(times):
            page.write(text)
    return folder


PROSE = "This is a paragraph of the prose that stands between the steps of a page. " * 5 + "\n\n"


def long_markdown(work: Path, size: int) -> Path:
    text = PROSE + step("print(1)", 1)
    return one_page(work / f"markdown-{size}", "page.md", text, size // len(text))


def long_rst(work: Path, size: int) -> Path:
    text = f"{PROSE}.. code-block:: python\n\n   print(1)\n\nOutput::\n\n   1\n\n"
    return one_page(work / f"rst-{size}", "page.rst", text, size // len(text))


def long_plain(work: Path, size: int) -> Path:
    text = f"{PROSE}print(1)\n\nWhat to expect:\n\n1\n\n"
    return one_page(work / f"plain-{size}", "page.txt", text, size // len(text))


def long_block(work: Path, lines: int) -> Path:
    block = "\n".join(f"row {number} <int>" for number in range(1, lines + 1))
    code = f"seq -f 'row %.0f 7' {lines}"
    return one_page(work / f"block-{lines}", "page.md", step(code, block, "sh"), 1)


def loud_step(work: Path, lines: int) -> Path:
    return one_page(
        work / f"loud-{lines}", "page.md", step(f"seq {lines}", "1\n...\n<int>x\n...", "sh"), 1
    )
