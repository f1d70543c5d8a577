"""Gathers a cell's outputs from a kernel's messages, as Jupyter would store them."""

import json
import sys
from typing import Any

# Held output is written out at this size, so that lessoncheck sees that the cell has passed its
# limit of output and interrupts it.
MOST_HELD = 17 << 20
# Longer markup is a chart's script, and is neither compared nor recorded.
LONGEST_MARKUP = 1 << 20


def readable(data: "dict[str, Any]") -> "dict[str, Any]":
    """Drops very long markup, and keeps only the MIME type of images and other binary data."""
    kept = {}
    for kind, content in data.items():
        if kind in ("text/plain", "application/json"):
            kept[kind] = content
        elif not kind.startswith("text/"):
            kept[kind] = ""
        elif len(content) <= LONGEST_MARKUP:
            kept[kind] = content
    return kept


class Outputs:
    def __init__(self, request: str, watcher: Any) -> None:
        self.request, self.watcher = request, watcher
        # Each item is a stream's name and text, or "note" and the note's fields.
        self.items: list[list[Any]] = []
        self.held = 0
        self.is_clear_due = False
        # The ids of the `Output` widgets that are capturing the cell's output at present.
        self.capturing: set[str] = set()
        self.outcome: dict[str, Any] = {"updates": {}}
        # The displays that have a name, by that name.
        self.named: dict[str, list[list[Any]]] = {}

    def take(self, kind: str, content: "dict[str, Any]") -> None:
        if kind == "lessoncheck_note":
            self.items.append(["note", *content["fields"]])
        elif kind == "lessoncheck_outcome":
            self.outcome.update(content)
        elif kind == "comm_msg":
            self.follow_widget(content)
        elif kind == "update_display_data":
            self.update(content)
        elif self.capturing:
            return
        elif kind == "clear_output" and content.get("wait"):
            self.is_clear_due = True
        elif kind == "clear_output":
            self.clear()
        elif kind == "stream":
            self.add([content["name"], content["text"]], len(content["text"]))
        elif kind in ("display_data", "execute_result"):
            self.show(kind, self.update(content), readable(content["data"]))
        elif kind == "error":
            self.show(kind, "", content)

    def follow_widget(self, content: "dict[str, Any]") -> None:
        state = content.get("data", {}).get("state")
        if isinstance(state, dict) and state.get("msg_id") == self.request:
            self.capturing.add(content["comm_id"])
        elif isinstance(state, dict) and "msg_id" in state:
            self.capturing.discard(content["comm_id"])

    def update(self, content: "dict[str, Any]") -> str:
        """Updates the earlier displays that have the same display id. Returns that id, or ""."""
        name = str((content.get("transient") or {}).get("display_id") or "")
        if name:
            data = self.outcome["updates"][name] = readable(content["data"])
            for item in self.named.get(name, []):
                item[-1] = json.dumps(data)
        return name

    def show(self, kind: str, name: str, data: "dict[str, Any]") -> None:
        item = ["note", "show", "0", kind, name, json.dumps(data)]
        self.add(item, len(item[-1]))
        if name:
            self.named.setdefault(name, []).append(item)

    def add(self, item: "list[Any]", size: int) -> None:
        if self.is_clear_due:
            self.clear()
        self.items.append(item)
        self.held += size
        if self.held > MOST_HELD:
            self.write()

    def clear(self) -> None:
        # A comment's value is what its statement printed, even if that is cleared afterwards.
        watched = [at for at, item in enumerate(self.items) if item[:2] == ["note", "end"]]
        kept = self.items[: watched[-1] + 1] if watched else []
        self.items = [*(item for item in kept if item[0] != "stderr"), ["note", "clear", "0"]]
        self.held, self.is_clear_due, self.named = 0, False, {}

    def end(self, reply: "dict[str, Any]") -> "dict[str, Any]":
        """Writes what is left of the outputs. Returns the outcome."""
        errors = [item for item in self.items if item[:4] == ["note", "show", "0", "error"]]
        if errors:
            self.items = [item for item in self.items if item is not errors[-1]]
            self.outcome["error"] = json.loads(errors[-1][-1])
        elif reply.get("status", "ok") != "ok":
            self.outcome["error"] = reply
        self.write()
        return self.outcome

    def write(self) -> None:
        for name, *rest in self.items:
            if name == "note":
                self.watcher.note(*rest)
            else:
                stream = sys.stderr if name == "stderr" else sys.stdout
                stream.buffer.write(rest[0].encode(errors="replace"))
                stream.flush()
        self.items, self.held = [], 0
