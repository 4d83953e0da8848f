"""All that a set of files changes in a study, worked out and checked before anything is written."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotation.elsewhere.pyramids import Material
from annotation.ingesting.pyramids.chain import Chain, find_chain
from annotation.ingesting.pyramids.corpus import Corpus
from annotation.ingesting.pyramids.judging import Judged, new_markings, new_votes
from projects.feedback import Feedback


@dataclass(frozen=True)
class Plan:
    stage_key: str | None
    chain: Chain
    corpus: Corpus
    markings: Judged
    votes: Judged


def make_plan(
    materials: Sequence[Material], key: str, stage_key: str | None, pattern: str, feedback: Feedback
) -> Plan:
    chain = find_chain(key, stage_key)
    corpus = Corpus(chain.get("pyramid"), feedback)
    corpus.add(materials, pattern)
    markings = new_markings(chain.get("marking"), corpus, feedback)
    tables = [x for x in materials if x.votes]
    votes = new_votes(key, chain.get("presence"), corpus, tables, feedback)
    return Plan(stage_key, chain, corpus, markings, votes)
