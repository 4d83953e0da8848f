import os
from typing import NoReturn

import pytest


def lacking(advice: str) -> NoReturn:
    """Skips a test that lacks a browser, service or model. In CI nothing may be lacking."""
    if os.environ.get("CI", "").lower() not in ("", "0", "false"):
        pytest.fail(advice)
    pytest.skip(advice)
