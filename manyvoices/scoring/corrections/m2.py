"""M2 files, and text files with a line for each sentence."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from manyvoices.errors import InputError, listed, quoted, refuse
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.corrections.edits import Edit

_NONE = "-NONE-"
_NOOP = Edit(-1, -1, ("",), "noop")
_LAYOUT = "A start end|||type|||correction|||REQUIRED|||-NONE-|||annotator"
# Any extra bars belong to the correction.
_FIELDS = re.compile(r"A\s([^|]*)\|{3}([^|]*)\|{3}(.*)\|{3}[^|]*\|{3}([^|]*)\|{3}([^|]*)")
# In the comment field, which other scorers do not read: an edit's `output_start`.
_OUTPUT_START = re.compile(r"output:([0-9]{1,9})")
# ChERRANT writes each annotator's corrected sentence above their edits. Where it can be reached by
# several equally cheap sets of edits, each has such a line: T0-A0, T0-A1 and so on.
_TARGET = re.compile(r"T[0-9]+(?:-A([0-9]{1,9}))?")
_SPAN = re.compile(r"\s*(-?[0-9]{1,9})\s+(-?[0-9]{1,9})\s*")
_LOOKS_LIKE_M2 = re.compile(r"\s*+(?:S(?: .*)?\n\s*+)++A -?[0-9]+ -?[0-9]+\|{3}")
# M2 has no escapes, so a backslash is put after the first of two bars, and after a literal -NONE-.
_UNSAFE = re.compile(r"\|(?=\\*\|)|^-NONE-(?=\\*$)")
_ESCAPED = re.compile(r"(\|(?=\\+\|)|^-NONE-(?=\\+$))\\")


@dataclass(frozen=True)
class M2Block:
    tokens: Sequence[str]
    # The edits by annotator. There is always one annotator, even if they have no edits.
    golds: Sequence[Sequence[Edit]]


def is_m2(source: Source) -> bool:
    if source.name.lower().endswith(".m2"):
        return True
    try:
        # Any file may be offered, and a large one is not decoded just to be turned down.
        starts_right = source.content[:99].lstrip(b"\0\xef\xbb\xbf\xfe\xff \t\r\n").startswith(b"S")
        return starts_right and bool(_LOOKS_LIKE_M2.match(source.text()))
    except InputError:
        return False


def read_lines(source: Source) -> list[str]:
    return source.text(blank=True).removesuffix("\n").split("\n")


def read_m2(source: Source, feedback: ProgressReporter) -> list[M2Block]:
    """A sentence's annotators are in the order of their numbers.

    Each of ChERRANT's sets of edits is a gold of its own, as a system need make only one of them.
    """
    blocks: list[tuple[list[str], dict[tuple[int, int], list[Edit]]]] = []
    problems, dropped, alignment = [], [], 0
    for number, line in enumerate(map(str.strip, source.text().split("\n")), 1):
        try:
            if (words := line.split())[:1] == ["S"]:
                blocks.append((words[1:], {}))
                alignment = 0
            elif words and (target := _TARGET.fullmatch(words[0])):
                alignment = int(target[1] or 0)
            elif words and words[0] != "I":  # The official scorer passes over I lines too.
                annotator, edit = _annotation(line)
                if not blocks:
                    raise InputError("has an edit before any sentence. Put its S line above it.")
                tokens, golds = blocks[-1]
                own = golds.setdefault((annotator, alignment), [])
                if edit.end > len(tokens):
                    dropped.append(number)
                elif edit != _NOOP:
                    own.append(edit)
        except InputError as error:
            problems.append(str(source.error(str(error), f"line {number}")))
    refuse(problems)
    if dropped:
        place = f"{'lines' if len(dropped) > 1 else 'line'} {listed(dropped)}"
        feedback.note(f"{source.name}, {place}: edits past their sentence's end are dropped.")
    return [M2Block(tokens, [golds[x] for x in sorted(golds)] or [[]]) for tokens, golds in blocks]


def write_m2(blocks: Iterable[M2Block]) -> str:
    lines = []
    for block in blocks:
        lines.append(" ".join(["S", *block.tokens]))
        for annotator, gold in enumerate(block.golds):
            for edit in gold or [_NOOP]:
                correction = _NONE if edit == _NOOP else _correction(edit.alternatives)
                comment = _NONE if edit.output_start is None else f"output:{edit.output_start}"
                fields = f"A {edit.start} {edit.end}", edit.kind, correction, "REQUIRED", comment
                lines.append("|||".join([*fields, str(annotator)]))
        lines.append("")
    return "".join(f"{line}\n" for line in lines)


def _annotation(line: str) -> tuple[int, Edit]:
    """Parses an A line into its annotator and edit. The caller adds the place to any InputError."""
    if line.split()[0] != "A":
        raise InputError(f"{quoted(line)} begins with neither 'S ' nor 'A ', so is not M2.")
    if not (fields := _FIELDS.fullmatch(line)):
        raise InputError(f"an edit needs six fields: {_LAYOUT}")
    span, kind, correction, comment, annotator = map(str.strip, fields.groups())
    if not (offsets := _SPAN.fullmatch(span)):
        raise InputError(f"the span {quoted(span)} is not two whole numbers.")
    if not re.fullmatch("[0-9]{1,9}", annotator):
        raise InputError(f"the annotator {quoted(annotator)} is not a whole number.")
    start, end = map(int, offsets.groups())
    if kind == _NOOP.kind or start == end == -1:
        return int(annotator), _NOOP
    if not 0 <= start <= end:
        cause = "is negative" if start < 0 else "ends before it starts"
        raise InputError(f"the span {quoted(span)} {cause}.")
    texts = (" ".join(x.split()) for x in correction.split("||"))
    alternatives = ("" if x == _NONE else _ESCAPED.sub(r"\1", x) for x in texts)
    output_start = int(place[1]) if (place := _OUTPUT_START.fullmatch(comment)) else None
    return int(annotator), Edit(start, end, tuple(alternatives), kind, output_start)


def _correction(alternatives: Sequence[str]) -> str:
    """A deletion is an empty field, as ERRANT takes -NONE- for a word."""
    if list(alternatives) == [""]:
        return ""
    # Among several alternatives, an empty one would run into the bars of the layout.
    texts = (_UNSAFE.sub(r"\g<0>\\", x) or _NONE for x in alternatives)
    # A space, which readers strip, keeps a bar apart from those of the layout.
    return "||".join(" " * x.startswith("|") + x + " " * x.endswith("|") for x in texts)
