"""Holds lessoncheck to the measured truth about the published pages: `published.py FOLDER`."""

import difflib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from junitparser import JUnitXml

Place = tuple[str, int]
ALWAYS = ["--no-cache", "--format=json"]

# Each block's verdict from the script engine, then from the native one.
BLOCKS = {
    ("m1-l5", 39): ("fail", "fail"),
    ("m1-l5", 71): ("pass", "pass"),
    ("m1-l5", 94): ("pass", "pass"),
    ("m1-l6", 140): ("pass", "pass"),
    ("m1-l6", 174): ("pass", "pass"),
    ("m2-l5", 46): ("fail", "partial"),
    ("m2-l5", 71): ("pass", "pass"),
    ("m2-l6", 22): ("fail", "partial"),
    ("m2-l6", 41): ("fail", "partial"),
    ("m2-l6", 55): ("pass", "partial"),
    ("m2-l6", 63): ("fail", "partial"),
    ("m4-l5", 57): ("pass", "pass"),
    ("m4-l5", 75): ("pass", "pass"),
}
SCRIPT, NATIVE = ({place: both[engine] for place, both in BLOCKS.items()} for engine in (0, 1))
FALSE_CLAIMS = [
    ("m1-l6", 206),
    ("m1-l6", 208),
    ("m1-l6", 222),
    ("m2-l5", 136),
    ("m2-l6", 65),
    ("m2-l6", 91),
    ("m4-l5", 109),
]


def lessoncheck(*arguments: object, exits: int = 0) -> str:
    command = ["lessoncheck", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == exits, f"{command}: {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def verify(*arguments: object, exits: int = 1) -> dict[str, list[tuple[Place, str]]]:
    """Each kind of check, with its places and statuses. Every fact must hold."""
    report: Any = json.loads(lessoncheck("verify", *arguments, *ALWAYS, exits=exits))
    found: dict[str, list[tuple[Place, str]]] = {}
    for lesson in report["lessons"]:
        for check in lesson["checks"]:
            place = (lesson["id"], check.get("line"))
            found.setdefault(check["kind"], []).append((place, check["status"]))
    assert {status for _, status in found["fact"]} == {"pass"}, found["fact"]
    return found


def copy(pages: Path, folder: Path, is_renamed: bool = False) -> Path:
    folder.mkdir()
    for number, page in enumerate(sorted(pages.iterdir(), reverse=True)):
        shutil.copyfile(page, folder / (f"saved {number}.txt" if is_renamed else page.name))
    return folder


def check_verdicts(pages: Path, scratch: Path) -> None:
    for folder in (pages, copy(pages, scratch / "renamed", is_renamed=True)):
        assert dict(verify(folder, "--engine=native")["block"]) == NATIVE
    found = verify(pages, f"--report=junit={scratch}/report.xml")
    assert dict(found["block"]) == SCRIPT, found["block"]
    assert [place for place, status in found["claim"] if status != "pass"] == FALSE_CLAIMS
    assert JUnitXml.fromfile(f"{scratch}/report.xml").failures == 5 + len(FALSE_CLAIMS)
    for flags in (["--no-fork"], ["--sandbox"]):
        assert verify(pages, *flags) == found, flags
    older = verify(pages, "--no-claims", "--with=pyarrow==26.0.1")
    assert dict(older["block"]) == SCRIPT | {("m2-l5", 46): "pass"}


def check_update_and_import(pages: Path, scratch: Path) -> None:
    lessoncheck("import", pages, "--out", scratch / "markdown")
    imported = verify(scratch / "markdown")
    assert [status for _, status in imported["block"]] == list(SCRIPT.values())
    assert [status for _, status in imported["claim"]].count("fail") == len(FALSE_CLAIMS)

    listing: Any = json.loads(lessoncheck("list", pages, "--format=json"))
    updated = copy(pages, scratch / "updated")
    lessoncheck("update", updated)
    verify(updated, "--no-claims", exits=0)
    assert "nothing to change" in lessoncheck("update", updated)
    for lesson in listing["lessons"]:
        blocks = [step["block"] for step in lesson["steps"] if step["block"]]
        false = [block for block in blocks if SCRIPT[lesson["id"], block["line"]] == "fail"]
        page = Path(lesson["page"])
        old, new = page.read_bytes(), (updated / page.name).read_bytes()
        assert new.count(b"<uuid>") == old.count(b"<uuid>")
        changes = difflib.SequenceMatcher(None, old.split(b"\n"), new.split(b"\n"), False)
        for kind, start, end, _, _ in changes.get_opcodes():
            is_inside = any(one["line"] - 1 <= start and end <= one["last_line"] for one in false)
            assert kind == "equal" or is_inside, f"{page}:{start + 1} changed"

        for _, line in (place for place in FALSE_CLAIMS if place[0] == lesson["id"]):
            new = new.replace(old.split(b"\n")[line - 1], b"This is a sentence that is true.")
        (updated / page.name).write_bytes(new)
    retire_gone_claims(updated)
    verify(updated, "--strict", exits=0)


def check_snapshots(pages: Path, scratch: Path) -> None:
    held = copy(pages, scratch / "held")
    lessoncheck("acknowledge", held, "--reason=published so")
    for flags in ([], ["--sandbox"], ["--engine=native"]):
        verify(held, *flags, exits=0)
    page = held / "m1-l6.txt"
    drop = b"table.append(pa_table); table.update_schema().delete_column('order_ts').commit()"
    page.write_bytes(page.read_bytes().replace(b"\ntable.append(pa_table)", b"\n" + drop, 1))
    report = lessoncheck("verify", held, "m1-l6", exits=1)
    assert "the snapshot has `order_ts: required timestamp`" in report, report


def retire_gone_claims(pages: Path) -> None:
    report: Any = json.loads(lessoncheck("verify", pages, "--strict", "--format=json", exits=1))
    entries = [
        f"[[retired]]\nlesson='{lesson['id']}'\ntext={json.dumps(check['name'])}\nreason='cut'"
        for lesson in report["lessons"]
        for check in lesson["checks"]
        if check["kind"] == "claim" and check["status"] == "fail"
    ]
    assert len(entries) >= len(FALSE_CLAIMS)
    (pages / "course.toml").write_text("\n".join(entries))


def main() -> None:
    # With `CI` set, nothing would be forked.
    os.environ.pop("CI", None)
    with tempfile.TemporaryDirectory() as scratch:
        check_verdicts(Path(sys.argv[1]), Path(scratch))
        check_update_and_import(Path(sys.argv[1]), Path(scratch))
        check_snapshots(Path(sys.argv[1]), Path(scratch))
    print("every verdict is the measured one")


main()
