"""A REST catalog with an S3 store, over the tables that PyIceberg left in `lake`.

Arguments: the port, and a way to misbehave. Every listing comes one item to a page, and every
request is written to `calls`.
"""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlparse

PORT, MANNER = int(sys.argv[1]), sys.argv[2]
# An address of the test's own, which lessoncheck must never call.
ELSEWHERE = Path("elsewhere").read_text() if Path("elsewhere").exists() else ""


class Handler(BaseHTTPRequestHandler):
    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def page(self, key, items):
        start = int(self.query.get("pageToken", ["0"])[0])
        more = str(start + 1) if start + 1 < len(items) else None
        following = "0" if MANNER == "circles" else more
        self.reply({key: items[start : start + 1], "next-page-token": following})

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode(), True)
        is_right = form["client_secret"] == ["open-sesame"]
        if MANNER == "tenants":
            asked = [form.get("audience"), form.get("resource"), self.headers["Realm"]]
            is_right &= asked == [["lake"], ["urn:n"], "north"] and "client_id" not in form
        self.reply({"access_token": "open-sesame"} if is_right else {}, 200 if is_right else 401)

    def do_GET(self):
        with open("calls", "a") as calls:
            print(self.path, file=calls)
        url = urlparse(self.path)
        path, self.query = unquote(url.path).split("/")[1:], parse_qs(url.query)
        token = self.headers["Authorization"]
        if path[0] == "lake" and MANNER == "wrong-keys":
            self.reply(b"<Error><Code>InvalidAccessKeyId</Code></Error>", 403)
        elif path[0] == "lake" and MANNER == "no-store":
            self.reply(b"<html>Not found</html>", 404)
        elif path[0] == "lake":
            self.serve_object(Path(*path))
        elif token != "Bearer open-sesame":
            self.reply({"error": {"message": f"{token} is not known"}}, 401)
        elif path == ["v1", "config"]:
            self.reply({"defaults": {}, "overrides": {"prefix": "p", "uri": ELSEWHERE}})
        elif MANNER == "500":
            self.reply({"error": {"message": "out of order"}}, 500)
        elif MANNER == "no-catalog":
            self.reply({"error": {"message": "no route", "type": "NotFoundException"}}, 404)
        elif MANNER == "redirect":
            self.reply(b"", 307, Location=ELSEWHERE)
        elif MANNER == "endless":
            self.send_response(200)
            self.end_headers()
            while True:
                self.wfile.write(b" ")
                time.sleep(0.05)
        elif path == ["v1", "p", "namespaces"]:
            self.page("namespaces", [] if "parent" in self.query else [["empty"], ["n"]])
        elif path[-1] == "tables":
            names = sorted(table.name for table in Path("lake", path[3]).glob("*"))
            self.page("identifiers", [{"namespace": [path[3]], "name": name} for name in names])
        elif files := sorted(Path("lake", path[3], path[5]).glob("metadata/*.json")):
            table = {"metadata": json.loads(files[-1].read_text())}
            config = {"s3.endpoint": ELSEWHERE}
            self.reply({**table, "metadata-location": f"s3://{files[-1]}", "config": config})
        else:
            self.reply({"error": {"message": "no such table", "type": "NoSuchTableException"}}, 404)

    def serve_object(self, path):
        if "prefix" not in self.query:
            if not path.is_file():
                return self.reply(b"<Error><Code>NoSuchKey</Code></Error>", 404)
            return self.reply(path.read_bytes())
        files = sorted((path / self.query["prefix"][0]).rglob("*.*"))
        start = int(self.query.get("continuation-token", ["0"])[0])
        token = f"<NextContinuationToken>{start + 1}</NextContinuationToken>"
        listed = f"<Contents><Key>{files[start].relative_to(path)}</Key></Contents>"
        listed += token if start + 1 < len(files) else ""
        space = "http://s3.amazonaws.com/doc/2006-03-01/"
        self.reply(f'<ListBucketResult xmlns="{space}">{listed}</ListBucketResult>'.encode())


ThreadingHTTPServer(("127.0.0.1", PORT), Handler).serve_forever()
