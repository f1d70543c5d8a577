"""A local index with 64 releases of one package, and a lesson that one of them breaks."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

RELEASES = 64


@contextmanager
def index(root: Path, folder: Path, first_bad: int) -> Iterator[str]:
    """Gives its address. The gaps between releases grow, so that halving the time would not do."""
    releases = [
        {
            "name": "till",
            "version": str(number),
            "time": f"{date(2022, 11, 1) + timedelta(number**3 // 400 + number)}T12:00:00Z",
            "code": f"total = {40 if number < first_bad else 41}",
        }
        for number in range(1, RELEASES + 1)
    ]
    (folder / "releases.json").write_text(json.dumps(releases))
    server = [sys.executable, str(root / "tests" / "package_index.py"), "releases.json", "log"]
    with subprocess.Popen(server, cwd=folder, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout is not None
        try:
            yield f"http://127.0.0.1:{int(child.stdout.readline())}/simple"
        finally:
            child.terminate()


def lesson(folder: Path) -> Path:
    """Returns the file that it adds a byte to each time that it runs."""
    folder.mkdir(parents=True, exist_ok=True)
    counter = folder / "runs"
    code = f"import till\nprint(end='.', file=open({str(counter)!r}, 'a'))\nprint(till.total)"
    (folder / "course.toml").write_text("python.requirements = ['till']\n")
    (folder / "total.md").write_text(f"```python\n{code}\n```\n\n```text\n40\n```\n")
    return counter
