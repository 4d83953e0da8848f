"""Cuts a sentence into the tokens that edits count. static/js/corrections/ does the same."""

import unicodedata
from collections.abc import Collection

import regex

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_LETTERS = rf"(?:(?!{_UNSPACED})[\p{{L}}\p{{N}}]\p{{M}}*)+"
# An apostrophe or hyphen within a word, and a point or comma within a number, belong to it.
_TOKEN = regex.compile(rf"{_LETTERS}(?:(?:['’ʼ-]|(?<=\d)[.,](?=\d)){_LETTERS})*|\X")


def tokens(text: str, tokenised: bool = False, known: Collection[str] | None = None) -> list[str]:
    """Cuts into words, marks and Chinese characters. Tokenised text is cut only at its spaces.

    A person who edits tokenised text may leave out a space. So with `known`, the tokens of the
    text that they began from, whatever is new is cut as raw text.
    """
    found: list[str] = []
    for chunk in text.split() if tokenised else unicodedata.normalize("NFC", text).split():
        whole = tokenised and (known is None or chunk in known or _is_clitic(chunk))
        found += [chunk] if whole else _TOKEN.findall(chunk)
    return found


def _is_clitic(chunk: str) -> bool:
    return chunk[0] in "'’" and chunk[1:].isalpha()
