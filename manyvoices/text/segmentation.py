"""Where a text's words and sentences are, by rules that need no language's grammar."""

import re

import regex

Stretch = tuple[int, int]
# Scripts with no spaces between words go by the character.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(rf"(?={UNSPACED})\X|(?:(?!{UNSPACED})\w)+")
_END = re.compile(r"""[.!?…؟।]["'”’»)]{0,3}\s|[。！？][」』”]?|\n""")


def words(text: str) -> list[Stretch]:
    return [found.span() for found in _WORD.finditer(text)]


def sentences(text: str) -> list[Stretch]:
    """Without the spaces around them. A full stop after a short capitalised word ends none."""
    found, start = [], 0
    for end in [*(x.end() for x in _END.finditer(text) if not _abbreviates(text, x)), len(text)]:
        if (stretch := text[start:end]).strip():
            found.append((end - len(stretch.lstrip()), start + len(stretch.rstrip())))
        start = end
    return found


def _abbreviates(text: str, end: re.Match[str]) -> bool:
    before = text[max(end.start() - 4, 0) : end.start()]
    return end[0] == ". " and bool(re.search(r"\b(?:[A-Z][a-z]?|Mrs)$", before))


# Stretches of one text, in order and apart from each other.
Parts = tuple[tuple[int, int], ...]
