"""Tokenises and spells a corrected sentence like its source, so that only real changes are edits.

A system may write "doesn’t." where the source has "does n't ." The tokens of the source and of its
gold edits show how this corpus writes such things. A token that is one of those is left alone.
"""

import html
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher

import regex

from manyvoices.scoring.corrections.edits import Edit, Tokens
from manyvoices.scoring.corrections.tokens import tokens

# The most pieces that one known token, such as "U.S.A.", is put together from.
MAX_PIECES = 12
# A corpus mixes straight and curly marks if the rarer kind has at least this share.
MIXED = 0.1
_QUOTES = str.maketrans(dict.fromkeys("’‘ʼ‚", "'") | dict.fromkeys("“”„", '"'))
# How the Penn Treebank writes quotes and brackets.
_TREEBANK = {"``": '"', "''": '"', "`": "'", "-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]"}
# How the Moses tokeniser escapes marks.
_ENTITY = regex.compile(r"&(?:apos|quot|amp|lt|gt|#91|#93|#124);")
# Words that the Penn Treebank cuts after their third letter.
_TWO_WORDS = {"cannot", "gonna", "gotta", "wanna"}
_CLITIC = regex.compile(r"(?i)n't|'(?:s|m|d|ll|re|ve)")
_WORD_PARTS = regex.compile(r"(?i)n't$|['-]|(?:(?!n't$)[^'-])+")
_MARKS = regex.compile(r"``|''|\.{2,}|\X")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_UNSPACED_WORD = regex.compile(rf"{_UNSPACED}\p{{M}}*+{_UNSPACED}")


def normalised(token: str) -> str:
    """Maps all the ways of writing one quote, apostrophe or accent to the same form."""
    token = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _TREEBANK.get(token, token))
    return unicodedata.normalize("NFC", token).translate(_QUOTES)


def mixed_marks(sources: Iterable[Tokens]) -> set[str]:
    """Returns which of ' and " an M2 file's sentences write both straight and curly.

    Such a file has no one way to align with. So where a tokenised output adds such a mark, the
    mark must be the gold's own, as in the scores that are published for that corpus.
    """
    written = Counter(mark for source in sources for token in source for mark in token)
    mixed = set()
    for mark in "'\"":
        curly = sum(written[chr(code)] for code, straight in _QUOTES.items() if straight == mark)
        if curly and min(curly, written[mark]) >= MIXED * (curly + written[mark]):
            mixed.add(mark)
    return mixed


def lacks_word_breaks(text: str, source: Tokens) -> bool:
    """Whether the source is cut into words, in a script without spaces, and the text is not.

    Only the segmenter that cut the source could cut the text in the same way.
    """
    words = {token for token in source if _UNSPACED_WORD.search(token)}
    new = [chunk for chunk in text.split() if chunk not in source]
    if len(new) == len(text.split()) == 1 and len(source) > 2:
        return any(word in new[0] for word in words)
    return any(sum(word in chunk for word in words) > 2 for chunk in new)


class Retokeniser:
    """Tokenises the outputs and corrections of one sentence."""

    def __init__(
        self,
        source: Tokens,
        golds: Sequence[Sequence[Edit]],
        tokenised: bool,
        mixed: Collection[str] = (),
    ) -> None:
        self.source, self.tokenised, self.mixed = source, tokenised, mixed
        edits = [edit for gold in golds for edit in gold]
        # Each token of a gold edit, with the span of the source that the edit replaces.
        self.gold_tokens = [
            (token, edit.start, edit.end)
            for edit in edits
            for text in edit.alternatives
            for token in text.split()
        ]
        self.known = {
            *map(normalised, source),
            *(normalised(token) for token, _, _ in self.gold_tokens),
        }
        edited = {n for edit in edits for n in range(edit.start, edit.end)}
        self.unedited = {normalised(token) for n, token in enumerate(source) if n not in edited}

    def tokens(self, text: str) -> list[str]:
        chunks = self._joined(text.split())
        if not self.tokenised:
            return self._respelt(tokens(" ".join(chunks)))
        # Where the last mark stands apart, a full stop on a word is that of an abbreviation.
        ends_apart = chunks[-1:] in (["."], ["!"], ["?"])
        cut = [
            piece
            for chunk in chunks
            for piece in ([chunk] if ends_apart and chunk.endswith(".") else self._cut(chunk))
        ]
        if len(cut) == len(chunks):
            return self._respelt(chunks, self.mixed)
        return self._respelt([piece for token in cut for piece in self._two_words(token)])

    def _joined(self, chunks: list[str]) -> list[str]:
        """Undoes a tokeniser's cuts where the source has none, as in "does n't" or "e - mail"."""
        joined: list[str] = []
        for chunk in chunks:
            joined.append(chunk)
            for size in (2, 3):
                pieces = [normalised(piece) for piece in joined[-size:]]
                if len(pieces) == size and self._is_one_token(pieces):
                    joined[-size:] = ["".join(joined[-size:])]
                    break
        return joined

    def _is_one_token(self, pieces: Sequence[str]) -> bool:
        whole = "".join(pieces)
        if len(pieces) == 2 and _CLITIC.fullmatch(pieces[1]):
            if not self.tokenised:
                return not {pieces[1], "'"} & self.known and pieces[0][-1].isalpha()
            return whole in self.unedited or (whole in self.known and pieces[1] not in self.known)
        is_cut_at_mark = not any(map(str.isalnum, pieces[1]))
        return is_cut_at_mark and whole in self.unedited and pieces[1] not in self.known

    def _cut(self, chunk: str) -> list[str]:
        if normalised(chunk) in self.known or _CLITIC.fullmatch(normalised(chunk)):
            return [chunk]
        if chunk in _TREEBANK or _ENTITY.fullmatch(chunk) or not any(map(str.isalnum, chunk)):
            marks = _MARKS.findall(chunk)
            return marks if all(normalised(mark) in self.known for mark in marks) else [chunk]
        if _UNSPACED_WORD.search(chunk) and any(map(_UNSPACED_WORD.search, self.source)):
            return [chunk]
        pieces = self._longest_known(tokens(normalised(chunk)))
        return [part for piece in pieces for part in self._cut_word(piece)]

    def _longest_known(self, pieces: Sequence[str]) -> Iterator[str]:
        """Puts known tokens, such as "Mr.", together again."""
        start = 0
        while start < len(pieces):
            ends = range(min(len(pieces), start + MAX_PIECES), start + 1, -1)
            end = next((n for n in ends if "".join(pieces[start:n]) in self.known), start + 1)
            yield "".join(pieces[start:end])
            start = end

    def _cut_word(self, word: str) -> list[str]:
        """Cuts a word at its apostrophes and hyphens, if this sentence is cut at them."""
        if word in self.known:
            return [word]
        parts = list(self._longest_known(_WORD_PARTS.findall(word)))
        marked = [part for part in parts if "'" in part or "-" in part]
        # A dash or a quote elsewhere in the sentence says nothing about a word that is new.
        is_familiar = any(part in self.known and len(part) > 1 for part in parts)
        if is_familiar and all(part in self.known for part in marked):
            return parts
        # Otherwise only a clitic, such as the end of "mother-in-law's", can be a token of its own.
        if marked and parts[-1] in self.known and _CLITIC.fullmatch(parts[-1]):
            return ["".join(parts[:-1]), parts[-1]]
        return [word]

    def _two_words(self, token: str) -> list[str]:
        is_cut = token.lower() in _TWO_WORDS and token not in self.known and token[3:] in self.known
        return [token[:3], token[3:]] if is_cut else [token]

    def _respelt(self, cut: Sequence[str], mixed: Collection[str] = ()) -> list[str]:
        """Spells quotes and apostrophes as the source does there, or else as a gold edit does."""
        written = [*self.source, *(token for token, _, _ in self.gold_tokens)]
        if all(token == normalised(token) for token in (*cut, *written)):
            return list(cut)
        matcher = SequenceMatcher(
            None, [*map(normalised, self.source)], [*map(normalised, cut)], autojunk=False
        )
        respelt = []
        for tag, start, _, first, last in matcher.get_opcodes():
            for offset, token in enumerate(cut[first:last]):
                if tag != "equal":
                    is_mixed = any(mark in normalised(token) for mark in mixed)
                    respelt.append(token if is_mixed else self._new_spelling(token, start))
                    continue
                place = start + offset
                is_asked = any(x == token and a <= place < b for x, a, b in self.gold_tokens)
                respelt.append(token if is_asked else self.source[place])
        return respelt

    def _new_spelling(self, token: str, place: int) -> str:
        """Returns the token's spelling in the nearest gold edit, or else in the source."""
        spellings = [
            (max(start - place, place - end, 0), abs(start - place), other != token, other)
            for other, start, end in self.gold_tokens
            if normalised(other) == normalised(token)
        ]
        if spellings:
            return min(spellings)[-1]
        return next(
            (other for other in self.source if normalised(other) == normalised(token)),
            normalised(token),
        )


def spelt_like(cut: Tokens, model: Tokens) -> list[str]:
    """Copies the model's quotes and apostrophes wherever the two have the same token."""
    respelt = list(cut)
    matcher = SequenceMatcher(
        None, [*map(normalised, model)], [*map(normalised, cut)], autojunk=False
    )
    for start, first, size in matcher.get_matching_blocks():
        respelt[first : first + size] = model[start : start + size]
    return respelt
