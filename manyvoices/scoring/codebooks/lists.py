"""Stores a list of texts in one text: joined by a separator, or as JSON if that is ambiguous."""

import json

from manyvoices.tables.cells import list_in
from manyvoices.tables.references import is_list_of_texts


def join_texts(texts: list[str], mark: str = "\n") -> str:
    plain = mark.join(texts)
    return plain if split_texts(plain, mark) == texts else json.dumps(texts, ensure_ascii=False)


def split_texts(text: str, mark: str = "\n") -> list[str]:
    if is_list_of_texts(text):
        return list_in(text) or []
    return [x.strip() for x in text.split(mark) if x.strip()]
