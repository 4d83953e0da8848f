"""SQuAD's exact match and token F1 (Rajpurkar et al., 2016), for answers in any script."""

import re
import string
from collections import Counter

import regex

from manyvoices.text.segmentation import UNSPACED
from manyvoices.text.strings import fold

_PUNCTUATION = regex.compile(rf"[\p{{P}}\p{{Cf}}{regex.escape(string.punctuation)}]")
_ARTICLE = re.compile(r"\b(?:an?|the)\b")
_TOKEN = regex.compile(rf"(?={UNSPACED})\X|(?:(?!{UNSPACED})\S)+")


def tokens(text: str) -> list[str]:
    """Drops punctuation and English articles, unless nothing else is left, as in grade "A"."""
    bare = _PUNCTUATION.sub("", folded := fold(text))
    return _TOKEN.findall(_ARTICLE.sub(" ", bare)) or bare.split() or folded.split()


def exact_match(answer: str, expected: str) -> float:
    return float(bool(own := tokens(answer)) and own == tokens(expected))


def f1(answer: str, expected: str) -> float:
    own, wanted = Counter(tokens(answer)), Counter(tokens(expected))
    return 2 * (own & wanted).total() / (own.total() + wanted.total() or 1)


def gives_away(question: str, expected: str) -> bool:
    return f" {' '.join(tokens(expected))} " in f" {' '.join(tokens(question))} "
