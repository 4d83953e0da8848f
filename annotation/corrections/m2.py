"""M2 files, and text files with a line for each sentence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from annotation.corrections.edits import Edit
from projects.feedback import Feedback
from projects.files.source import Source


@dataclass(frozen=True)
class Block:
    tokens: Sequence[str]
    # By annotator. There is always one, if only with no edits.
    golds: Sequence[Sequence[Edit]]


def is_m2(source: Source) -> bool:
    return source.name.lower().endswith(".m2")


def read_lines(source: Source) -> list[str]:
    return source.text().removesuffix("\n").split("\n")


def read_m2(source: Source, feedback: Feedback) -> list[Block]:
    raise NotImplementedError


def write_m2(blocks: Iterable[Block]) -> str:
    raise NotImplementedError
