import secrets

import pytest
from django.core.files.storage import storages

from manyvoices_site import environment
from tests.support import services


@pytest.fixture(scope="session")
def _s3():
    with services.s3() as variables:
        yield variables


@pytest.fixture
def bucket(_s3, monkeypatch, settings):
    """An empty bucket as the storage. Its `variables` give it to another process."""
    variables = _s3 | {"MANYVOICES_MEDIA": f"s3://b{secrets.token_hex(4)}/our/lab/"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    settings.STORAGES = settings.STORAGES | {"default": environment.media(settings.HOME)[1]}
    storage = storages["default"]
    storage.bucket.create()
    storage.variables = variables
    storage.stored = lambda: [x.key for x in storage.bucket.objects.all()]
    return storage
