"""Runs a claim's Python, so that an `assert` that fails says which values it saw."""

import ast
from typing import Any

NAME = "__lessoncheck_assert__"
LONGEST_VALUE = 120


class Helper(ast.NodeTransformer):
    def __init__(self, script: Any, watcher: Any, options: str) -> None:
        self.is_secret = options == "secret"
        self.script, self.watcher, self.source = script, watcher, ""
        self.seen: dict[str, object] = {}

    def run(self, source: str, _lines_before: int, _watches: str) -> "list[str]":
        self.source, self.script.namespace[NAME] = source, self
        tree = self.visit(ast.parse(source, self.script.path))
        self.script.run(ast.fix_missing_locations(tree), "exec")
        return ["finished"]

    def visit_Assert(self, node: ast.Assert) -> ast.Assert:
        text, message = self.text_of(node.test), [node.msg] if node.msg else []
        names: list[str] = []
        node.test = self.watched(node.test, names)
        node.msg = call("explain", ast.Constant(text), ast.Constant("\n".join(names)), *message)
        return node

    def watched(self, node: ast.expr, names: "list[str]") -> ast.expr:
        """Rewrites `node` to record each value that it compares or tests."""
        if isinstance(node, ast.BoolOp):
            node.values = [self.watched(value, names) for value in node.values]
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self.watched(node.operand, names)
        elif isinstance(node, ast.Compare):
            node.left = self.noted(node.left, names)
            node.comparators = [self.noted(other, names) for other in node.comparators]
        else:
            return self.noted(node, names)
        return node

    def noted(self, node: ast.expr, names: "list[str]") -> ast.expr:
        try:
            ast.literal_eval(node)
        except (ValueError, TypeError):
            names.append(self.text_of(node))
            return call("note", ast.Constant(names[-1]), node)
        return node

    def text_of(self, node: ast.expr) -> str:
        return " ".join((ast.get_source_segment(self.source, node) or "").split())

    def note(self, name: str, value: object) -> object:
        self.seen[name] = value
        return value

    def explain(self, text: str, names: str, *message: object) -> str:
        known = [name for name in dict.fromkeys(names.split("\n")) if name in self.seen]
        if self.is_secret:
            got = " and ".join(self.shown(self.seen[name]) for name in known)
            said = "".join(str(one) for one in message) or "an assertion is false"
            return f"{said} (it got {got})" if got else said
        values = [f"`{name}` is {self.shown(self.seen[name])}" for name in known if name != text]
        where = f", where {' and '.join(values)}" if values else ""
        return f"`{text}` is false{where}" + "".join(f" ({one})" for one in message)

    def shown(self, value: object) -> str:
        text = " ".join(self.watcher.without_secrets(repr(value)).split())
        return text if len(text) <= LONGEST_VALUE else text[:LONGEST_VALUE] + "…"


def call(method: str, *arguments: ast.expr) -> ast.Call:
    function = ast.Attribute(ast.Name(NAME, ast.Load()), method, ast.Load())
    return ast.Call(function, list(arguments), [])
