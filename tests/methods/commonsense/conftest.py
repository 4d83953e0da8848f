from pathlib import Path

import pytest

from manyvoices.scoring.commonsense.wordnet import VARIABLE
from tests.support.needs import lacking

DEBIAN = Path("/usr/share/wordnet")


@pytest.fixture(autouse=True)
def _no_wordnet(monkeypatch):
    monkeypatch.delenv(VARIABLE, raising=False)


@pytest.fixture(scope="session")
def wordnet():
    if not (DEBIAN / "index.noun").is_file():
        lacking("This needs WordNet: apt-get install wordnet-base.")
    return str(DEBIAN)
