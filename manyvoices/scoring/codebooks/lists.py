"""Stores a list of texts in one text: joined by a separator, or as JSON if that is ambiguous."""

import json
from contextlib import suppress

from manyvoices.text.strings import storable


def join_texts(texts: list[str], mark: str = "\n") -> str:
    plain = mark.join(texts)
    return plain if split_texts(plain, mark) == texts else json.dumps(texts, ensure_ascii=False)


def split_texts(text: str, mark: str = "\n") -> list[str]:
    with suppress(ValueError, RecursionError):
        texts = json.loads(text)
        if isinstance(texts, list) and all(isinstance(x, str) for x in texts) and storable(texts):
            return texts
    return [x.strip() for x in text.split(mark) if x.strip()]
