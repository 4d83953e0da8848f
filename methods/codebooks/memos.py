"""What coders wrote beside their codes: memos, and codes that they propose."""

from django.db.models import Q, QuerySet

from annotation.models import Judgement, Stage
from annotation.privacy.search import find_judgements
from manyvoices.text.strings import fold


def memos(stage: Stage) -> QuerySet[Judgement]:
    """Newest first. Those of a judgement that was recoded stay, and of one that was revised go."""
    found = find_judgements(stage, {}).filter(round__in=stage.rounds.exclude(purpose="model"))
    found = found.exclude(status=Judgement.Status.SUPERSEDED, outdated=0)
    return found.filter(Q(answer__has_key="memo") | Q(answer__has_key="proposal")).reverse()


def proposals(stage: Stage) -> list[list[Judgement]]:
    """By name, the commonest first, apart from names that some version has had."""
    had = {fold(x["label"]) for each in stage.protocols.all() for x in each.settings["codes"]}
    named: dict[str, list[Judgement]] = {}
    for each in memos(stage).filter(answer__has_key="proposal"):
        named.setdefault(fold(each.answer["proposal"]["label"]), []).append(each)
    return sorted((own for name, own in named.items() if name not in had), key=len, reverse=True)
