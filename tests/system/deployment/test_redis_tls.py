"""A real Redis with a certificate that the test makes, reached as Celery and `check` reach it."""

import pytest
from celery import Celery
from kombu.exceptions import OperationalError

from manyvoices.errors import InputError
from manyvoices_site import checks, environment
from tests.support import services


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with services.redis_with_tls(folder := tmp_path_factory.mktemp("redis")) as port:
        yield {"port": port, "certificate": folder / "redis.pem"}


@pytest.mark.parametrize(
    ("address", "fault"),
    [
        ("127.0.0.1:{port}/0?ssl_ca_certs={certificate}", None),
        ("127.0.0.1:{port}/0", "self.signed certificate"),
        ("localhost:{port}/0?ssl_ca_certs={certificate}", "Hostname mismatch"),
        ("localhost:{port}/0?ssl_cert_reqs=CERT_NONE", None),
    ],
)
def test_the_certificate_and_its_host_are_verified(broker, address, fault, monkeypatch, settings):
    monkeypatch.setenv("REDIS_URL", f"rediss://{address.format(**broker)}")
    settings.REDIS_URL = environment.redis_url()
    with Celery(broker=settings.REDIS_URL, set_as_current=False).connection_for_write() as link:
        if fault:
            with pytest.raises(OperationalError, match=fault):
                link.ensure_connection(max_retries=0)
        else:
            assert link.default_channel.client.ping()
    assert (checks.BROKEN in [x.level for x in checks._broker()]) == bool(fault)


def test_a_misspelt_option_is_refused(monkeypatch):
    monkeypatch.setenv("REDIS_URL", "rediss://broker/0?ssl_cert_reqs=requried")
    with pytest.raises(InputError, match="must be required"):
        environment.redis_url()
