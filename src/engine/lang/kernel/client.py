"""Starts a Jupyter kernel, and has it run one step at a time."""

import atexit
import gc
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from string import Template
from typing import Any

import zmq
from jupyter_client.connect import ConnectionFileMixin, write_connection_file

# The path of a Unix socket can be only a little longer than this.
LONGEST_SOCKET_FOLDER = 90
# Another program may take a port after it is chosen and before the kernel binds it.
TIMES_TO_START = 2
SECONDS_TO_SHUT_DOWN = 5
MILLISECONDS_BETWEEN_LOOKS = 50
# What a kernel takes for the end of its input.
END_OF_INPUT = "\x04"


class KernelProcess:
    """The kernel, which shares this process's group and so is interrupted and killed with it."""

    def __init__(self, options: "dict[str, Any]", folder: str, secrets: str) -> None:
        self.connection, self.log = (os.path.join(folder, name) for name in ("kernel.json", "log"))
        self.child: Any = None
        self.code: int | None = None
        spec = options["spec"]
        # Unix sockets keep other users out, but not every kernel can listen on one.
        has_room = len(os.fsencode(folder)) <= LONGEST_SOCKET_FOLDER
        uses_files = not spec and os.name == "posix" and has_room
        transport, address = ("ipc", f"{folder}/k") if uses_files else ("tcp", "127.0.0.1")
        key = str(uuid.uuid4()).encode()
        write_connection_file(self.connection, ip=address, transport=transport, key=key)
        for name in options["unset"]:
            os.environ.pop(name, None)
        os.environ.setdefault("IPYTHONDIR", folder)
        if spec:
            self.start_from(spec)
            return
        arguments = self.connection, options["sources"]["driver"], secrets, options["has_pandas"]
        self.start_ipython(f"{options['sources']['ipython']}\nmain(*{arguments!r})", folder)

    def start_from(self, spec: "dict[str, Any]") -> None:
        given = {name: Template(it).safe_substitute(os.environ) for name, it in spec["env"].items()}
        os.environ["PATH"] += os.pathsep + os.path.dirname(spec["argv"][0])
        os.environ.update(given)
        words = (word.replace("{connection_file}", self.connection) for word in spec["argv"])
        self.spawn([word.replace("{resource_dir}", spec["resource_dir"]) for word in words])

    def start_ipython(self, source: str, folder: str) -> None:
        if sys.platform != "linux":
            with open(os.path.join(folder, "start.py"), "w", encoding="utf-8") as file:
                file.write(source)
            self.spawn([sys.executable, file.name])
            return
        # A fork inherits the loaded modules, which saves most of a kernel's start-up time. The
        # garbage collector never walks frozen objects, so neither process has to copy their pages.
        gc.freeze()
        self.id = os.fork()
        if self.id == 0:
            with open(os.devnull, "wb") as nothing, open(self.log, "wb") as log:
                os.dup2(nothing.fileno(), 1)
                os.dup2(log.fileno(), 2)
            exec(source, {"__name__": "ipython"})
            sys.exit(0)

    def spawn(self, command: "list[str]") -> None:
        with open(self.log, "wb") as log:
            self.child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)

    def exit_code(self) -> "int | None":
        if self.child:
            self.code = self.child.poll()
        elif self.code is None:
            ended, status = os.waitpid(self.id, os.WNOHANG)
            if ended:
                is_killed = os.WIFSIGNALED(status)
                self.code = -os.WTERMSIG(status) if is_killed else os.WEXITSTATUS(status)
        return self.code

    def last_words(self) -> str:
        with open(self.log, encoding="utf-8", errors="replace") as log:
            return " ".join(log.read().strip().splitlines()[-3:]) or f"exit status {self.code}"


class Helper:
    def __init__(self, script: Any, watcher: Any, text: str) -> None:
        self.typist, self.watcher, self.options = script.typist, watcher, json.loads(text)
        self.outputs: dict[str, Any] = {}
        exec(self.options["sources"]["outputs"], self.outputs)
        del sys.path[0]
        for _ in range(TIMES_TO_START):
            self.folder = tempfile.mkdtemp(prefix="k", dir=self.options["scratch"])
            self.kernel = KernelProcess(self.options, self.folder, watcher.secrets)
            self.connect()
            if self.is_ready():
                atexit.register(self.shut_down)
                signal.signal(signal.SIGINT, self.interrupt)
                return
            cause = self.kernel.last_words()
            self.close()
        raise RuntimeError(cause)

    def connect(self) -> None:
        context: Any = zmq.Context()
        # A bounded queue would drop output. Reconnect quickly, since the kernel is still starting.
        context.setsockopt(zmq.RCVHWM, 0)
        context.setsockopt(zmq.RECONNECT_IVL, 5)
        # jupyter_client's own clients differ in each major version, and a course may have any.
        self.client: Any = ConnectionFileMixin()
        self.client.context = context
        self.client.load_connection_file(self.kernel.connection)
        identity = self.client.session.bsession
        # `iopub` is polled first, so that all output is read before an input request or a reply.
        self.sockets = {"iopub": self.client.connect_iopub()}
        for name in ("stdin", "shell", "control"):
            self.sockets[name] = getattr(self.client, f"connect_{name}")(identity=identity)
        self.poller = zmq.Poller()
        for socket in self.sockets.values():
            self.poller.register(socket, zmq.POLLIN)

    def send(self, channel: str, kind: str, content: object, metadata: object = None) -> str:
        """Returns the message's id."""
        sent = self.client.session.send(self.sockets[channel], kind, content, metadata=metadata)
        return str(sent["header"]["msg_id"])

    def receive(self) -> "dict[str, Any] | None":
        ready = dict(self.poller.poll(MILLISECONDS_BETWEEN_LOOKS))
        socket = next((socket for socket in self.sockets.values() if socket in ready), None)
        return socket and dict(self.client.session.recv(socket)[1])

    def is_ready(self) -> bool:
        """Waits for the kernel to answer, and returns False if it exits first.

        The request is repeated until a status message for it arrives on `iopub`. Until that channel
        is connected, output would be lost.
        """
        self.send("shell", "kernel_info_request", {})
        is_answered = False
        while self.kernel.exit_code() is None:
            message = self.receive()
            if message and message["parent_header"].get("msg_type") == "kernel_info_request":
                if message["msg_type"] == "status":
                    return True
                is_answered = True
            elif is_answered and not message:
                self.send("shell", "kernel_info_request", {})
                is_answered = False
        return False

    def interrupt(self, *_: object) -> None:
        """Handles SIGINT, which the kernel gets too. Some kernels want a message instead."""
        if (self.options["spec"] or {}).get("interrupt_mode") == "message":
            self.send("control", "interrupt_request", {})

    def run(self, source: str, _lines_before: int, watches: str) -> "list[str]":
        if not source:
            return ["finished"]
        step = json.loads(source)
        content = {
            "code": step["code"],
            "silent": False,
            "store_history": not step["is_prelude"],
            "user_expressions": {},
            "allow_stdin": True,
            "stop_on_error": False,
        }
        metadata = {"lessoncheck": {"watches": watches, "first_row": step["first_row"]}}
        request = self.send("shell", "execute_request", content, metadata)
        return ["outcome", json.dumps(self.follow(request), default=str)]

    def follow(self, request: str) -> "dict[str, Any]":
        outputs, is_idle = self.outputs["Outputs"](request, self.watcher), False
        reply: dict[str, Any] | None = None
        # Each typed answer, with the time of its request. Output that was printed before the
        # request may arrive after it, and has to go first.
        echoes: list[tuple[Any, str]] = []
        while reply is None or not is_idle:
            message = self.receive()
            if message is None and self.kernel.exit_code() is not None:
                return {**outputs.end({}), "exit": self.kernel.exit_code()}
            if message is None or message["parent_header"].get("msg_id") != request:
                continue
            kind, content, sent = (
                message["msg_type"],
                message["content"],
                message["header"].get("date"),
            )
            if kind == "input_request":
                echoes.append((sent, self.answer(content)))
            elif kind == "execute_reply":
                reply = content
            else:
                is_idle |= content.get("execution_state") == "idle"
                while echoes and (is_idle or str(sent) >= str(echoes[0][0])):
                    outputs.take("stream", {"name": "stdout", "text": echoes.pop(0)[1]})
                outputs.take(kind, content)
        exits = [it for it in reply.get("payload") or [] if it.get("source") == "ask_exit"]
        return {**outputs.end(reply), "asks_to_exit": any(not it.get("keepkernel") for it in exits)}

    def answer(self, request: "dict[str, Any]") -> str:
        """Types what the block shows after the prompt. Returns the line that Jupyter stores."""
        prompt = request["prompt"]
        shown = None if request.get("password") else self.typist.answer(prompt)
        if shown is None or not prompt.rpartition("\n")[2].strip():
            self.watcher.note("unanswered", "0")
        if shown is None:
            self.send("stdin", "input_reply", {"value": END_OF_INPUT})
            return ""
        # JupyterLab puts a space between the prompt and the answer.
        self.send("stdin", "input_reply", {"value": shown[1:] if shown.startswith(" ") else shown})
        return f"{prompt}{shown}\n"

    def shut_down(self) -> None:
        """Lets the kernel close the page's files and databases."""
        self.send("control", "shutdown_request", {"restart": False})
        deadline = time.monotonic() + SECONDS_TO_SHUT_DOWN
        while self.kernel.exit_code() is None and time.monotonic() < deadline:
            time.sleep(0.002)
        self.close()

    def close(self) -> None:
        self.client.context.destroy(linger=0)
        shutil.rmtree(self.folder, ignore_errors=True)
