from functools import partial

import pytest


@pytest.fixture
def site(site):
    """One web process starts sooner, and is enough for a few browsers."""
    site.serve = partial(site.serve, "--processes", "1")
    return site
