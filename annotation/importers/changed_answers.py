"""Decides what it means that a file has other answers than the stage, or finds that it cannot."""

from collections import defaultdict
from datetime import timedelta
from enum import Enum, auto

from annotation.importers.matching import FileMatcher
from annotation.importers.plan import ChangedAnswers, JudgementRow

# A file is a corrected copy if it repeats this many judgements for each one that it changes. People
# who judge again seldom agree with themselves so well.
KNOWN_PER_CORRECTION = 9
# In a small file, it is enough that so few are changed and that twice as many are not.
FEW_CORRECTIONS = 2
# A tool sets the two times of a new piece of work within this much of each other.
UNEDITED = timedelta(seconds=1)


class Fate(Enum):
    NEW = auto()
    KNOWN = auto()
    CORRECTION = auto()
    OUTDATED = auto()
    UNDECIDED = auto()


class _Difference(Enum):
    """How a file's judgement stands to the stored one that it was matched with."""

    NONE = auto()
    ADDS_ANSWERS = auto()
    # The tool's id or the time shows that it is the same piece of work.
    EDITED = auto()
    # Its tool changed it before it changed the stored one.
    OLDER = auto()
    # It is probably older: it has an answer that was corrected, or it has never been edited.
    UNDOES_EDIT = auto()
    OTHER_ANSWER = auto()
    OTHER_TIME = auto()


_USUAL_FATES = {
    _Difference.NONE: Fate.KNOWN,
    _Difference.ADDS_ANSWERS: Fate.CORRECTION,
    _Difference.EDITED: Fate.CORRECTION,
    _Difference.OLDER: Fate.OUTDATED,
    _Difference.UNDOES_EDIT: Fate.OUTDATED,
}


class FileDecision:
    """The fate of each judgement that has a match. `choice` is the lead's, and may be empty."""

    def __init__(self, matcher: FileMatcher, row_count: int, choice: str) -> None:
        self._matcher, self.fates = matcher, dict[JudgementRow, Fate]()
        self._rows = rows = defaultdict[_Difference, list[JudgementRow]](list)
        for row, old in matcher.matches.items():
            rows[difference := self._difference(row, old)].append(row)
            self.fates[row] = _USUAL_FATES.get(difference, Fate.UNDECIDED)
        self.unchanged = len(rows[_Difference.NONE]) + len(rows[_Difference.ADDS_ANSWERS])
        # The judgements whose fate a lead can choose.
        self.changed = [
            row
            for difference, own in rows.items()
            if difference not in (_Difference.NONE, _Difference.OLDER)
            for row in own
        ]
        if choice:
            self._follow(choice)
        else:
            self._infer(row_count - len(matcher.matches))

    def _difference(self, row: JudgementRow, old: JudgementRow) -> _Difference:
        matcher, edited, old_edited = self._matcher, row.source_updated, old.source_updated
        has_other_time = row.created is not None and not matcher.same_time(row, old)
        shares_id = row.source is not None and row.source == old.source
        if matcher.same_answer(row, old) and (shares_id or not has_other_time):
            return _Difference.NONE
        if has_other_time:
            was_replaced = matcher.was_superseded(row)
            return _Difference.UNDOES_EDIT if was_replaced else _Difference.OTHER_TIME
        if edited and old_edited and edited != old_edited:
            return _Difference.EDITED if edited > old_edited else _Difference.OLDER
        if matcher.was_superseded(row):
            return _Difference.UNDOES_EDIT
        if matcher.only_adds(row, old):
            return _Difference.ADDS_ANSWERS
        if edited and row.created and not old_edited and edited - row.created < UNEDITED:
            return _Difference.UNDOES_EDIT
        if matcher.same_id(row, old) or matcher.same_moment(row, old) or row.by_model:
            return _Difference.EDITED
        return _Difference.OTHER_ANSWER

    def _follow(self, choice: str) -> None:
        if choice != ChangedAnswers.REPEAT:
            fate = Fate.CORRECTION if choice == ChangedAnswers.CORRECT else Fate.OUTDATED
            self.fates |= dict.fromkeys(self.changed, fate)
        elif self.changed:
            # A second sitting also has answers that agree with the first. Leaving those out would
            # make people look less consistent than they are.
            matcher, changed = self._matcher, set(self.changed)
            for row, old in matcher.matches.items():
                if not matcher.same_id(row, old) and (row in changed or not row.created):
                    self.fates[row] = Fate.NEW

    def _infer(self, new: int) -> None:
        rows = self._rows
        doubtful = [*rows[_Difference.OTHER_ANSWER], *rows[_Difference.OTHER_TIME]]
        for row in (row for row in rows[_Difference.OTHER_TIME] if row.by_model):
            self.fates[row] = Fate.CORRECTION
        if not (doubtful := [row for row in doubtful if not row.by_model]):
            return
        n, known = len(doubtful), self.unchanged
        needed = 2 * n if n <= FEW_CORRECTIONS else KNOWN_PER_CORRECTION * n
        is_plain = not (rows[_Difference.OTHER_TIME] or rows[_Difference.UNDOES_EDIT])
        if is_plain and known >= needed:
            self.fates |= dict.fromkeys(doubtful, Fate.CORRECTION)
        elif is_plain and not known and new >= n:
            # It is a further batch, in which somebody met an item again.
            self.fates |= dict.fromkeys(doubtful, Fate.NEW)
        else:
            # Where nobody is named, another answer is most likely another person's.
            self.fates |= {row: Fate.NEW for row in doubtful if not row.annotator}
