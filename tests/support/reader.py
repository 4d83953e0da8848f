"""A model for `tests.support.coding`'s texts, which takes trams for buses until it is told."""

from tests.support.chat import user_text
from tests.support.coding import right

RULE = "A tram is no bus."


def reads(body):
    taught = RULE in body["messages"][0]["content"]
    text = user_text(body) if taught else user_text(body).replace("tram", "bus")
    return {"codes": [{"reason": f"It says {x}.", "code": x} for x in right(text)]}
