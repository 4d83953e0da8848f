"""Makes pseudonyms, and puts them in place of the names that imported files gave to annotators."""

import hmac
import re
import secrets
from collections.abc import Mapping

from projects.models import Annotator, Study

GENERATED_PSEUDONYM = re.compile("p-[0-9a-f]{12}")
_WORD = re.compile(r"\w+")


def new_pseudonym() -> str:
    return f"p-{secrets.token_hex(6)}"


def public_names(study: Study) -> dict[str, str]:
    """Maps imported names to pseudonyms that sort alike, as seeded results depend on the order."""
    names = study.annotators.filter(kind=Annotator.Kind.PERSON).values_list("pseudonym", flat=True)
    named = sorted(name for name in names if not GENERATED_PSEUDONYM.fullmatch(name))
    drawn = (hmac.digest(study.salt.encode(), b"%d" % n, "sha256") for n in range(len(named)))
    return dict(zip(named, sorted(f"p-{x[:6].hex()}" for x in drawn), strict=True))


class Renamer:
    """Puts pseudonyms in place of names that stand as whole words, in their own letter case."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self._by_first_word: dict[str, list[tuple[str, str]]] = {}
        for name in sorted(names, key=len, reverse=True):
            if first := _WORD.match(name):
                self._by_first_word.setdefault(first[0], []).append((name, names[name]))

    def __call__(self, text: str) -> str:
        parts, done = [], 0
        for word in _WORD.finditer(text) if self._by_first_word else ():
            for name, pseudonym in self._by_first_word.get(word[0], ()):
                start, end = word.start(), word.start() + len(name)
                if start >= done and text.startswith(name, start) and not _WORD.match(text, end):
                    parts += [text[done:start], pseudonym]
                    done = end
        return "".join([*parts, text[done:]])
