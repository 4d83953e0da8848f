"""A pair as an item: two systems' outputs for one input."""

from collections.abc import Sequence
from typing import NamedTuple

from manyvoices.records import ItemRecord
from manyvoices.scoring.preferences.samples import Content
from manyvoices.text.strings import digest

# The round of a pair that came with an import. Those that a stage makes start at 1.
IMPORTED = 0


class Side(NamedTuple):
    system: str
    # The output's index among the system's samples for the input.
    sample: int
    output: Content


def pair_item(
    input_id: str, shown: Content, sides: Sequence[Side], round_number: int, selected_by: str = ""
) -> ItemRecord:
    """`sides` are in the order of the systems' names."""
    checksum = digest([input_id, shown, sides])
    # The hash decides which side is `a`, so that neither side is favoured by names.
    systems, samples, (a, b) = zip(*sides[:: 1 if checksum[-1] < "8" else -1], strict=True)
    parts = {"input": shown, "a": a, "b": b}
    return ItemRecord(
        f"{input_id}/{checksum[:12]}",
        {name: x.text for name, x in parts.items()},
        {"input_id": input_id, "systems": [*systems], "samples": [x + 1 for x in samples]}
        | {"round": round_number, "selected_by": selected_by},
        {name: x.file for name, x in parts.items() if x.file},
    )


def outputs_in(item: ItemRecord) -> dict[str, Content]:
    """The two outputs by their systems, with that of the side `a` first."""
    shown = (Content(item.fields[side], item.media.get(side, "")) for side in "ab")
    return dict(zip(item.private["systems"], shown, strict=True))


def pair_identity(item: ItemRecord) -> str:
    """Equal for pairs of the same outputs, whatever their keys and their samples' numbers."""
    return digest([item.private["input_id"], sorted(outputs_in(item).items())])


def only_holds_votes(item: ItemRecord) -> bool:
    """Whether an import made it, for votes that fit no pair of the stage's. Nobody is asked it."""
    return bool(item.private.get("only_imported"))
