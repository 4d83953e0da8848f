"""A study's audit log. Middleware sets the actor, so code that records an event need not."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from projects.database.transactions import write_transaction
from projects.models import Annotator, Event

_actor: ContextVar[Callable[[], str]] = ContextVar("actor", default=lambda: "a command or job")


@contextmanager
def set_actor(name: Callable[[], str]) -> Iterator[None]:
    """Credits events to `name()`, which is called lazily because most requests record nothing."""
    before = _actor.set(name)
    try:
        yield
    finally:
        _actor.reset(before)


def actor() -> str:
    return _actor.get()()


def record(study_id: int, text: str, annotator: Annotator | None = None, by: str = "") -> None:
    """Call it in the transaction of the change. `text` must hold no outside id, token or link."""
    with write_transaction():
        Event.objects.create(study_id=study_id, actor=by or actor(), text=text, annotator=annotator)
