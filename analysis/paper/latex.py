"""Escapes any text for LaTeX, so that it prints in every engine and needs no package."""

import re
import unicodedata

# A file with escaped text needs this line first. XeTeX and LuaTeX print #1, and pdfTeX #2.
PREAMBLE = r"\providecommand{\mvunicode}[2]{\ifdefined\Umathchar#1\else#2\fi}"

_COMMANDS = {
    **{x: "\\" + x for x in "#$%&_{}"},
    # After a line break or an item, LaTeX would read these characters as its arguments.
    **{x: "{" + x + "}" for x in "[]*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"\texttt{\char34}",
    "−": r"\ensuremath{-}",
    "·": r"\ensuremath{\cdot}",
    "≤": r"\ensuremath{\le}",
    "≥": r"\ensuremath{\ge}",
    "≈": r"\ensuremath{\approx}",
}
# pdfTeX can typeset these characters, except that some need the T1 font encoding and a few are in
# no encoding.
_LATIN = {*map(chr, [*range(0x20, 0x7F), *range(0xA1, 0x17F)]), *"ȘșȚț–—‘’“”†‡•…‰€™←↑→↓"}
_ONLY_T1 = set("«»ÐÞðþĄąĐđĘęĮįŊŋŲų‚„‹›")
_PLAIN = (_LATIN - _ONLY_T1 - set("ĦħĸĿŀŉŦŧ")) | _COMMANDS.keys()
_LIGATURES = {"--", "–-", ",,", "‘‘", "’’", "!‘", "?‘"}
# Matches an apostrophe within a word, a run of characters that pdfTeX lacks, or one character.
_PIECES = re.compile(rf"(?<=\w)'[a-zA-Z]|[^{re.escape(''.join(sorted(_PLAIN)))}]{{1,50}}|.")
# TeX reads a line into a buffer of fixed size.
_LONGEST_LINE = 50_000


def escape(text: str) -> str:
    """The text stays in one paragraph, so line breaks and control characters become spaces."""
    text = unicodedata.normalize("NFC", text.replace("\xad", ""))
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+", " ", text)
    written, last, length = [], "", 0
    for piece in _PIECES.findall(text):
        if length > _LONGEST_LINE:
            written.append("%\n{}")
            length = 0
        written.append((r"{\kern0pt}" if last + piece in _LIGATURES else "") + _piece(piece))
        last, length = piece[-1], length + len(written[-1].encode())
    return "".join(written)


def _piece(piece: str) -> str:
    if piece[0] not in _PLAIN:
        return rf"\mvunicode{{{piece}}}{{{''.join(map(_fallback, piece))}}}"
    return _COMMANDS.get(piece, piece)


def _fallback(character: str) -> str:
    if character in _ONLY_T1:
        return rf"{{\fontencoding{{T1}}\selectfont {character}}}"
    return rf"{{[U+{ord(character):04X}]}}\hspace{{0pt}}"
