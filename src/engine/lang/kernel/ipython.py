"""Starts ipykernel as `python -m ipykernel_launcher` would, with hooks that report on each cell.

The hooks change nothing that a cell shows. A call of `main` is added at the end.
"""

import ast
import gc
import os
import sys
import threading
import traceback
import uuid
from importlib import import_module
from typing import Any

SECONDS_TO_DRAIN = 5
SECONDS_TO_JOIN = 1


class Reporter:
    def __init__(self, app: Any, driver: "dict[str, Any]", secrets: str) -> None:
        self.kernel, self.shell, self.flush = app.kernel, app.shell, driver["flush"]
        self.streams = {1: sys.stdout, 2: sys.stderr}
        self.pipes = {number: os.fstat(number) for number in self.streams}
        self.watcher = driver["Watcher"]("", 0, secrets)
        self.watcher.note = lambda *fields: self.send("lessoncheck_note", fields=fields)
        self.request: dict[str, Any] = {}
        self.watches: list[str] = []
        self.file = ""
        self.cache_source, self.shell.compile.cache = self.shell.compile.cache, self.note_file
        self.shell.ast_transformers.append(self)
        self.shell.events.register("pre_run_cell", self.before)
        self.shell.events.register("post_run_cell", self.after)

    def send(self, kind: str, **content: object) -> None:
        self.flush()
        self.kernel.session.send(self.kernel.iopub_socket, kind, content, parent=self.request)

    def before(self, _cell: Any) -> None:
        request = self.shell.get_parent()
        # A magic may run a cell inside a cell.
        if request["header"] == self.request.get("header"):
            return
        self.request, asked = request, request["metadata"]["lessoncheck"]
        places = (watch.split(":", 1) for watch in asked["watches"].split())
        self.watches = [f"{int(line) - asked['first_row']}:{rest}" for line, rest in places]
        self.file = ""

    def note_file(self, *arguments: Any, **named: Any) -> str:
        """Reports the file name that IPython gives the cell, which differs between versions."""
        file = str(self.cache_source(*arguments, **named))
        if not self.file:
            self.file = file
            self.send("lessoncheck_outcome", file=file)
        return file

    def visit(self, tree: ast.AST) -> ast.AST:
        watches, self.watches = self.watches, []
        if watches:
            self.watcher.instrument(tree, watches)
        return tree

    def after(self, result: Any) -> None:
        for number in self.streams:
            self.drain(number)
        error = result and (result.error_before_exec or result.error_in_exec)
        if error is None:
            return
        kind, frames = type(error), error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != self.file:
            frames = frames.tb_next
        module = "" if kind.__module__ in ("builtins", "__main__") else kind.__module__ + "."
        raised = {
            "kind": module + kind.__qualname__,
            "ancestry": [ancestor.__name__ for ancestor in kind.__mro__],
            "traceback": "".join(traceback.format_exception(kind, error, frames)),
        }
        self.send("lessoncheck_outcome", raised=raised)

    def drain(self, number: int) -> None:
        """Waits for the thread that forwards what child processes print.

        In Jupyter it is chance whether their last lines reach this cell or none.
        """
        stream: Any = self.streams[number]
        thread = getattr(stream, "watch_fd_thread", None)
        if not (thread and thread.is_alive() and self.is_still_piped(number)):
            return
        token, forward, seen = f"\x1e{uuid.uuid4().hex}", stream.write, threading.Event()
        held = ""

        def write(text: str) -> int:
            nonlocal held
            if threading.current_thread() is not thread or seen.is_set():
                return int(forward(text))
            held += text
            if token in held:
                held = held.replace(token, "")
                seen.set()
            return len(text)

        stream.write = write
        os.write(number, token.encode())
        seen.wait(SECONDS_TO_DRAIN)
        del stream.write
        if held:
            forward(held)

    def is_still_piped(self, number: int) -> bool:
        try:
            return os.path.samestat(os.fstat(number), self.pipes[number])
        except OSError:
            return False


def tell_pandas_of_the_kernel() -> None:
    """Gives pandas the default for columns that it has in a notebook.

    pandas was imported before the fork, so it assumed a terminal and would fit tables to its width.
    """
    config: Any = import_module("pandas._config.config")
    name, options = "display.max_columns", config._registered_options
    options[name] = options[name]._replace(defval=20)
    config.reset_option(name)


def main(connection: str, driver_source: str, secrets: str, has_pandas: bool) -> None:
    gc.disable()
    driver: dict[str, Any] = {"__name__": "driver"}
    exec(driver_source, driver)
    sys.argv[:] = ["ipykernel_launcher.py", "-f", connection]
    # Importing the debugger takes half of a kernel's start-up time, and only editors use it.
    modules: dict[str, Any] = sys.modules
    modules["debugpy"] = None
    app = import_module("ipykernel.kernelapp").IPKernelApp.instance()
    app.initialize([*sys.argv[1:], "--HistoryManager.hist_file=:memory:"])
    del modules["debugpy"]
    if has_pandas:
        tell_pandas_of_the_kernel()
    Reporter(app, driver, secrets)
    # The garbage collector then skips the kernel's own objects, which outnumber a short notebook's.
    gc.freeze()
    gc.enable()
    app.start()
    # The thread that handled the shutdown request may still be flushing the output. If ipykernel
    # closed the output first, as it may while exiting, the two would deadlock.
    control = getattr(app, "control_thread", None)
    if control:
        control.join(SECONDS_TO_JOIN)
