"""Finds the installed methods through the entry point group `manyvoices.methods`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

from manyvoices.errors import InputError, quoted
from manyvoices.method import AnnotationMethod

GROUP = "manyvoices.methods"
_OUR_PACKAGES = ("manyvoices.", "methods.")
T = TypeVar("T")


@cache
def _declarations() -> dict[str, str]:
    """The import path of each method's declaration, by the method's name."""
    # These are slow to import, and the core's commands need no method.
    import tomllib
    from importlib.metadata import entry_points

    installed = entry_points(group=GROUP)
    project_file = Path(__file__).parents[1] / "pyproject.toml"
    if not project_file.with_name("manage.py").is_file():
        return {entry.name: entry.value for entry in installed}
    # In a checkout our own methods are read from pyproject.toml itself. pip copies them only when
    # it installs the project, which `manage.py` does not need, and that copy goes out of date.
    ours = tomllib.loads(project_file.read_text("utf-8"))["project"]["entry-points"][GROUP]
    others = (entry for entry in installed if not entry.value.startswith(_OUR_PACKAGES))
    return {entry.name: entry.value for entry in others} | dict(ours)


@cache
def installed_methods() -> dict[str, AnnotationMethod]:
    """By name, in the order of their positions."""
    methods = {name: resolve_name(path) for name, path in sorted(_declarations().items())}
    return dict(sorted(methods.items(), key=lambda pair: pair[1].position))


def package_of(name: str) -> str:
    """A method's Django app."""
    module = _declarations()[name].partition(":")[0]
    return installed_methods()[name].app or module.rpartition(".")[0]


def folder_of(name: str) -> Path:
    return Path(resolve_name(package_of(name)).__path__[0])


class NotInstalled(InputError, KeyError):
    """A study names something, such as a type of stage, that no installed method declares."""

    def __str__(self) -> str:
        return f"no installed method has {quoted(self.args[0])}. Install its package again."


class Registry(Mapping[str, T]):
    """What the core and all methods declare of one kind, by name. Each is imported on first use."""

    def __init__(
        self, declared_by: Callable[[AnnotationMethod], Mapping[str, str]], core: Mapping[str, str]
    ) -> None:
        self._declared_by, self._core = declared_by, core
        self._loaded: dict[str, T] = {}

    @cached_property
    def _paths(self) -> dict[str, str]:
        paths = dict(self._core)
        for method in installed_methods().values():
            for name, path in self._declared_by(method).items():
                if paths.setdefault(name, path) != path:
                    raise ImportError(f"{paths[name]} and {path} are both declared as {name!r}.")
        return paths

    def __getitem__(self, name: str) -> T:
        if name not in self._loaded:
            self._loaded[name] = resolve_name(self.path(name))
        return self._loaded[name]

    def path(self, name: str) -> str:
        """The import path that is declared under a name."""
        if name not in self:
            raise NotInstalled(name)
        return self._core.get(name) or self._paths[name]

    def __contains__(self, name: object) -> bool:
        return name in self._core or name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def load_all(declared_by: Callable[[AnnotationMethod], Sequence[str]]) -> list[Any]:
    """Imports what all methods declare of a kind that has no names, such as their exporters."""
    methods = installed_methods().values()
    return [resolve_name(path) for method in methods for path in declared_by(method)]
