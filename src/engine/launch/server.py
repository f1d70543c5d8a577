"""Starts a page's processes on request: a script by forking itself, any other program by `exec`.

In a sandbox this is the first process, which no other can signal, and whose end is the end of all.

Arguments: the sources of driver.py and preload.py, the memory limit in MiB (0 outside a sandbox),
then the modules to load. Standard input is a socket that brings requests as hex fields. One that
starts a process comes with four pipes: stdin, stdout, stderr, and one for its id and how it ended.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

PR_SET_DUMPABLE = 4
SECONDS_BETWEEN_LOOKS = 0.02
MOST_PROCESSES = 1000


def number_in(process: str, file: str, field: bytes) -> "int | None":
    try:
        with open(f"/proc/{process}/{file}", "rb") as lines:
            return next((int(line.split()[1]) for line in lines if line.startswith(field)), None)
    except OSError:
        return None


def resident(process: str) -> int:
    size = number_in(process, "status", b"VmRSS:")
    if size is not None:
        return size
    # The main thread has ended, but other threads of the process may still be running.
    try:
        threads = os.listdir(f"/proc/{process}/task")
    except OSError:
        return 0
    return max((number_in(thread, "status", b"VmRSS:") or 0 for thread in threads), default=0)


def passed_limit(mebibytes: int) -> "str | None":
    """The limit that the sandbox's processes have passed together, in words."""
    processes = [name for name in os.listdir("/proc") if name.isdigit() and name != "1"]
    if len(processes) > MOST_PROCESSES:
        return f"it started more than the sandbox's limit of {MOST_PROCESSES} processes"
    sizes = {process: resident(process) for process in processes}
    if sum(sizes.values()) <= mebibytes << 10:
        return None
    # PSS is slower to read than RSS, but counts memory that processes share only once.
    shares = (number_in(name, "smaps_rollup", b"Pss:") or size for name, size in sizes.items())
    if sum(shares) <= mebibytes << 10:
        return None
    return f"it used more than the sandbox's memory limit of {mebibytes} MiB"


class Server:
    def __init__(self, driver: "dict[str, Any]", loaded: "dict[str, Any]", limit: int) -> None:
        self.driver, self.loaded, self.limit = driver, loaded, limit
        self.socket, self.signal = loaded["socket"], loaded["signal"]
        self.channel = self.socket.socket(fileno=os.dup(0))
        self.wakeups, self.waker = os.pipe()
        self.status_pipes: dict[int, int] = {}
        # The session ids of the services, which outlive a page.
        self.services: set[int] = set()
        # Whether a process of a page may be running, so that the limits need watching.
        self.is_busy = False

    def allow_tracing(self, is_allowed: bool) -> None:
        """Sets whether this process can be traced, which would let a page switch the limits off."""
        if self.limit and self.loaded["ctypes"].CDLL(None).prctl(PR_SET_DUMPABLE, is_allowed, 0):
            raise OSError("prctl failed")

    def run(self) -> None:
        os.set_blocking(self.waker, False)
        self.signal.set_wakeup_fd(self.waker)
        self.signal.signal(self.signal.SIGCHLD, lambda *_: None)
        self.signal.signal(self.signal.SIGINT, self.signal.SIG_IGN)
        while True:
            patience = SECONDS_BETWEEN_LOOKS if self.limit and self.is_busy else None
            sources = [self.channel, self.wakeups]
            ready, _, _ = self.loaded["select"].select(sources, [], [], patience)
            limit = passed_limit(self.limit) if patience else None
            if limit:
                self.kill_all(limit)
            if self.wakeups in ready:
                os.read(self.wakeups, 512)
                self.reap(os.WNOHANG)
            if self.channel in ready:
                self.take_request()

    def take_request(self) -> None:
        length, control, _, _ = self.channel.recvmsg(8, self.socket.CMSG_SPACE(16))
        if not length:
            os._exit(0)
        request = b""
        while missing := int.from_bytes(length, "little") - len(request):
            request += self.channel.recv(missing) or os._exit(0)
        verb, *fields = self.driver["decode"](request)
        if verb != "start":
            self.channel.send(b"y" if self.answer(verb, *fields) else b"n")
        else:
            *standard, status = memoryview(control[0][2]).cast("i")
            child = os.fork()
            if child == 0:
                self.become_step(standard, status, fields)
            self.status_pipes[child], self.is_busy = status, True
            for pipe in standard:
                os.close(pipe)

    def answer(self, verb: str, number: str = "0", signal: str = "") -> bool:
        if verb == "kill":
            return self.kill(-int(number), signal)
        if verb == "knock":
            return self.is_listening(int(number))
        if verb == "spare":
            self.services.add(int(number))
        elif verb == "stop":
            self.kill(-1, "SIGSTOP")
            for process in self.processes(of_services=True):
                self.kill(process, "SIGCONT")
        elif verb == "continue":
            self.kill(-1, "SIGCONT")
        elif self.services:
            self.kill_all_but_services()
        else:
            self.kill_all(None)
        return True

    def is_listening(self, port: int) -> bool:
        for family, host in ((self.socket.AF_INET, "127.0.0.1"), (self.socket.AF_INET6, "::1")):
            try:
                with self.socket.socket(family) as probe:
                    probe.settimeout(1)
                    probe.connect((host.encode(), port))
                return True
            except OSError:
                continue
        return False

    def is_of_a_service(self, process: int) -> bool:
        """A service's child may start a session of its own, as each of PostgreSQL's does."""
        while process > 1:
            if os.getsid(process) in self.services:
                return True
            process = number_in(str(process), "status", b"PPid:") or 1
        return False

    def processes(self, of_services: bool) -> "list[int]":
        found = []
        for process in (int(name) for name in os.listdir("/proc") if name.isdigit()):
            try:
                if process != 1 and self.is_of_a_service(process) == of_services:
                    found.append(process)
            except ProcessLookupError:
                continue
        return found

    def kill_all_but_services(self) -> None:
        # Stop them all first, since a running process could start another before it is killed.
        self.kill(-1, "SIGSTOP")
        # Skip zombies: the child of a stopped service is not reaped until the service runs again.
        while left := [one for one in self.processes(of_services=False) if resident(str(one))]:
            for process in left:
                self.kill(process)
            self.loaded["select"].select([], [], [], 0.001)
        self.reap(os.WNOHANG)
        self.kill(-1, "SIGCONT")

    def kill(self, target: int, signal: str = "SIGKILL") -> bool:
        if not self.limit or os.getpid() != 1:
            raise RuntimeError("only a sandbox's processes are this one's to kill")
        try:
            os.kill(target, getattr(self.signal, signal))
        except ProcessLookupError:
            return False
        return True

    def kill_all(self, cause: "str | None") -> None:
        self.kill(-1)
        self.reap(0, cause)
        self.is_busy = False

    def reap(self, flags: int, cause: "str | None" = None) -> None:
        while True:
            try:
                child, status = os.waitpid(-1, flags)
            except ChildProcessError:
                return
            if child == 0:
                return
            if child in self.status_pipes:
                code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
                pipe = self.status_pipes.pop(child)
                try:
                    os.write(pipe, f"{cause or code}\n".encode())
                except BrokenPipeError:  # Nobody waits for a script that was killed.
                    pass
                os.close(pipe)

    def become_step(self, standard: "list[int]", status: int, program: "list[str]") -> "NoReturn":
        code = 1
        try:
            os.setsid()
            self.signal.set_wakeup_fd(-1)
            self.signal.signal(self.signal.SIGCHLD, self.signal.SIG_DFL)
            self.signal.signal(self.signal.SIGINT, self.signal.default_int_handler)
            os.write(status, b"%d\n" % os.getpid())
            for number, pipe in enumerate(standard):
                os.dup2(pipe, number)
            self.channel.close()
            for pipe in (*standard, status, self.wakeups, self.waker, *self.status_pipes.values()):
                os.close(pipe)
            code = self.execute(*program) if program else self.run_script()
        finally:
            os._exit(code & 0xFF)

    def execute(self, folder: str, count: str, *words: str) -> int:
        """Executes a program. `words` are `count` arguments, and then `NAME=value` variables."""
        arguments, variables = list(words[: int(count)]), words[int(count) :]
        # Python ignores these two, and a program would inherit that.
        for number in (self.signal.SIGPIPE, self.signal.SIGXFSZ):
            self.signal.signal(number, self.signal.SIG_DFL)
        try:
            os.chdir(folder)
            os.execve(arguments[0], arguments, dict(one.partition("=")[::2] for one in variables))
        except OSError as error:
            os.write(2, f"cannot start {arguments[0]} in the sandbox: {error}\n".encode())
        return 127

    def run_script(self) -> int:
        self.allow_tracing(True)
        if "tempfile" in self.loaded:
            self.loaded["tempfile"].tempdir = None
        # `random` reseeds itself after a fork, but these two do not.
        for name in self.loaded.keys() & {"numpy.random", "torch"}:
            self.loaded[name].seed()
        self.loaded["gc"].enable()
        code: int = self.driver["serve"]()
        self.shut_down()
        return code

    def shut_down(self) -> None:
        """What Python does at exit, without taking the preloaded modules apart."""
        self.loaded["threading"]._shutdown()
        self.loaded["atexit"]._run_exitfuncs()
        # This first collection orders each file object ahead of its buffer, so that the second
        # collection flushes the file before it closes the buffer.
        self.loaded["gc"].collect()
        for name in [name for name in sys.modules if name == "__main__" or name not in self.loaded]:
            del sys.modules[name]
        self.loaded["gc"].collect()
        sys.stdout.flush()
        sys.stderr.flush()


def load_quietly(held: "Any", wanted: "list[str]") -> "tuple[bool, list[str]]":
    """Returns whether scripts may be forked, and the modules that could not be imported."""
    nothing, (printed, printing) = os.open(os.devnull, os.O_WRONLY), os.pipe()
    os.set_blocking(printing, False)
    os.dup2(printing, 1)
    os.dup2(nothing, 2)
    missing = []
    for name in wanted:
        try:
            held.load([name])
        except BaseException:
            missing.append(name)
    # A module that prints as it loads would not do so again for a forked script.
    has_printed = sys.modules["select"].select([printed], [], [], 0)[0]
    os.dup2(nothing, 1)
    for pipe in (nothing, printed, printing):
        os.close(pipe)
    return missing != wanted and not has_printed, missing


def main() -> None:
    if sys.path and not sys.path[0]:
        del sys.path[0]
    driver: dict[str, Any] = {"__name__": "driver"}
    preload: dict[str, Any] = {"__name__": "preload"}
    exec(sys.argv[1], driver)
    exec(sys.argv[2], preload)
    limit, wanted = int(sys.argv[3]), sys.argv[4:]
    held = preload["Preloaded"]()
    held.load(["gc"])
    sys.modules["gc"].disable()
    held.load(["atexit", "select", "signal", "socket", "threading"] + (["ctypes"] if limit else []))
    ready = os.dup(1)
    may_fork, missing = load_quietly(held, wanted)
    server = Server(driver, dict(sys.modules), limit)
    server.allow_tracing(False)
    held.hide()
    # The collector would otherwise touch, and so copy, every inherited object in every child.
    server.loaded["gc"].freeze()
    with os.fdopen(ready, "w") as line:
        packages = {name.partition(".")[0] for name in held.modules} if may_fork else set()
        print("ready", *packages, *(f"!{name}" for name in missing), file=line)
    server.run()


main()
