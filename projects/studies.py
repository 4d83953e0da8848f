"""Finding and making studies."""

from contextlib import AbstractContextManager
from itertools import count

from django.utils.text import slugify

from projects.errors import InputError, quoted, suggestion
from projects.keys import check_key
from projects.models import Lead, Membership, Study
from projects.text import storable
from projects.transactions import exclusive, writing


def find_study(key: str) -> Study:
    study = Study.objects.filter(key=key).first() if storable(key) else None
    if study is None:
        hint = suggestion(key, Study.objects.values_list("key", flat=True))
        raise InputError(f"there is no study {quoted(key)}. {hint}")
    return study


def create_study(key: str, title: str, owner: Lead | None = None) -> Study:
    """With no owner given, the study is the operator's, now or when that account is made."""
    with writing():
        study = Study.objects.create(key=check_key(key), title=title)
        if owner := owner or Lead.objects.filter(is_operator=True).first():
            Membership.objects.create(study=study, lead=owner, role=Membership.Role.OWNER)
    return study


def start_study(title: str, owner: Lead) -> Study:
    """Makes a study under a key that follows from its title."""
    stem = slugify(title)[:50].strip("-_") or "study"
    with exclusive("study keys"):
        taken = set(Study.objects.filter(key__startswith=stem).values_list("key", flat=True))
        keys = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
        return create_study(next(key for key in keys if key not in taken), title, owner)


def changing(key: str) -> AbstractContextManager[None]:
    """One load, import or advance at a time for a study. Annotators never wait for this."""
    return exclusive(f"study {key}")
