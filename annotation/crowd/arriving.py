"""Turns somebody who follows a link into an annotator of its stage."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass

from django.db import IntegrityError

from annotation.crowd import pool
from annotation.crowd.links import live_links
from annotation.crowd.platforms import LinkOptions
from annotation.models import Enrolment, Link, Visit
from projects.errors import InputError
from projects.models import Annotator, Identity
from projects.prolific import signing
from projects.transactions import writing

_PLACEHOLDER = re.compile(r"\{.*\}|%\w+%|^\[.*\]$|^<[^<>=]*>$|^[xX]{4,}$")


class Revoked(InputError):
    pass


@dataclass(frozen=True)
class Caller:
    """What an address says about the person. All of it is empty for a stranger."""

    platform: str = ""
    id: str = ""
    study: str = ""
    session: str = ""
    verified: bool = False


def arrive(link: Link, query: Mapping[str, str], pseudonym: str, address: str) -> Enrolment:
    """`pseudonym` is from the browser's cookie, if it has one. `address` is the link's own."""
    stage = link.stage
    known = stage.study.annotators.filter(pseudonym=pseudonym).first() if pseudonym else None
    caller, identity = _caller(link, query, known, address), None
    if caller.id:
        identity = Identity.objects.filter(platform=caller.platform, outside_id=caller.id).first()
        known = stage.study.annotators.filter(identity=identity).first() if identity else None
        if known and not caller.verified and _came_signed(link, known):
            raise InputError(signing.UNSIGNED)
    elif not known and link.live and link.kind == Link.Kind.PLATFORM:
        raise _unfilled(link.options.parameters[0])
    elif not known and link.live and stage.has_rules:
        raise InputError(
            "This study can only admit people whom it can tell apart. Use the link that you were "
            "invited with."
        )

    visit = _last_visit(link, known, caller) if known else None
    if visit and visit.enrolment.halted == pool.why_halted(visit.enrolment.annotator):
        return visit.enrolment
    if not (visit or link.live):
        raise Revoked("Ask whoever sent it for a new one.")
    if not (known or identity):
        try:
            return _welcome(link, caller)
        except IntegrityError:  # Another tab with the same id came first.
            if not caller.id:
                raise
    with writing():
        annotator = known or _admit(stage.study_id, caller)
        enrolment, _ = Enrolment.objects.get_or_create(stage=stage, annotator=annotator)
        if not visit:
            ids = {"outside_study": caller.study, "session": caller.session}
            enrolment.visits.get_or_create(link=link, **ids, defaults={"verified": caller.verified})
    # Asked outside the transaction, which everybody in a launch waits for.
    if enrolment.halted != pool.why_halted(annotator):
        with writing():
            pool.halt(annotator)
    return enrolment


def _last_visit(link: Link, annotator: Annotator, caller: Caller) -> Visit | None:
    visits = Visit.objects.filter(link=link, enrolment__annotator=annotator)
    if caller.id and link.live:
        visits = visits.filter(outside_study=caller.study, session=caller.session)
    return visits.select_related("enrolment__annotator").last()


def _caller(link: Link, query: Mapping[str, str], known: Annotator | None, address: str) -> Caller:
    if link.kind == Link.Kind.PERSONAL:
        return (
            Caller(link.identity.platform, link.identity.outside_id) if link.identity else Caller()
        )
    options = link.options if link.settings else LinkOptions(key="own", platform="prolific")
    # Sona's code stands for one sign-up, and another school may give out the same.
    platform = f"sona:{link.stage_id}" if options.platform == "sona" else options.platform
    if not options.signed:
        return Caller(platform, *_ids(options, query))
    try:
        token = query.get("prolific_token", "")
        claims = signing.signed_parameters(token, address, options.workspace)
    except InputError:
        # A signature lasts two minutes. After that the cookie stands for the person.
        own = known.identity.outside_id if known and known.identity else ""
        if known and _ids(options, query)[0] in ("", own):
            return Caller()
        raise
    return Caller(platform, *_ids(options, claims), verified=True)


def _came_signed(link: Link, annotator: Annotator) -> bool:
    """If so, their id alone must not get anybody in through another link of the stage."""
    signed = live_links(link.stage).filter(settings__signed=True)
    return signed.filter(visits__verified=True, visits__enrolment__annotator=annotator).exists()


def _ids(options: LinkOptions, query: Mapping[str, str]) -> tuple[str, str, str]:
    given = {name.lower(): value.strip() for name, value in query.items()}
    person, study, session = (
        given.get(name.lower()) if name else None for name in options.parameters
    )
    for name, value in zip(
        options.parameters, (person, study or None, session or None), strict=True
    ):
        if value is not None and (
            not value or len(value) > 200 or not value.isprintable() or _PLACEHOLDER.search(value)
        ):
            raise _unfilled(name)
    return (person, study or "", session or "") if person else ("", "", "")


def _unfilled(parameter: str) -> InputError:
    return InputError(
        f"The link should carry an id in {parameter}, but that was never filled in. Open the "
        "study from the site where you were invited."
    )


def _welcome(link: Link, caller: Caller) -> Enrolment:
    """Most of a launch are strangers, of whom there is nothing to look up."""
    identity = Identity(platform=caller.platform, outside_id=caller.id) if caller.id else None
    annotator = Annotator(
        study_id=link.stage.study_id, identity=identity, pseudonym=_new_pseudonym()
    )
    enrolment = Enrolment(stage=link.stage, annotator=annotator)
    ids = {"outside_study": caller.study, "session": caller.session}
    visit = Visit(enrolment=enrolment, link=link, verified=caller.verified, **ids)
    with writing():
        for row in filter(None, (identity, annotator, enrolment, visit)):
            row.save()
    return enrolment


def _admit(study_id: int, caller: Caller) -> Annotator:
    identity, _ = Identity.objects.get_or_create(platform=caller.platform, outside_id=caller.id)
    return Annotator.objects.get_or_create(
        study_id=study_id, identity=identity, defaults={"pseudonym": _new_pseudonym()}
    )[0]


def _new_pseudonym() -> str:
    return f"p-{secrets.token_hex(6)}"
