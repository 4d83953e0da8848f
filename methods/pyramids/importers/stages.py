"""The three stages that pyramids, markings and votes go into."""

from annotation.models import Stage
from annotation.stages import lifecycle
from manyvoices.errors import InputError, listed
from projects.models import Study

# The key that a new stage of each type gets.
KEYS = {"pyramid": "pyramids", "marking": "marks", "presence": "lite"}
# By type, those that exist.
Chain = dict[str, Stage]


def has_chain(study: str) -> bool:
    return Stage.objects.filter(study__key=study, type="pyramid").exists()


def find_chain(study: str, key: str | None) -> Chain:
    """`key` may name any of the three, or a `pyramid` stage to make."""
    existing = Stage.objects.filter(study__key=study)
    found = list(existing.filter(key=key) if key else existing.filter(type="pyramid"))
    if len(found) > 1:
        raise InputError(f"say with --stage which stage is meant: {listed(x.key for x in found)}.")
    if not found:
        return {}
    [stage] = found
    if stage.type not in KEYS:
        raise InputError(f"the files are for pyramids, but {key!r} is a {stage.type} stage.")
    return {x.type: x for x in (stage.root, *stage.root.followers.reverse(), stage)}


def complete(study: Study, chain: Chain, key: str | None) -> Chain:
    chain = dict(chain)
    for type_ in (x for x in KEYS if x not in chain):
        taken = set(study.stages.values_list("key", flat=True))
        stem = (key if type_ == "pyramid" else None) or KEYS[type_]
        keys = [stem, *(f"{stem}-{n + 2}" for n in range(len(taken)))]
        free = next(x for x in keys if x not in taken)
        chain[type_] = lifecycle.create_stage(study, free, type_, chain.get("pyramid"))
    return chain
