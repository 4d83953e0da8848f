"""What coders wrote beside their codes: memos, and codes that they propose."""

from django.db.models import Q, QuerySet

from annotation.models import Judgement, Stage
from annotation.privacy.search import find_judgements
from manyvoices.text.strings import fold


def memos(stage: Stage) -> QuerySet[Judgement]:
    """Lists the newest first. Recoding keeps the old memo, but a revision replaces it."""
    found = find_judgements(stage, {}).filter(round__in=stage.rounds.exclude(purpose="model"))
    found = found.exclude(status=Judgement.Status.SUPERSEDED, outdated=0)
    return found.filter(Q(answer__has_key="memo") | Q(answer__has_key="proposal")).reverse()


def proposals(stage: Stage) -> list[list[Judgement]]:
    """Groups proposals by name, commonest first. Names that a version has used are left out."""
    used = {fold(x["label"]) for each in stage.protocols.all() for x in each.settings["codes"]}
    groups: dict[str, list[Judgement]] = {}
    for judgement in memos(stage).filter(answer__has_key="proposal"):
        groups.setdefault(fold(judgement.answer["proposal"]["label"]), []).append(judgement)
    return sorted(
        (same for name, same in groups.items() if name not in used), key=len, reverse=True
    )
