import importlib.util
import os
from typing import NoReturn

import pytest

from manyvoices.registry import installed_methods


def lacking(advice: str) -> NoReturn:
    """Skips a test that lacks a browser, service or model. In CI nothing may be lacking."""
    if os.environ.get("CI", "").lower() not in ("", "0", "false"):
        pytest.fail(advice)
    pytest.skip(advice)


# The smallest model that the extra's tests share.
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def need_the_extra():
    if not importlib.util.find_spec("transformers"):
        lacking("This needs the extra: .venv/bin/pip install -r requirements-models.txt")


def needs_method(*names):
    if missing := sorted(set(names) - set(installed_methods())):
        pytest.skip(f"This needs the method {missing[0]}.", allow_module_level=True)
