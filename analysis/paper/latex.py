"""Any text as LaTeX that prints it, with no package and in any engine. Imports no Django."""

import re
import unicodedata

# A file with escaped text needs this line first. XeTeX and LuaTeX print #1, and pdfTeX #2.
PREAMBLE = r"\providecommand{\mvunicode}[2]{\ifdefined\Umathchar#1\else#2\fi}"

_COMMANDS = {
    **{x: "\\" + x for x in "#$%&_{}"},
    # A line break or an item before these would take them for its own.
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
# What pdfTeX sets in any encoding, except for those that only T1 has, and those that none has.
_LATIN = {*map(chr, [*range(0x20, 0x7F), *range(0xA1, 0x17F)]), *"ȘșȚț–—‘’“”†‡•…‰€™←↑→↓"}
_ONLY_T1 = set("«»ÐÞðþĄąĐđĘęĮįŊŋŲų‚„‹›")
_PLAIN = (_LATIN - _ONLY_T1 - set("ĦħĸĿŀŉŦŧ")) | _COMMANDS.keys()
_LIGATURES = {"--", "–-", ",,", "‘‘", "’’", "!‘", "?‘"}
# An apostrophe within a word, a run that pdfTeX cannot set, or one character.
_PIECES = re.compile(rf"(?<=\w)'[a-zA-Z]|[^{re.escape(''.join(sorted(_PLAIN)))}]{{1,50}}|.")
# TeX reads a line into a buffer of fixed size.
_LONGEST_LINE = 50_000


def escape(text: str) -> str:
    """As part of one paragraph: line breaks and control characters become spaces."""
    text = unicodedata.normalize("NFC", text.replace("\xad", ""))
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+", " ", text)
    written, last, length = [], "", 0
    for piece in _PIECES.findall(text):
        if length > _LONGEST_LINE:
            written.append("%\n{}")
            length = 0
        written.append(r"{\kern0pt}" * (last + piece in _LIGATURES) + _piece(piece))
        last, length = piece[-1], length + len(written[-1].encode())
    return "".join(written)


def _piece(piece: str) -> str:
    if piece[0] not in _PLAIN:
        return rf"\mvunicode{{{piece}}}{{{''.join(map(_stand_in, piece))}}}"
    return _COMMANDS.get(piece, piece)


def _stand_in(character: str) -> str:
    if character in _ONLY_T1:
        return rf"{{\fontencoding{{T1}}\selectfont {character}}}"
    return rf"{{[U+{ord(character):04X}]}}\hspace{{0pt}}"
