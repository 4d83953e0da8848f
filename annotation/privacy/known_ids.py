"""Finds the ids, names and codes that a study knows in a text.

The more an id could be ordinary text, the less freely it is matched:

| The id | Is found |
|---|---|
| Has 8 characters with a digit or a sign, or 12 letters | Anywhere, also inside a word |
| Has several words, 5 digits, 6 letters, or 4 letters and digits | As a whole word or number |
| Has 3 characters, or is an ordinary word | After words such as "id" and "my name is" |
| Is a word in 6 capitals or more, as a code may be | Also wherever it stands in capitals |
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from annotation.privacy.patterns import SensitiveSpan

KNOWN = "an id, name or code that this study knows"
# Ids are indexed by this many first characters, so that having many does not slow a search.
PREFIX_LENGTH = 8
# This many letters in a row are not found inside another word by chance.
LONG_WORD = 12
_LONG_TOKEN = re.compile(rf"\S{{{PREFIX_LENGTH},}}")
_WORD = re.compile(r"[^\W_]+")
_ID_CUE = re.compile(
    r"(?<![a-z])(?:(?:p?id|(?:my |user ?)name)(?: is|:|=|-| #|#)? ?"
    r"|(?:my|completion) code(?: is|:)? )$"
)


class KnownIds:
    def __init__(self, ids: Iterable[str], is_ordinary: Callable[[str], bool]) -> None:
        """`is_ordinary` is called with a word in lower case."""
        self._is_ordinary = is_ordinary
        self._by_prefix: defaultdict[str, set[str]] = defaultdict(set)
        self._by_first_word: defaultdict[str, set[str]] = defaultdict(set)
        self._in_capitals: set[str] = set()
        for each in ids:
            self.add(each)

    def add(self, text: str) -> None:
        if text.isupper() and text.isalpha() and len(text) >= 6:
            self._in_capitals.add(text)
        text = lowered(" ".join(text.split()))
        min_length = LONG_WORD if text.isalpha() else PREFIX_LENGTH
        if len(text) >= min_length and " " not in text and not text.isdigit():
            self._by_prefix[text[:PREFIX_LENGTH]].add(text)
        elif len(text) >= 3 and (first := _WORD.search(text)):
            self._by_first_word[first[0]].add(text[first.start() :])

    def find(self, text: str) -> Iterator[SensitiveSpan]:
        if self._in_capitals and not self._in_capitals.isdisjoint(_WORD.findall(text)):
            words = _WORD.finditer(text)
            yield from (SensitiveSpan(*x.span(), KNOWN) for x in words if x[0] in self._in_capitals)
        text = lowered(text)
        if self._by_prefix:
            yield from self._anywhere(text)
        if self._by_first_word and not self._by_first_word.keys().isdisjoint(_WORD.findall(text)):
            yield from self._whole_words(text)

    def _is_wording(self, known: str) -> bool:
        """Whether it is an ordinary word, or a name made of such words, like input_id."""
        return all(x.isalpha() and self._is_ordinary(x) for x in known.split("_"))

    def _anywhere(self, text: str) -> Iterator[SensitiveSpan]:
        for token in _LONG_TOKEN.finditer(text):
            for start in range(token.start(), token.end() - PREFIX_LENGTH + 1):
                for known in self._by_prefix.get(text[start : start + PREFIX_LENGTH], ()):
                    # A page may have shortened the text in the middle of the id.
                    part = text[start : start + len(known)].partition("…")[0]
                    if part == known and not self._is_wording(known):
                        yield SensitiveSpan(start, start + len(known), KNOWN)
                    elif known.startswith(part) and _alternates(part):
                        yield SensitiveSpan(start, start + len(part), KNOWN)

    def _whole_words(self, text: str) -> Iterator[SensitiveSpan]:
        for word in _WORD.finditer(text):
            for known in self._by_first_word.get(word[0], ()):
                start, end = word.start(), word.start() + len(known)
                if not text.startswith(known, start) or text[end : end + 1].isalnum():
                    continue
                if _ID_CUE.search(text[max(start - 20, 0) : start]):
                    yield SensitiveSpan(start, end, KNOWN)
                elif known.isdigit():
                    if len(known) >= 5 and _is_whole_number(text, start, end):
                        yield SensitiveSpan(start, end, KNOWN, certain=len(known) >= PREFIX_LENGTH)
                elif known.isalpha():
                    if len(known) >= 6 and not self._is_ordinary(known):
                        yield SensitiveSpan(start, end, KNOWN, certain=False)
                elif len(known) >= 4 and not self._is_wording(known):
                    yield SensitiveSpan(start, end, KNOWN, certain=len(known) >= 6)


def lowered(text: str) -> str:
    """Returns the text in lower case, with the same offsets. Only İ would become two characters."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


def _alternates(text: str) -> bool:
    return bool(re.search(r"\d[a-z]+\d|[a-z]\d+[a-z]", text))


def _is_whole_number(text: str, start: int, end: int) -> bool:
    """Whether the digits stand alone, and are not part of a decimal, a date or a sum of money."""
    before, after = text[max(start - 2, 0) : start], text[end : end + 2]
    return not (re.search(r"\d[.,:/-]$|[$€£]$", before) or re.match(r"[.,:/-]\d|%", after))
