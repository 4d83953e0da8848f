"""Turns someone who follows a link into an annotator of the study."""

import re
import secrets
from collections.abc import Mapping

from projects.errors import InputError, quoted
from projects.models import Annotator, Identity
from projects.transactions import writing

# The query parameter that names a person, and the platform that the name belongs to.
PLATFORMS = {"PROLIFIC_PID": "prolific"}
_PLACEHOLDER = re.compile(r"\{\{.*\}\}|\$\{.*\}|%\w+%|\{\w+\}")


def outside_identity(query: Mapping[str, object]) -> tuple[str, str] | None:
    """The platform and id in a link's query, if it has one."""
    for parameter, platform in PLATFORMS.items():
        if parameter in query:
            value = str(query[parameter]).strip()
            if not value or _PLACEHOLDER.search(value):
                raise InputError(
                    f"The link should carry your id in {parameter}, but that was never filled in. "
                    "Open the study from the site where you were invited."
                )
            if len(value) > 200 or not value.isprintable():
                raise InputError(f"{quoted(value)} in {parameter} is not a usable id.")
            return platform, value
    return None


def admit(study_id: int, outside: tuple[str, str] | None) -> Annotator:
    """The annotator with this outside identity, or a new one."""
    pseudonym = f"p-{secrets.token_hex(6)}"
    with writing():
        if outside is None:
            return Annotator.objects.create(study_id=study_id, pseudonym=pseudonym)
        identity, _ = Identity.objects.get_or_create(platform=outside[0], outside_id=outside[1])
        annotator, _ = Annotator.objects.get_or_create(
            study_id=study_id, identity=identity, defaults={"pseudonym": pseudonym}
        )
        return annotator
