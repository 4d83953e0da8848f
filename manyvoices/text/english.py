"""Tells whether texts are English, by how many of their words an English vocabulary has.

English has about 90% of its letters in such words, and other languages have under 30%.
"""

from collections.abc import Container, Iterable
from dataclasses import astuple, dataclass

import regex

# All the texts together are English if this share of their letters is in known words.
MIN_KNOWN = 0.5
# One text by itself is weaker evidence, so it must know less than this to count as foreign.
MIN_KNOWN_ALONE = 1 / 3
# The share of foreign texts that is put down to names, quotations and noise.
MAX_FOREIGN = 0.02
# Fewer Latin letters than this say nothing about the language.
MIN_LETTERS = 25
# Technical English has few known words but many of these, which other languages hardly use.
FUNCTION_WORDS = frozenset(
    {"the", "and", "with", "that", "this", "from", "are", "were", "which", "what", "not", "have"}
)
MIN_FUNCTION_WORDS = 0.06

# Short words in plain Latin letters are left out, as many languages share them.
_WORD = regex.compile(r"(?![a-z]{1,2}(?![\p{L}\p{M}]))[\p{L}\p{M}]+")
_ADDRESS_OR_TAG = regex.compile(r"(?:https?://|www\.|[@#])[!-~]+")
_OTHER_SCRIPT = regex.compile(r"[^\p{Latin}\p{Inherited}]")


@dataclass(frozen=True)
class _Counts:
    letters: int = 0
    known_letters: int = 0
    other_script_letters: int = 0
    words: int = 0
    function_words: int = 0

    @property
    def in_other_script(self) -> bool:
        return self.other_script_letters > self.known_letters

    def is_foreign(self, min_known: float) -> bool:
        return self.in_other_script or (
            self.letters >= MIN_LETTERS
            and self.known_letters < min_known * self.letters
            and self.function_words < MIN_FUNCTION_WORDS * self.words
        )


def is_english(texts: Iterable[str], vocabulary: Container[str]) -> bool:
    """Join short texts that belong together, such as the answers to one question, into one."""
    counts = [count for text in texts if (count := _count(text, vocabulary)).letters]
    together = _Counts(*map(sum, zip(*map(astuple, counts), strict=True)))
    if together.is_foreign(MIN_KNOWN):
        return False
    foreign = [count for count in counts if count.is_foreign(MIN_KNOWN_ALONE)]
    # One text in Latin letters may be a list of rare English words, such as vegetables.
    is_lone_list = len(foreign) == 1 and not foreign[0].in_other_script
    return is_lone_list or len(foreign) <= MAX_FOREIGN * len(counts)


def _count(text: str, vocabulary: Container[str]) -> _Counts:
    words = _WORD.findall(_ADDRESS_OR_TAG.sub(" ", text.lower()))
    letters = "".join(words)
    return _Counts(
        letters=len(letters),
        known_letters=sum(len(word) for word in words if word.isascii() and word in vocabulary),
        other_script_letters=len(_OTHER_SCRIPT.findall(letters)),
        words=len(words),
        function_words=sum(word in FUNCTION_WORDS for word in words),
    )
