"""A package index on loopback, of wheels that it makes from a list of releases.

`package_index.py RELEASES.json LOG` prints its port. It reads the list at each request, so a test
can publish while it runs, and appends each path that is asked for to LOG. A release has `name`,
`version`, `time` and `code`, and may have `requires`, `python` and `broken`. Under `/simple/`
it answers in JSON, under `/html/` in HTML, and under `/undated/` with no upload times.
"""

import hashlib
import html
import io
import json
import sys
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def file_name(release):
    return f"{release['name']}-{release['version']}-py3-none-any.whl"


def wheel(release):
    name, version = release["name"], release["version"]
    metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"]
    metadata += [f"Requires-Dist: {other}" for other in release.get("requires", [])]
    metadata += [f"Requires-Python: {release['python']}"] if "python" in release else []
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}/__init__.py": release["code"],
        f"{info}/METADATA": "\n".join(metadata) + "\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    if release.get("broken"):
        del files[f"{info}/WHEEL"]
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as out:
        for path, text in files.items():
            out.writestr(zipfile.ZipInfo(path), text)
    return archive.getvalue()


def listed(release, is_dated):
    data = wheel(release)
    return {
        "filename": file_name(release),
        "url": f"/files/{file_name(release)}",
        "hashes": {"sha256": hashlib.sha256(data).hexdigest()},
        "requires-python": release.get("python"),
    } | ({"upload-time": release["time"]} if is_dated else {})


def link(file):
    python = html.escape(file["requires-python"] or "")
    attributes = f'data-upload-time="{file["upload-time"]}" data-requires-python="{python}"'
    return f'<a href="{file["url"]}" {attributes}>{file["filename"]}</a>'


class Index(BaseHTTPRequestHandler):
    def do_GET(self):
        with open(sys.argv[2], "a") as log:
            print(self.command, self.path, file=log)
        releases = json.loads(Path(sys.argv[1]).read_text())
        form, name = (self.path.split("/") + [""])[1:3]
        found = [it for it in releases if name in (it["name"], file_name(it))]
        if not found:
            return self.send_error(404)
        kind, files = "application/octet-stream", [listed(it, form != "undated") for it in found]
        if form == "files":
            body = wheel(found[0])
        elif form == "html":
            kind, body = "text/html", "\n".join(map(link, files)).encode()
        else:
            kind = "application/vnd.pypi.simple.v1+json"
            body = json.dumps(
                {"meta": {"api-version": "1.0"}, "name": name, "files": files}
            ).encode()
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        # As PyPI does, so that an installer that trusts its cache misses a new release.
        self.send_header("Cache-Control", "max-age=600")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Index)
print(server.server_port, flush=True)
server.serve_forever()
