"""Finds text that looks like an e-mail address, a phone number or a platform's id."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from manyvoices.files.media_types import CONTENT_TYPES

EMAIL, PLATFORM_ID, PHONE = "an e-mail address", "a platform's id", "a phone number"


class SensitiveSpan(NamedTuple):
    start: int
    end: int
    kind: str
    # False if it could also be an ordinary word or number.
    certain: bool = True


_EMAIL = re.compile(r"[\w.%+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,4}\.[^\W\d_]{2,63}")
# Prolific's ids have 24 hexadecimal digits and Connect's have 32. A word around an id may add a
# few, as the "d" of "myid" does. From 40 digits it is a checksum.
_HEXADECIMAL = re.compile(r"(?<![0-9a-f])[0-9a-f]{24,39}(?![0-9a-f])", re.IGNORECASE)
_STORED_FILE = re.compile(r"[0-9a-f]{32}\.(\w+)")
_MTURK = re.compile(
    r"""(?:(?<![0-9A-Z])|(?<=ID))A[0-9A-Z]{11,20}(?![0-9A-Z])
    |(?i:(?:(?<![0-9a-z])|(?<=id))a[0-9a-z]{12,13}(?![0-9a-z]))""",
    re.VERBOSE,
)
_DIGITS = re.compile(r"(?<![\d+])\+?\(?\d(?:[ ().\xa0-]{0,2}\d){6,}")
_NUMBER_GOES_ON = re.compile(r"[0-9A-Za-z%]|[.,:/]\d")
_PHONE_CUE = re.compile(
    r"(?<![a-z])(?:call|ring|(?:tele)?phone|tel|mobile|cell|fax|sms|whatsapp|my number"
    r"|(?:text|reach|contact) me)(?: (?:me|is|at|on|number|no))*\W{0,4}$",
    re.IGNORECASE,
)
_DATE_OR_DECIMAL = re.compile(
    r"(?:19|20)\d\d[-. ]\d\d?[-. ]\d\d?\b|\d\d?[-.]\d\d?[-.](?:19|20)\d\d\b|\+?\d+\.\d+(?:$|[ -])"
)
# A phone number has a country code, an area code in brackets, a leading zero, or the groups that
# are usual in North America, China and India.
_PHONE_LAYOUT = re.compile(
    r"""\+[1-9].*|\(\d{2,5}\).*|00?[1-9]\d*\D.*|(?:1[ .-])?\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}
    |1\ ?\(\d{3}\).*|1\d\d[ -]\d{4}[ -]\d{4}|[6-9]\d{4}\ \d{5}""",
    re.VERBOSE,
)
_BARE_PHONE = re.compile(r"0[1-9]\d{8,9}|00[1-9]\d{9,12}|[2-9]\d{9}(?<!000)")
_ANY_DIGIT = re.compile(r"\d")


def find_patterns(text: str) -> Iterator[SensitiveSpan]:
    if "@" in text:
        yield from (SensitiveSpan(*x.span(), EMAIL) for x in _EMAIL.finditer(text))
    if not _ANY_DIGIT.search(text):
        return
    for found in _HEXADECIMAL.finditer(text):
        if _alternations(found[0]) > 2 and not _is_stored_file(text, found.start()):
            yield SensitiveSpan(*found.span(), PLATFORM_ID)
    for found in _MTURK.finditer(text):
        if _is_mturk_id(found[0]):
            yield SensitiveSpan(*found.span(), PLATFORM_ID)
    for found in _DIGITS.finditer(text):
        yield from _phone_spans(text, *found.span())


def _is_stored_file(text: str, start: int) -> bool:
    """Pictures and sounds are stored under 32 digits of their hash."""
    return bool((name := _STORED_FILE.match(text, start)) and name[1] in CONTENT_TYPES)


def _alternations(text: str) -> int:
    """Counts the runs of letters and of digits. A random id has many, and a name has few."""
    return len(re.findall(r"\d+|\D+", text))


def _is_mturk_id(text: str) -> bool:
    if text.isupper():
        return _alternations(text) > 2
    return _alternations(text) > 4 and bool(re.search("[g-z]", text, re.IGNORECASE))


def _phone_spans(text: str, start: int, end: int) -> Iterator[SensitiveSpan]:
    number, before = text[start:end], text[max(start - 30, 0) : start]
    groups = re.findall(r"\d+", number)
    digits = sum(map(len, groups))
    if digits > 15 or len(groups) > 6 or _DATE_OR_DECIMAL.match(number.lstrip("(")):
        return
    if number[0] == "(" and ")" not in number:
        start, number = start + 1, number[1:]
    if _PHONE_CUE.search(before):
        yield SensitiveSpan(start, end, PHONE)
    elif digits < 9 or _NUMBER_GOES_ON.match(text, end):
        return
    elif number[0] == "+" or not re.search(r"(?:[0-9A-Za-z/$€£#-]|\d[.,:])$", before):
        if _PHONE_LAYOUT.fullmatch(number):
            yield SensitiveSpan(start, end, PHONE)
        elif _BARE_PHONE.fullmatch(number):
            yield SensitiveSpan(start, end, PHONE, certain=digits > 10)
