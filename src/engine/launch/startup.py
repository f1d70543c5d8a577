"""Becomes `sitecustomize`, which each Python imports as it starts. Calls are added at its end."""

import contextlib
import os
import sys
from importlib import import_module
from importlib.util import find_spec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def seed(number: int) -> None:
    import_module("random").seed(number)
    with contextlib.suppress(ImportError):
        import_module("numpy.random").seed(number)


class OwnRegion:
    """An import hook that has pyarrow report a bucket's region without a network call.

    Unless it is told the region, PyIceberg has pyarrow ask Amazon, whatever the endpoint is.
    """

    def find_spec(self, name: str, *_: object) -> "Any":
        if name != "pyarrow.fs":
            return None
        sys.meta_path.remove(self)
        spec: Any = find_spec(name)
        load = spec.loader.exec_module

        def load_and_change(module: "Any") -> None:
            load(module)
            module.resolve_s3_region = lambda bucket: os.environ.get("AWS_REGION", "us-east-1")

        spec.loader.exec_module = load_and_change
        return spec


def stay_off_the_cloud() -> None:
    sys.meta_path.insert(0, OwnRegion())
