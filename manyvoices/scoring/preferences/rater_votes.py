"""Reads people's votes on systems' outputs, for the consistency of each rater."""

from collections.abc import Mapping

import numpy as np

from manyvoices.errors import listed
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.preferences.samples import Input
from manyvoices.scoring.preferences.tables import SCORES, read_preferences
from manyvoices.scoring.preferences.vote_columns import VoteOptions
from manyvoices.scoring.preferences.votes import Vote


def read_rater_votes(
    source: Source, inputs: Mapping[str, Input], options: VoteOptions, feedback: ProgressReporter
) -> list[tuple[str, Vote]]:
    """Returns each vote on these outputs with its annotator. A prompt is an input's id or text."""
    read = read_preferences(source, feedback, options)
    annotator = read.table.column(read.columns.annotator or "annotator", option="--annotator")
    prompt = read.table.column(read.columns.prompt or "prompt", option="--prompt")
    no_prompt, no_annotator = read.prompts.codes < 0, read.annotators.codes < 0
    read.refuse(
        no_prompt | no_annotator,
        lambda vote: f"the {annotator if no_annotator[vote] else prompt} is empty.",
    )
    ids = {x.content.text.strip(): key for key, x in inputs.items()} | {x: x for x in inputs}
    keys = read.prompts.mapped([ids.get(x) for x in read.prompts.values], object)
    left, right = (np.array(read.systems, object)[side] for side in (read.left, read.right))
    votes = list(map(Vote, left, right, SCORES[read.outcomes].tolist(), keys))
    known = [
        bool(key) and inputs[key].samples.keys() >= {*vote[:2]}
        for key, vote in zip(keys, votes, strict=True)
    ]
    if not any(known):
        raise source.error(
            "no vote has a prompt and two systems that are among the outputs, whose inputs have "
            f"the ids {listed(inputs, 3)}."
        )
    read.without(~np.array(known), "whose prompt or system is not among the outputs", feedback)
    raters = read.annotators.mapped(read.annotators.values, object)
    return [(raters[n], votes[n]) for n in np.flatnonzero(known)]
