"""Imports the heavy packages once, for the scripts that are forked from this process.

A forked script must not see what it did not import. So the loaded modules are taken out of
`sys.modules`, and each comes back, with those that it imported, when the script imports it.
"""

import builtins
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

bootstrap: "Any" = sys.modules["_frozen_importlib"]
find_and_load = bootstrap._find_and_load
MISSING = object()


class Preloaded:
    """The modules that the server has loaded and that the script has not imported yet."""

    def __init__(self) -> None:
        self.at_start = set(sys.modules)
        self.modules: dict[str, ModuleType] = {}
        # For each module, the modules that it imported while it loaded.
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
                # No import loaded this module: its package added it to `sys.modules` directly.
                self.imports.setdefault(package, []).append(name)
            elif members.get(member, MISSING) is loaded[name]:
                del members[member]
                self.attached.add(name)
        bootstrap._find_and_load = self.find

    def find(self, name: str, import_: "Any") -> "Any":
        # `None` in `sys.modules` blocks a package, and so its modules.
        is_blocked = sys.modules.get(name.partition(".")[0], MISSING) is None
        waiting, shown = [] if is_blocked else [name], []
        while waiting:
            wanted = waiting.pop()
            module = self.modules.pop(wanted, None)
            if module is not None:
                sys.modules.setdefault(wanted, module)
                shown.append(wanted)
                waiting += [wanted.rpartition(".")[0], *self.imports.get(wanted, ())]
        for wanted in self.attached.intersection(shown):
            package, _, member = wanted.rpartition(".")
            if sys.modules.get(package) is not None:
                sys.modules[package].__dict__.setdefault(member, sys.modules[wanted])
        return find_and_load(name, import_)
