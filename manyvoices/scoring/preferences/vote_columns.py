"""Finds the columns of a table of votes, by their usual names or by those that the user gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from manyvoices.errors import InputError, quoted
from manyvoices.tables.systems import bare_name
from manyvoices.tables.table import Table
from manyvoices.text.strings import fold

# Spaces, hyphens and underscores in a name do not matter. Where several fit, the first is taken.
SIDES = {
    "left": "right",
    **{f"{noun}_{x}": f"{noun}_{y}" for noun in ("model", "system") for x, y in ("ab", "12")},
    **{f"left_{noun}": f"right_{noun}" for noun in ("model", "system")},
}
# Chatbot Arena's earliest battles have `win`.
WINNER = ("winner", "win")
# Arena's 55k data set marks the winner with a 1 in one of these.
WINNER_FLAGS = ("winner_model_a", "winner_model_b", "winner_tie")
INPUT_ID = ("question_id", "prompt_id", "input_id")
INPUT_TEXT = ("prompt", "input", "question", "instruction")
PROMPT = ("prompt", *INPUT_ID, *INPUT_TEXT[1:])
# Arena's 140k data set names nobody, but the votes of one session are one person's.
ANNOTATOR = (
    *("annotator", "judge", "worker", "rater", "judge_hash"),
    *("annotator_id", "worker_id", "rater_id", "evaluation_session_id"),
)
TEXTS = {
    "left_text": "right_text",
    **{f"{noun}_a": f"{noun}_b" for noun in ("response", "output", "conversation")},
}
WINNER_CODES_HELP = (
    "what stands for a win on the left, a win on the right and a tie, such as 1 0 0.5; or `names`"
)
_USUAL = (*SIDES, *SIDES.values(), *WINNER, *WINNER_FLAGS, *PROMPT, *ANNOTATOR)


@dataclass(frozen=True)
class VoteOptions:
    """What the user has said about a table. A column that is empty here has a usual name."""

    left: str = ""
    right: str = ""
    winner: str = ""
    prompt: str = ""
    annotator: str = ""
    # What stands for a win of the left system, of the right one and for a tie, or just "names".
    winner_codes: Sequence[str] = ()

    @property
    def expected_columns(self) -> set[str]:
        """The names by which `read_table` tells the header."""
        given = (self.left, self.right, self.winner, self.prompt, self.annotator)
        usual = {name.replace("_", gap) for name in _USUAL for gap in "_ "}
        return usual | {fold(name) for name in given if name}


@dataclass(frozen=True)
class VoteColumns:
    """The table's own names for its columns. An empty one is not there."""

    left: str
    right: str
    # One column, or the flags of a win on the left, a win on the right and perhaps a tie.
    winner: Sequence[str]
    prompt: str
    annotator: str


def vote_columns(table: Table, options: VoteOptions) -> VoteColumns:
    def required(given: str, usual: Sequence[str], option: str) -> str:
        name = fold(given) or usual_column(table, usual)
        return table.column(*([name] if name else usual[:2]), option=option)

    def optional(given: str, usual: Sequence[str], option: str) -> str:
        return required(given, usual, option) if given else usual_column(table, usual)

    whole = [name for name, other in SIDES.items() if usual_column(table, [other])]
    left = required(options.left, list(dict.fromkeys([*whole, *SIDES])), "--left")
    opposite = [other for name, other in SIDES.items() if bare_name(name) == bare_name(left)]
    right = required(options.right, opposite or list(SIDES.values()), "--right")
    if left == right:
        raise InputError(f"{table.name}: the column {quoted(left)} cannot be both sides.")
    flags = [usual_column(table, [name]) for name in WINNER_FLAGS]
    if all(flags[:2]) and not (options.winner or usual_column(table, WINNER)):
        winner = list(filter(None, flags))
    else:
        winner = [required(options.winner, WINNER, "--winner")]
    prompt = optional(options.prompt, PROMPT, "--prompt")
    return VoteColumns(
        left, right, winner, prompt, optional(options.annotator, ANNOTATOR, "--annotator")
    )


def usual_column(table: Table, names: Iterable[str]) -> str:
    """The table's spelling of the first of these columns that it has, or ""."""
    spelled = {bare_name(column): column for column in reversed(table.columns)}
    found = (name if name in table.columns else spelled.get(bare_name(name)) for name in names)
    return next(filter(None, found), "")
