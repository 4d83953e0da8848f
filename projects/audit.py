"""The audit log. Verbs record what they do, and the request in hand tells who asked for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from projects.database.transactions import writing
from projects.models import Annotator, Event

_actor: ContextVar[Callable[[], str]] = ContextVar("actor", default=lambda: "a command or job")


@contextmanager
def acting(name: Callable[[], str]) -> Iterator[None]:
    """The name is asked for only when needed: most requests change nothing."""
    before = _actor.set(name)
    try:
        yield
    finally:
        _actor.reset(before)


def actor() -> str:
    return _actor.get()()


def record(study_id: int, text: str, annotator: Annotator | None = None, by: str = "") -> None:
    """Call it inside the verb's transaction. `text` must hold no outside id, token or link."""
    with writing():
        Event.objects.create(study_id=study_id, actor=by or actor(), text=text, annotator=annotator)
