"""Recognises an item by what it holds, where a tool's ids change from one batch to the next.

MTurk gives the same inputs a new HITId in every batch, and each installation of Label Studio
numbers its tasks for itself.
"""

import re
from collections import Counter
from collections.abc import Hashable, Mapping

from manyvoices.importers.batch import MAX_ID, ImportBatch, shortened
from manyvoices.importers.roles import GOLD_NAMES
from manyvoices.text.strings import digest

Items = Mapping[str, Mapping[str, str]]


def content_of(fields: Mapping[str, str]) -> Hashable:
    """Gold answers are left out, because a stage respells them."""
    filled = ((x, str(cell).strip()) for x, cell in fields.items())
    return frozenset(x for x in filled if x[1] and not re.fullmatch(GOLD_NAMES, x[0]))


def adopt_known_keys(batch: ImportBatch, known: Items) -> int:
    """Gives the batch's items the keys that they have among `known`. Returns how many changed."""
    if not (content := batch.item_content) or not known:
        return 0
    theirs = {key: content(fields) for key, fields in known.items()}
    ours = {key: content(fields) for key, fields in batch.items.items()}
    their_keys = {held: key for key, held in reversed(theirs.items()) if held}
    # Content that several of the batch's items share does not say which of them is meant.
    times = Counter(ours.values())
    keys = {key: their_keys[x] for key, x in ours.items() if x in their_keys and times[x] == 1}
    keys = _keyed_by_text(batch.items, known) | keys
    keys |= _set_apart(batch.items, known, [x for x in ours if x not in keys])
    if (ours.keys() - keys.keys()) & set(keys.values()):
        return 0  # Two items would get one key. The stage will name the one that it has otherwise.

    items: dict[str, dict[str, str]] = {}
    moved = set()
    for judgement in (*batch.judgements, *(x.judgement for x in batch.retracted)):
        old, own = judgement.item, judgement.tool_item or judgement.item
        if old in ours:
            is_known = own in theirs and theirs[own] == ours[old]
            judgement.item = own if is_known else keys.get(old, old)
            items[judgement.item] = batch.items[old]
            moved |= {old} if judgement.item not in (old, own) else set()
    items |= {x: y for x, y in batch.items.items() if keys.get(x, x) == x and x not in items}
    for key, fields in items.items():
        # What differs in an item with the same content, such as an upload's path, stays as it was.
        if theirs.get(key) == content(fields):
            items[key] = fields | {x: y for x, y in known[key].items() if x in fields and y}
    batch.items = items
    return sum(keys[key] in known for key in moved)


def _keyed_by_text(items: Items, known: Items) -> dict[str, str]:
    """An export that was once read as a plain table may have its texts for keys."""
    texts = {key: shortened(x.get("text", "").strip(), MAX_ID) for key, x in items.items()}
    times = Counter(texts.values())
    return {
        key: text
        for key, text in texts.items()
        if key not in known and text in known and times[text] == 1
    }


def _set_apart(items: Items, known: Items, unmatched: list[str]) -> dict[str, str]:
    """New keys for a second survey or project, which has other texts under the same ids.

    If only some texts differ, they were edited, and the stage will refuse them by name.
    """
    texts = {x: (items[x].get("text"), known[x].get("text")) for x in unmatched if x in known}
    others = [key for key, (ours, theirs) in texts.items() if ours and theirs and ours != theirs]
    if 2 * len(others) <= len(items.keys() & known.keys()):
        return {}
    return {x: shortened(f"{x}-{digest(items[x]['text'])[:6]}", MAX_ID) for x in others}
