"""The works that a draft can cite. They are in `library.bib`, with a field on each line."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from manyvoices.version import VERSION

SOFTWARE = "manyvoices"
_OWN_ENTRY = f"""@misc{{{SOFTWARE},
  key = {{Manyvoices}},
  title = {{{{Manyvoices}}}},
  howpublished = {{Software, version {VERSION}}}
}}"""


@cache
def library() -> dict[str, str]:
    entries = Path(__file__).with_name("library.bib").read_text("utf-8").strip().split("\n\n")
    return {x[x.index("{") + 1 : x.index(",")]: x for x in [*entries, _OWN_ENTRY]}


def bibliography(keys: Iterable[str]) -> str:
    return "\n\n".join(library()[key] for key in sorted(set(keys))) + "\n"


def short(key: str) -> str:
    """As in "Shrout and Fleiss, 1979". Empty for a work with no author."""
    fields = dict(re.findall(r"(\w+) = \{(.*)\}", library()[key]))
    if "author" not in fields:
        return ""
    names = [x.partition(",")[0] for x in fields["author"].split(" and ")]
    many = len(names) > 2 or "others" in names
    return f"{names[0] + ' et al.' if many else ' and '.join(names)}, {fields['year']}"
