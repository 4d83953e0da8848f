"""The study that every part measures: short texts, a three-point rating and a free answer."""

import json
import re
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psycopg

from benchmarks.filling import fill
from tests.support.installation import Installation

QUESTIONS = [{"key": "rating", "kind": "scale", "max": 3}, {"key": "why", "kind": "text"}]
ANSWER = {"rating": 2, "why": "It reads well."}
STORED = """'{"rating": ' || (1 + n % 3) || ', "why": "Reason ' || (n % 1000) || '."}'"""


def text(number: int) -> str:
    return f"Here is the made-up text of item {number}, which is about as long as a sentence."


@contextmanager
def installation(postgresql: str = "") -> Iterator[Installation]:
    """A new one. With the address of a PostgreSQL server, in a new database there."""
    with ExitStack() as stack:
        url = ""
        if postgresql:
            name = f"manyvoices_{secrets.token_hex(4)}"
            admin = stack.enter_context(psycopg.connect(postgresql, autocommit=True))
            admin.execute(f"CREATE DATABASE {name}")
            stack.callback(admin.execute, f"DROP DATABASE {name} WITH (FORCE)")
            url = urlsplit(postgresql)._replace(path=f"/{name}").geturl()
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        yield stack.enter_context(closing(Installation(folder, DATABASE_URL=url)))


def open_study(site: Installation, items: int, per_item: int, filled: int = 0) -> str:
    """Returns the join path. Each item has `filled` judgements, from a crowd of up to 2,000."""
    rows = "".join(f'i{n},"{text(n)}"\n' for n in range(items))
    (site.folder / "items.csv").write_text(f"id,text\n{rows}", encoding="utf-8")
    stage = {"key": "rate", "type": "form", "items": "items.csv", "questions": QUESTIONS}
    study = {"study": "study", "stages": [stage | {"per_item": per_item}]}
    (site.folder / "study.yaml").write_text(json.dumps(study), encoding="utf-8")
    loaded = json.loads(site.run("load", "study.yaml", "--open", "--json"))
    if filled:
        fill(site, "study", filled, max(min(items // 10, 2000), filled), STORED)
    return str(loaded["stages"][0]["join_path"])


def serve(site: Installation) -> None:
    site.serve()
    time.sleep(2)  # The job runner is still starting.


@contextmanager
def lead(site: Installation) -> Iterator[httpx.Client]:
    """Makes the first account, with the link that the server printed."""
    with httpx.Client(base_url=site.url, trust_env=False, timeout=120) as client:
        token = re.findall(
            'csrfmiddlewaretoken" value="(.*?)"', client.get(site.printed_link()).text
        )
        account = {"email": "lead@lab.example", "password": secrets.token_urlsafe()}
        client.post(site.printed_link(), data=account | {"csrfmiddlewaretoken": token[0]})
        yield client
