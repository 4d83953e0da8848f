"""Finds, creates, edits and locks studies."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from typing import Any

from django.utils.text import slugify

from manyvoices.errors import InputError, quoted, suggestion
from manyvoices.keys import check_key
from manyvoices.text.strings import storable
from projects.database.transactions import named_lock, write_transaction
from projects.models import Lead, Membership, Study


def find_study(key: str) -> Study:
    studies = Study.objects.exclude(state=Study.State.DELETING)
    study = studies.filter(key=key).first() if storable(key) else None
    if study is None:
        hint = suggestion(key, studies.values_list("key", flat=True))
        raise InputError(f"there is no study {quoted(key)}. {hint}")
    return study


def create_study(key: str, title: str, owner: Lead | None = None) -> Study:
    """With no owner given, the operator owns the study, as soon as that account exists."""
    with write_transaction():
        study = Study.objects.create(key=check_key(key), title=title)
        if owner := owner or Lead.objects.filter(is_operator=True).first():
            Membership.objects.create(study=study, lead=owner, role=Membership.Role.OWNER)
    return study


def start_study(title: str, owner: Lead, key: str = "") -> Study:
    """Makes a study under the key given, or under one that follows from its title."""
    stem = slugify(title)[:50].strip("-_") or "study"
    with named_lock("study keys"):
        if key and Study.objects.filter(key=key).exists():
            raise InputError(f"the key {quoted(key)} is taken. Choose another.")
        taken = set(Study.objects.filter(key__startswith=stem).values_list("key", flat=True))
        keys = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
        return create_study(key or next(x for x in keys if x not in taken), title, owner)


@contextmanager
def new_study_transaction() -> Iterator[None]:
    """Wraps creating a study and queueing the job that fills it, so both happen or neither does."""
    with named_lock("study keys"), write_transaction():
        yield


def describe_study(study: Study, title: str, description: str) -> None:
    with write_transaction():
        study.title, study.description = title, description
        study.save(update_fields=["title", "description"])


def set_credits(study: Study, credits: dict[str, Any]) -> None:
    with write_transaction():
        study.credits = study.credits | credits
        study.save(update_fields=["credits"])


def set_language(study: Study, language: str, phrases: dict[str, str]) -> None:
    with write_transaction():
        study.language, study.phrases = language, phrases
        study.save(update_fields=["language", "phrases"])


def study_lock(key: str) -> AbstractContextManager[None]:
    """Allows one load, import or advance at a time in a study. Annotators never wait for it."""
    return named_lock(f"study {key}")


@contextmanager
def active_study_lock(key: str) -> Iterator[None]:
    """Takes `study_lock`, and raises InputError if the study is archived or being deleted."""
    with study_lock(key):
        if study := Study.objects.filter(key=key).exclude(state=Study.State.ACTIVE).first():
            raise InputError(
                f"the study {key} is archived. An owner can restore it on its Manage page."
                if study.state == Study.State.ARCHIVED
                else f"the study {key} is being deleted. Use another key, or wait for the server."
            )
        yield
