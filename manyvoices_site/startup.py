"""Makes a file command's process start sooner.

This changes the whole process, so it is for the command alone. The library leaves a notebook's
process as it finds it.
"""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import LazyLoader, find_spec, module_from_spec

# Importing SciPy copies every name out of NumPy, which would load these although nothing uses them.
_UNUSED_OF_NUMPY = ("f2py", "testing", "ma", "polynomial", "fft", "ctypeslib")


@contextmanager
def quick_imports() -> Iterator[None]:
    """Import the command inside this."""
    # OpenBLAS's idle threads spin for 2**28 cycles by default, and take the cores from the imports.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    # Nothing that an import makes is garbage, so the collector need never look at it.
    gc.disable()
    try:
        _defer_unused_numpy()
        _keep_pandas_from_arrow()
        yield
    finally:
        gc.freeze()
        gc.enable()


def _defer_unused_numpy() -> None:
    import numpy

    for name in _UNUSED_OF_NUMPY:
        if name not in vars(numpy) and (spec := find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            sys.modules[spec.name] = module = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)


def _keep_pandas_from_arrow() -> None:
    """Arrow imports pandas when it makes its first array, and remembers if it could not."""
    import pyarrow

    sys.meta_path.insert(0, finder := _WithoutPandas())
    try:
        pyarrow.array([0])
    finally:
        sys.meta_path.remove(finder)


class _WithoutPandas:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)
