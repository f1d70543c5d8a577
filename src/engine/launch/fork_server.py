"""Imports the heavy packages once, then forks a process for each script.

A forked script must not see what it did not import. So the loaded modules are taken out of
`sys.modules`, and each comes back, with those that it imported, when the script imports it.

Arguments: the source of driver.py, then the modules to load. Standard input is a socket that
brings four pipes for each script: stdin, stdout, stderr, and one for its id and exit code.
"""

import builtins
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, Callable, NoReturn

bootstrap: "Any" = sys.modules["_frozen_importlib"]
find_and_load = bootstrap._find_and_load
MISSING = object()


class Shelf:
    """The modules that are loaded and not yet imported."""

    def __init__(self) -> None:
        self.at_start = set(sys.modules)
        self.modules: dict[str, ModuleType] = {}
        # For each module, those that it imported while it loaded.
        self.imports: dict[str, list[str]] = {}
        # Submodules that were an attribute of their package.
        self.attached: set[str] = set()

    def load(self, names: "list[str]") -> None:
        loading = [""]
        plain_import = builtins.__import__

        def note_load(name: str, import_: "Any") -> "Any":
            self.imports.setdefault(loading[-1], []).append(name)
            loading.append(name)
            try:
                return find_and_load(name, import_)
            finally:
                loading.pop()

        def note_import(name: str, *arguments: "Any", **named: "Any") -> "Any":
            module = plain_import(name, *arguments, **named)
            members = arguments[2] if len(arguments) > 2 else named.get("fromlist")
            base = getattr(module, "__name__", name) if members else name
            wanted = [base, *(f"{base}.{member}" for member in members or ())]
            self.imports.setdefault(loading[-1], []).extend(wanted)
            return module

        bootstrap._find_and_load, builtins.__import__ = note_load, note_import
        try:
            for name in names:
                plain_import(name)
        finally:
            bootstrap._find_and_load, builtins.__import__ = find_and_load, plain_import

    def hide(self) -> None:
        loaded = dict(sys.modules)
        imported = {name for names in self.imports.values() for name in names}
        for name in loaded.keys() - self.at_start:
            self.modules[name] = sys.modules.pop(name)
            package, _, member = name.rpartition(".")
            members = getattr(loaded.get(package), "__dict__", {})
            if name not in self.imports and name not in imported:
                # Its package put it in `sys.modules` by hand.
                self.imports.setdefault(package, []).append(name)
            elif members.get(member, MISSING) is loaded[name]:
                del members[member]
                self.attached.add(name)
        bootstrap._find_and_load = self.find

    def find(self, name: str, import_: "Any") -> "Any":
        waiting, shown = [name], []
        while waiting:
            wanted = waiting.pop()
            module = self.modules.pop(wanted, None)
            if module is not None:
                sys.modules.setdefault(wanted, module)
                shown.append(wanted)
                waiting += [wanted.rpartition(".")[0], *self.imports.get(wanted, ())]
        for wanted in self.attached.intersection(shown):
            package, _, member = wanted.rpartition(".")
            if package in sys.modules:
                sys.modules[package].__dict__.setdefault(member, sys.modules[wanted])
        return find_and_load(name, import_)


class Server:
    def __init__(self, serve: "Callable[[], int]", preloaded: "dict[str, Any]") -> None:
        self.serve = serve
        self.preloaded = preloaded
        self.socket, self.signal = preloaded["socket"], preloaded["signal"]
        self.channel = self.socket.socket(fileno=os.dup(0))
        self.wakeups, self.waker = os.pipe()
        self.status_pipes: dict[int, int] = {}

    def run(self) -> None:
        os.set_blocking(self.waker, False)
        self.signal.set_wakeup_fd(self.waker)
        self.signal.signal(self.signal.SIGCHLD, lambda *_: None)
        while True:
            ready, _, _ = self.preloaded["select"].select([self.channel, self.wakeups], [], [])
            if self.wakeups in ready:
                os.read(self.wakeups, 512)
                self.report_exits()
            if self.channel in ready:
                _, control, _, _ = self.channel.recvmsg(1, self.socket.CMSG_SPACE(16))
                if not control:
                    os._exit(0)
                *standard, status = memoryview(control[0][2]).cast("i")
                child = os.fork()
                if child == 0:
                    self.become_script(standard, status)
                self.status_pipes[child] = status
                for pipe in standard:
                    os.close(pipe)

    def report_exits(self) -> None:
        while self.status_pipes:
            child, status = os.waitpid(-1, os.WNOHANG)
            if child not in self.status_pipes:
                return
            code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
            pipe = self.status_pipes.pop(child)
            try:
                os.write(pipe, b"%d\n" % code)
            except BrokenPipeError:  # Nobody waits for a script that was killed.
                pass
            os.close(pipe)

    def become_script(self, standard: "list[int]", status: int) -> "NoReturn":
        code = 1
        try:
            os.setsid()
            self.signal.set_wakeup_fd(-1)
            self.signal.signal(self.signal.SIGCHLD, self.signal.SIG_DFL)
            os.write(status, b"%d\n" % os.getpid())
            for number, pipe in enumerate(standard):
                os.dup2(pipe, number)
            self.channel.close()
            for pipe in (*standard, status, self.wakeups, self.waker, *self.status_pipes.values()):
                os.close(pipe)
            if "tempfile" in self.preloaded:
                self.preloaded["tempfile"].tempdir = None
            self.preloaded["gc"].enable()
            code = self.serve()
            self.shut_down()
        finally:
            os._exit(code & 0xFF)

    def shut_down(self) -> None:
        """What Python does at exit, without taking the preloaded modules apart."""
        self.preloaded["threading"]._shutdown()
        self.preloaded["atexit"]._run_exitfuncs()
        # This first pass sorts a file ahead of its buffer, so that the second flushes it.
        self.preloaded["gc"].collect()
        for name in [
            name for name in sys.modules if name == "__main__" or name not in self.preloaded
        ]:
            del sys.modules[name]
        self.preloaded["gc"].collect()
        sys.stdout.flush()
        sys.stderr.flush()


def main() -> None:
    if sys.path and not sys.path[0]:
        del sys.path[0]
    driver: dict[str, Any] = {"__name__": "driver"}
    exec(sys.argv[1], driver)
    # Whatever a package prints as it loads must not be taken for the ready line.
    ready = os.dup(1)
    os.dup2(2, 1)
    shelf = Shelf()
    shelf.load(["gc"])
    sys.modules["gc"].disable()
    shelf.load(["atexit", "select", "signal", "socket", "threading", *sys.argv[2:]])
    server = Server(driver["serve"], dict(sys.modules))
    shelf.hide()
    # The collector would otherwise touch, and so copy, every inherited object in every child.
    server.preloaded["gc"].freeze()
    with os.fdopen(ready, "w") as line:
        print(*{name.partition(".")[0] for name in shelf.modules}, file=line)
    server.run()


main()
