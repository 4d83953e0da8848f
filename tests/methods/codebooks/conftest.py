import pytest

from tests.support.coding import load_coding


@pytest.fixture
def make_coding(db, run, write):
    return lambda *items, **keys: load_coding(run, write, *items, **keys)
