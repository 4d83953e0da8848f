"""Finds the stored judgement that each of a file's judgements stands for, if there is one."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import datetime
from typing import Any

from annotation.importers.history import StageHistory, item_and_person
from annotation.importers.plan import JudgementRow
from manyvoices.text.strings import canonical

Key = Callable[[JudgementRow], Hashable]


class FileMatcher:
    """Compares by what the file has: its own questions, and times as exact as it gives them.

    A spreadsheet program drops the seconds of every time when it saves a table.
    """

    def __init__(
        self, rows: Sequence[JudgementRow], retracted: Sequence[JudgementRow], history: StageHistory
    ) -> None:
        self._history = history
        self._questions = {key for row in rows for key in row.answer}
        times = {row.created for row in (*rows, *retracted) if row.created}
        self._has_seconds = any(time.second or time.microsecond for time in times)
        self._has_hours = self._has_seconds or any(time.hour or time.minute for time in times)
        self._texts: dict[int, str] = {}
        known = history.latest
        self._rows = [row for row in rows if item_and_person(row) in known] if known else []
        self._rows_of = Counter(map(item_and_person, self._rows))
        # The stored judgement of each of the file's that has one.
        self.matches: dict[JudgementRow, JudgementRow] = {}
        self._taken: set[JudgementRow] = set()

    def match(self, are_corrections: bool, are_repeats: bool) -> None:
        """Tries the surest signs first: the tool's id, then the time, then the answer."""
        timed = [row for row in self._rows if row.created]
        untimed = [row for row in self._rows if not row.created]

        def by_answer(rows: list[JudgementRow]) -> Iterable[JudgementRow]:
            # Earlier releases stored a correction as a repeat. It belongs to the first judgement.
            return (x for x in rows if not ((x.source or are_corrections) and self._is_alone(x)))

        self._pair((x for x in timed if x.source), lambda x: (x.source, self._time(x)))
        self._pair(by_answer(timed), lambda x: (self._time(x), self._answer(x)), any_origin=True)
        self._pair(timed, self._time)
        self._pair((x for x in self._rows if x.source), lambda x: x.source)
        self._pair(by_answer(untimed), self._answer, any_origin=True)
        # In a file that is mostly known, a row with a new time may have replaced the earlier one.
        mostly_known = 2 * sum(row in self.matches for row in timed) > len(timed)
        takes_timed = are_corrections or (mostly_known and not are_repeats)
        rest = [x for x in (self._rows if takes_timed else untimed) if x not in self.matches]
        if rest:
            self._pair(rest, lambda _: None, sitting=self._sitting())

    def _pair(
        self, rows: Iterable[JudgementRow], key: Key, any_origin: bool = False, sitting: int = 0
    ) -> None:
        """Pairs rows in order with the free judgements of their item and person with that key."""
        history, waiting = self._history, defaultdict(list)
        for row in rows:
            if row not in self.matches:
                waiting[item_and_person(row)].append(row)
        for pair, own in waiting.items():
            free = defaultdict[Hashable, deque[JudgementRow]](deque)
            for old in history.latest[pair]:
                is_earlier = old.repeat < sitting and self._is_alone(own[0])
                is_fixed = old in history.given_here and not any_origin
                if not (old in self._taken or is_earlier or is_fixed):
                    free[key(old)].append(old)
            for row in own:
                # Two ids of the tool's are two pieces of work, however alike they are.
                for old in (alike := free[key(row)]):
                    if not (row.source and old.source) or row.source == old.source:
                        alike.remove(old)
                        self.matches[row] = old
                        self._taken.add(old)
                        break

    def _is_alone(self, row: JudgementRow) -> bool:
        return bool(row.annotator) and self._rows_of[item_and_person(row)] == 1

    def _sitting(self) -> int:
        """Which of people's repeats the file resembles most. It is 0 for their first judgements."""
        votes = Counter(
            old.repeat
            for row in self._rows
            for old in self._history.latest[item_and_person(row)]
            if self.same_answer(row, old) and (not row.created or self.same_time(row, old))
        )
        return max(sorted(votes), key=votes.__getitem__, default=0)

    def _time(self, row: JudgementRow) -> datetime | None:
        if row.created is None:
            return None
        return row.created.replace(second=row.created.second * self._has_seconds, microsecond=0)

    def _answer(self, row: JudgementRow) -> str:
        if (text := self._texts.get(id(row.answer))) is None:
            text = self._texts[id(row.answer)] = canonical(self._asked(row))
        return text

    def _asked(self, row: JudgementRow) -> dict[str, Any]:
        return {key: value for key, value in row.answer.items() if key in self._questions}

    def same_answer(self, row: JudgementRow, old: JudgementRow) -> bool:
        return self._answer(row) == self._answer(old)

    def same_time(self, row: JudgementRow, old: JudgementRow) -> bool:
        return row.created is not None and self._time(row) == self._time(old)

    def same_id(self, row: JudgementRow, old: JudgementRow) -> bool:
        """Two installations of a tool give the same ids, but not at the same times."""
        has_id = row.source is not None and row.source == old.source
        return has_id and (row.created is None or self.same_time(row, old))

    def same_moment(self, row: JudgementRow, old: JudgementRow) -> bool:
        """A date alone is no moment, as there may be two sittings in a day."""
        return self._has_hours and self.same_time(row, old)

    def only_adds(self, row: JudgementRow, old: JudgementRow) -> bool:
        """Whether it has all of the stored answers, and may answer further questions."""
        return all(row.answer.get(key) == value for key, value in self._asked(old).items())

    def was_superseded(self, row: JudgementRow) -> bool:
        earlier = self._history.superseded.get(item_and_person(row), ())
        return any(
            self.same_answer(row, old) and (not row.created or self.same_time(row, old))
            for old in earlier
        )

    def revised_answer(self, row: JudgementRow, old: JudgementRow) -> Any:
        """The answers to questions that the file lacks are carried over."""
        others = {key: value for key, value in old.answer.items() if key not in self._questions}
        return others | row.answer

    def match_retracted(self, row: JudgementRow) -> JudgementRow | None:
        """Call it after `match`, so that work which the file still has is not taken for it."""
        history = self._history
        candidates = [
            old
            for old in history.latest.get(item_and_person(row), ())
            if old not in history.given_here and (not row.created or self.same_time(row, old))
        ]
        if row.source and (found := [old for old in candidates if old.source == row.source]):
            return found[0]
        # Without an id, a time or a name, nothing says which judgement is meant.
        for old in candidates if row.created or row.annotator else ():
            if old not in self._taken and not (row.source and old.source):
                self._taken.add(old)
                return old
        return None
