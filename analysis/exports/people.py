"""Annotators as an export shows them, and the key that leads back to who they are."""

import hmac
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from annotation.models import Exclusion, Link, Visit
from annotation.records import JSON
from annotation.releases.schema import FEWEST_HOLDERS, POOLED
from projects import audit
from projects.models import Annotator, Study

Kind = Annotator.Kind


class People:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.everybody = {
            x.pk: x for x in study.annotators.select_related("identity").order_by("pk")
        }
        self.names = _pseudonyms(study, list(self.everybody.values()))
        self.renamed = {x.pseudonym: self.names[pk] for pk, x in self.everybody.items()}
        self._standing = list(
            study.exclusions.filter(undone=None).values_list("scope", "annotator")
        )
        # Those who asked for their answers to be removed.
        self.removed = {x for scope, x in self._standing if scope == Exclusion.Scope.WITHDRAWAL}

    def secrets(self) -> set[str]:
        """Ids, tokens and codes that somebody may have typed or pasted into a text."""
        visits = Visit.objects.filter(link__stage__study=self.study)
        links = Link.objects.filter(stage__study=self.study)
        endings = (x for link in links for x in link.settings.get("outcomes", {}).values())
        codes = self.study.stages.values_list("completion_code", "exit_code")
        return {
            *(x["code"] for x in endings),
            *(x for row in codes for x in row),
            *(x.identity.outside_id for x in self.everybody.values() if x.identity),
            *(name for name, public in self.renamed.items() if name != public),
            *links.values_list("token", flat=True),
            *(x for row in visits.values_list("outside_study", "session") for x in row),
        }

    def reason(self, exclusion: Exclusion) -> str:
        """A lead may have written the person's id or name into it."""
        text, person = exclusion.reason, self.everybody.get(exclusion.annotator_id or 0)
        for name in (
            (person.pseudonym, person.identity and person.identity.outside_id) if person else ()
        ):
            if person and isinstance(name, str):
                text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", self.names[person.pk], text)
        return text

    def attributes(self, among: Mapping[int, int]) -> dict[str, JSON]:
        """Of those who have a judgement, with rare values pooled."""
        held = {pk: {k: v for k, v in self.everybody[pk].attributes.items() if v} for pk in among}
        counts = Counter(pair for own in held.values() for pair in own.items())
        return {
            self.names[pk]: {
                k: v if counts[k, v] >= FEWEST_HOLDERS else POOLED for k, v in sorted(own.items())
            }
            for pk, own in sorted(held.items())
            if own
        }

    def rows(
        self, counted: Mapping[int, int], attributes: Mapping[str, JSON]
    ) -> Sequence[Sequence[Any]]:
        """In the order of their pseudonyms, which tells nothing of when they came."""
        out = {x for scope, x in self._standing if scope == Exclusion.Scope.ANNOTATOR}
        return sorted(
            (name, self.everybody[pk].kind, n, pk in out, attributes.get(name))
            for pk, n in counted.items()
            if (name := self.names[pk])
        )


def _pseudonyms(study: Study, everybody: Sequence[Annotator]) -> dict[int, str]:
    """People whom a file named get pseudonyms in the same order, on which seeded results depend."""
    names = {x.pk: x.pseudonym for x in everybody}
    people = (x.pk for x in everybody if x.kind == Kind.PERSON)
    named = sorted(
        (x for x in people if not re.fullmatch("p-[0-9a-f]{12}", names[x])), key=names.__getitem__
    )
    drawn = (hmac.digest(study.salt.encode(), b"%d" % n, "sha256") for n in range(len(named)))
    return names | dict(zip(named, sorted(f"p-{x[:6].hex()}" for x in drawn), strict=True))


def identity_rows(study: Study) -> Iterator[Sequence[str]]:
    """For owners alone. The first row is the header."""
    audit.record(study.pk, "Downloaded the key to annotators' identities.")
    people = People(study)
    yield "annotator", "platform", "id"
    for pk, each in sorted(people.everybody.items(), key=lambda x: people.names[x[0]]):
        if each.identity:
            yield people.names[pk], each.identity.platform, each.identity.outside_id
        elif each.pseudonym != people.names[pk]:
            yield people.names[pk], "file", each.pseudonym
