import json
from typing import Any


class ReadableJSON(json.JSONEncoder):
    """Stores 报 as itself and not as an escape, so that a search of the column finds it."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{**options, "ensure_ascii": False})
