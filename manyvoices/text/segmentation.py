"""Where a text's words and sentences are, by rules that need no language's grammar."""

import re

import regex

# The start and end of a piece of a text.
Stretch = tuple[int, int]
# Stretches of one text, in order and apart from each other.
Parts = tuple[Stretch, ...]
# In scripts with no spaces between words, each character counts as a word.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(rf"(?={UNSPACED})\X|(?:(?!{UNSPACED})\w)+")
_END = re.compile(r"""[.!?…؟।]["'”’»)]{0,3}\s|[。！？][」』”]?|\n""")


def words(text: str) -> list[Stretch]:
    return [found.span() for found in _WORD.finditer(text)]


def sentences(text: str) -> list[Stretch]:
    """The sentences, less the spaces around them. A full stop as in "Dr." does not end one."""
    found, start = [], 0
    for end in [*(x.end() for x in _END.finditer(text) if not _abbreviates(text, x)), len(text)]:
        if (stretch := text[start:end]).strip():
            found.append((end - len(stretch.lstrip()), start + len(stretch.rstrip())))
        start = end
    return found


def _abbreviates(text: str, end: re.Match[str]) -> bool:
    before = text[max(end.start() - 4, 0) : end.start()]
    return end[0] == ". " and bool(re.search(r"\b(?:[A-Z][a-z]?|Mrs)$", before))
