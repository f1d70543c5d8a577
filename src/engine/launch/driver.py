"""Runs the steps of one script as `python script.py` would, and reports on each.

A request and a reply are each one line of hex fields. This file imports nothing that a fresh
interpreter has not loaded already, so it cannot make up for an import that a page forgot.
"""

import _ast
import _signal  # type: ignore[import-not-found]
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def decode(line: bytes) -> "list[str]":
    return [bytes.fromhex(field).decode() for field in line.decode().rstrip("\r\n").split(" ")]


def encode(fields: "list[str]") -> bytes:
    return " ".join(field.encode(errors="backslashreplace").hex() for field in fields).encode()


def texts_of(value: "Any", owner: object = None) -> "list[str]":
    """The texts that a comment may give for `value`.

    These are its `repr` and `str`, and then either an array's shape or, if a method of the
    collection `owner` returned None, that collection.
    """
    texts = [repr(value), str(value)]
    if value is None and type(owner) in (list, dict, set):
        texts.append(repr(owner))
    elif hasattr(type(value), "shape") and hasattr(type(value), "__array__"):
        texts.append(repr(tuple(value.shape)))
    return texts


class Watcher:
    """Writes a note among the output around each statement whose comment gives a value."""

    NAME = "__lessoncheck__"
    MOST_TIMES = 1000
    LONGEST = 1 << 13

    def __init__(self, token: str, stdout: int, secrets: str) -> None:
        self.token, self.stdout, self.secrets = token.encode(), stdout, secrets
        self.times: dict[str, int] = {}

    def without_secrets(self, text: str) -> str:
        """Masks secrets in text before it is clipped, since part of a secret could be missed."""
        if not self.secrets:
            return text
        return str(__import__("re").sub(self.secrets, lambda found: "*" * len(found[0]), text))

    def clipped(self, text: str) -> str:
        return text if len(text) <= self.LONGEST else self.without_secrets(text)[: self.LONGEST]

    def note(self, *fields: str) -> None:
        flush()
        with open(self.stdout, "wb", closefd=False) as stream:
            stream.write(self.token + encode(list(fields)) + b"\n")

    def begin(self, name: str) -> None:
        self.times[name] = self.times.get(name, 0) + 1
        if self.times[name] <= self.MOST_TIMES + 1:
            self.note("begin" if self.times[name] <= self.MOST_TIMES else "cut off", name)

    def end(self, name: str, *value: object) -> object:
        if self.times[name] <= self.MOST_TIMES:
            try:
                texts = [self.clipped(text) for text in texts_of(*value)] if value else []
            except Exception:  # The script itself never asked for them.
                texts = []
            self.note("end", name, *texts)
        return value[0] if value else None

    def instrument(self, parent: "Any", wanted: "list[str]") -> None:
        """Adds notes around the statements that `wanted` lists as `line:column:name`."""
        setattr(sys.modules["builtins"], self.NAME, self)
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            statements = getattr(parent, field, [])
            for index, node in reversed(list(enumerate(statements))):
                self.instrument(node, wanted)
                place = f"{getattr(node, 'lineno', 0)}:{getattr(node, 'col_offset', 0)}:"
                names = [one[len(place) :] for one in wanted if one.startswith(place)]
                statements[index : index + 1] = self.surround(node, names) if names else [node]

    def surround(self, node: "Any", names: "list[str]") -> "list[Any]":
        place = {name: getattr(node, name) for name in node._attributes}

        def call(method: str, name: str, *value: "Any") -> "Any":
            own = _ast.Name(self.NAME, _ast.Load(), **place)
            function = _ast.Attribute(own, method, _ast.Load(), **place)
            return _ast.Call(function, [_ast.Constant(name, None, **place), *value], [], **place)

        begin = [_ast.Expr(call("begin", name), **place) for name in names]
        if isinstance(node, _ast.Expr):
            owner = getattr(getattr(node.value, "func", None), "value", None)
            owners = [_ast.Name(owner.id, _ast.Load(), **place)] if type(owner) is _ast.Name else []
            for name in names:
                node.value = call("end", name, node.value, *owners)
            return [*begin, node]
        target = getattr(node, "targets", [getattr(node, "target", None)])[0]
        is_assigned = isinstance(target, _ast.Name) and getattr(node, "value", None)
        value = [_ast.Name(target.id, _ast.Load(), **place)] if is_assigned else []
        end = [_ast.Expr(call("end", name, *value), **place) for name in names]
        # End with `pass`, since a last expression would be shown as the step's own value.
        return [*begin, node, *end, _ast.Pass(**place)]


class Typist:
    """Stands in for `input`, and types what the step's block shows after the prompt."""

    def __init__(self, watcher: Watcher) -> None:
        self.ask, self.watcher = input, watcher
        self.lines: list[str] = []
        self.is_at_a_prompt = False
        # The page's questions and answers, alternating. They are used in order for a student's
        # script, which may word its questions differently.
        self.given: list[str] = []

    def answer(self, prompt: str) -> "str | None":
        """The rest of the block's next line that starts with the last line of the prompt."""
        question = prompt.rpartition("\n")[2]
        for index, line in enumerate(self.lines):
            if line.startswith(question) or line == question.rstrip():
                del self.lines[: index + 1]
                self.watcher.note("answered", "0", prompt, line[len(question) :])
                return line[len(question) :]
        return None

    def __call__(self, prompt: object = "") -> str:
        if self.given and sys.stdin is sys.__stdin__:
            question, typed = self.given.pop(0), self.given.pop(0)
            # With no prompt, the student may have printed their question and left its line open.
            print(("" if prompt else "\n") + question.replace("\r", "\n") + typed)
            return typed
        # With no prompt to match, only the line right under a `>>>` is sure to be typed input.
        is_sure = str(prompt).rpartition("\n")[2].strip() or self.is_at_a_prompt
        answer = self.answer(str(prompt)) if is_sure and sys.stdin is sys.__stdin__ else None
        if answer is None:
            return self.ask(prompt)
        print(f"{prompt}{answer}")
        return answer


class Script:
    """What the steps of one script share."""

    # The flags that `from __future__ import` sets on code.
    FUTURES = 0x1FE0000

    def __init__(self, path: str, namespace: "dict[str, Any]", typist: Typist) -> None:
        self.path, self.namespace, self.typist, self.flags = path, namespace, typist, 0

    def run(self, tree: "Any", kind: str) -> object:
        code = compile(tree, self.path, kind, self.flags, dont_inherit=True)
        self.flags |= code.co_flags & self.FUTURES
        return eval(code, self.namespace)

    def execute(self, tree: "Any", mode: str) -> "list[str]":
        if mode == "prompt":
            self.run(_ast.Interactive(tree.body), "single")
            return ["finished"]
        is_echoed = mode == "echo" and tree.body and isinstance(tree.body[-1], _ast.Expr)
        last = tree.body.pop() if is_echoed else None
        self.run(tree, "exec")
        value = self.run(_ast.Expression(last.value), "eval") if last else None
        try:
            return ["finished"] if value is None else ["finished", repr(value)]
        except Exception:  # The script itself never asked for the repr.
            return ["finished"]


def describe(error: BaseException) -> "list[str]":
    if isinstance(error, SystemExit):
        if error.code is None or isinstance(error.code, int):
            return ["exited", str(int(error.code or 0))]
        print(error.code, file=sys.stderr)
        return ["exited", "1"]
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename == "<string>":
        frames = frames.tb_next
    if "linecache" in sys.modules:
        sys.modules["linecache"].checkcache()
    kind = type(error)
    sys.__excepthook__(kind, error.with_traceback(frames), frames)
    module = "" if kind.__module__ in ("builtins", "__main__") else kind.__module__ + "."
    try:
        message = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:
        message = "<exception str() failed>"
    notes = "".join(f"\n{note}" for note in getattr(error, "__notes__", ()))
    ancestry = " ".join(ancestor.__name__ for ancestor in kind.__mro__)
    return ["raised", module + kind.__qualname__, ancestry, f"{message}{notes}"]


def flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except Exception:  # The page may have closed or replaced it.
            continue


def serve() -> int:
    """Runs steps until the last one. Returns the script's exit code."""
    requests = os.fdopen(os.dup(0), "rb")
    replies, errors, own_id = os.fdopen(os.dup(1), "wb"), os.dup(2), os.getpid()

    greeting = decode(requests.readline())
    marker, folder, name, path, import_folder, keyboard, secrets, *variables = greeting
    with open(keyboard, "rb") as empty:
        os.dup2(empty.fileno(), 0)
    os.chdir(folder)
    os.umask(0o022)
    os.environ.update(variable.partition("=")[::2] for variable in variables)
    sys.argv[:] = [name]
    sys.path.insert(0, import_folder)
    main, builtins = type(sys)("__main__"), sys.modules["builtins"]
    sys.modules["__main__"] = main
    main.__dict__.update(__file__=path, __cached__=None, __builtins__=builtins)
    watcher = Watcher(marker.upper(), os.dup(1), secrets)
    typist = Typist(watcher)
    script = Script(path, vars(main), typist)

    helpers: dict[str, Any] = {}
    on_interrupt = _signal.default_int_handler
    with requests, replies:
        for request in requests:
            mode, is_last, lines_before, watches, block, given, source, *rest = decode(request)
            helper, options, prelude = rest
            typist.lines, typist.is_at_a_prompt = block.splitlines(), mode == "prompt"
            typist.given += given.split("\n") if given else []
            if (given or "input(" in source) and builtins.input is typist.ask:
                vars(builtins)["input"] = typist
            try:
                _signal.signal(_signal.SIGINT, on_interrupt)
                if helper and mode not in helpers:
                    module: dict[str, Any] = {"__name__": mode}
                    exec(helper, module)
                    helpers[mode] = module["Helper"](script, watcher, options)
                if prelude:
                    source = helpers[mode].without_magics(source) if helper else source
                    exec(compile(source, prelude, "exec", dont_inherit=True), script.namespace)
                    reply = ["finished"]
                elif helper:
                    reply = helpers[mode].run(source, int(lines_before), watches)
                else:
                    source = "\n" * int(lines_before) + source
                    tree = compile(source, path, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
                    if watches:
                        watcher.instrument(tree, watches.split())
                    reply = script.execute(tree, mode)
            except BaseException as error:
                reply = describe(error)
            code = int(reply[1]) if reply[0] == "exited" else int(reply[0] == "raised")
            if os.getpid() != own_id:  # A child that the page forked ends with its block.
                return code
            if not is_last:
                # An interrupt that comes too late for its step must not hit the next one.
                on_interrupt = _signal.signal(_signal.SIGINT, _signal.SIG_IGN) or on_interrupt
            flush()
            replies.write(marker.encode() + encode(reply) + b"\n")
            replies.flush()
            os.write(errors, marker.encode() + b"\n")
            if is_last:
                return code
    return 0


if __name__ == "__main__":
    if sys.path and not sys.path[0]:
        del sys.path[0]
    sys.exit(serve())
