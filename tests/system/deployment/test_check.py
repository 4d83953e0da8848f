import io
import json
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import connection

from manyvoices.errors import InputError
from manyvoices_site import checks
from projects.accounts import leads
from tests.support import services
from tests.support.installation import free_port
from tests.support.pages import picture


@pytest.fixture
def check(db, run, settings):
    """Gives what is printed, and whether the command passed. The address is a safe one."""
    settings.PUBLIC_ORIGIN, settings.SESSION_COOKIE_SECURE = "https://lab.example", True
    settings.PROXIES = 1

    def check(*options):
        out = io.StringIO()
        with suppress(InputError):
            call_command("check", *options, stdout=out)
            return out.getvalue(), True
        return out.getvalue(), False

    return check


def test_the_command_passes_once_its_remedies_are_followed(site):
    done = site.attempt("check", "--deploy")
    assert (done.returncode, done.stderr.endswith(" to put right.\n")) == (1, True)
    assert "Unsafe: MANYVOICES_URL is not set" in done.stdout
    site.env["MANYVOICES_URL"] = "https://lab.example/"
    done = site.attempt("check", "--deploy")
    # The tests' own PostgreSQL may well not sync.
    assert done.stdout.count("Unsafe:") == done.stdout.count("PostgreSQL has") == done.returncode
    assert "Note: There is no account yet" in done.stdout


def test_what_is_unsafe_counts_only_with_deploy(check, settings):
    settings.PUBLIC_ORIGIN, settings.SESSION_COOKIE_SECURE = "http://lab.example", False
    leads.demo_lead()
    said, passed = check("--deploy")
    assert ("is not https" in said, "demo's account" in said, passed) == (True, True, False)
    assert check() == ("All of it works.\n", True)
    assert list(settings.MEDIA_ROOT.iterdir()) == []


def test_a_folder_that_others_can_read_is_unsafe(check, settings):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        settings.MEDIA_ROOT = Path(folder)
        assert "chmod" not in check("--deploy")[0]
        settings.MEDIA_ROOT.chmod(0o755)
        assert f"chmod o-rwx {folder}" in check("--deploy")[0]


def test_a_machine_without_the_others_secret_or_files_is_told(
    check, lead, make_form, write, settings
):
    write("a.png", picture())
    make_form("id,image\na,a.png\n", show=["image"])
    assert "Give every machine" not in check("--deploy")[0]
    settings.SECRET_KEY = "another"
    shutil.rmtree(settings.MEDIA_ROOT)
    said, passed = check("--deploy")
    assert ("same MANYVOICES_SECRET" in said, "same MANYVOICES_MEDIA" in said) == (True, True)
    assert not passed


def test_a_public_bucket_is_unsafe_and_a_missing_one_broken(check, bucket):
    assert ("bucket" in check("--deploy")[0], bucket.stored()) == (False, [])
    everybody = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject"}
    everybody["Resource"] = f"arn:aws:s3:::{bucket.bucket_name}/*"
    bucket.bucket.Policy().put(Policy=json.dumps({"Statement": [everybody]}))
    assert "Unsafe: The bucket can be read without a key" in check("--deploy")[0]
    bucket.bucket.delete()
    assert "Broken: Files cannot be stored (OSError: S3 answered NoSuchBucket)" in check()[0]


def test_a_missing_worker_or_redis_is_named_without_the_password(check, settings):
    with services.redis() as settings.REDIS_URL:
        assert "Note: No worker is connected" in check("--deploy")[0]
    settings.REDIS_URL = f"redis://:hunter2@127.0.0.1:{free_port()}/0"
    said, passed = check()
    assert ("Broken: Redis" in said, "hunter2" in said, passed) == (True, False, False)


@pytest.mark.parametrize(
    ("url", "faults"),
    [
        ("redis://127.0.0.1/0", 0),
        ("redis://broker/0", 1),
        ("redis://:p@broker/0", 0),
        ("redis://:p@lab.example/0", 1),
        ("rediss://:p@lab.example/0", 0),
        ("rediss://:p@lab.example/0?ssl_cert_reqs=none", 1),
    ],
)
def test_redis_needs_a_password_on_a_network_and_tls_in_public(url, faults):
    assert len(list(checks.broker_exposure(url))) == faults


def test_postgresql_must_sync_its_commits(check):
    if connection.vendor != "postgresql":
        pytest.skip("This needs PostgreSQL.")
    connection.cursor().execute("SET LOCAL synchronous_commit = off")
    assert "Unsafe: PostgreSQL has synchronous_commit off" in check("--deploy")[0]
