"""All that a set of files changes in a study, worked out and checked before anything is written."""

from collections.abc import Sequence
from dataclasses import dataclass

from manyvoices.progress import ProgressReporter
from methods.pyramids.importers.corpus import Corpus
from methods.pyramids.importers.judgements import PlannedJudgements, new_markings, new_votes
from methods.pyramids.importers.reader import PyramidFile
from methods.pyramids.importers.stages import Chain, find_chain


@dataclass(frozen=True)
class ImportPlan:
    stage_key: str | None
    chain: Chain
    corpus: Corpus
    markings: PlannedJudgements
    votes: PlannedJudgements


def make_plan(
    materials: Sequence[PyramidFile],
    key: str,
    stage_key: str | None,
    pattern: str,
    feedback: ProgressReporter,
) -> ImportPlan:
    chain = find_chain(key, stage_key)
    corpus = Corpus(chain.get("pyramid"), feedback)
    corpus.add(materials, pattern)
    markings = new_markings(chain.get("marking"), corpus, feedback)
    tables = [x for x in materials if x.votes]
    votes = new_votes(key, chain.get("presence"), corpus, tables, feedback)
    return ImportPlan(stage_key, chain, corpus, markings, votes)
