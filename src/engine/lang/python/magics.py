"""Lets a prelude that was written for a kernel's page run before a script or a claim too."""

import atexit
import shutil
import tempfile
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config


class Helper:
    def __init__(self, _script: Any, _watcher: object, _options: str) -> None:
        settings = tempfile.mkdtemp(prefix=".ipython-")
        atexit.register(shutil.rmtree, settings, ignore_errors=True)
        self.shell = InteractiveShell.instance(
            config=Config(HistoryManager=Config(enabled=False)),
            ipython_dir=settings,
            user_module=__import__("__main__"),
        )

    def without_magics(self, source: str) -> str:
        return str(self.shell.transform_cell(source))
