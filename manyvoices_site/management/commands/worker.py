import logging
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import connections

from manyvoices import __version__
from manyvoices.errors import InputError
from projects.commands import DatabaseCommand, whole_number

log = logging.getLogger("manyvoices")


class Command(DatabaseCommand):
    help = "Run jobs as a Celery worker (needs REDIS_URL)."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--concurrency", type=whole_number(1, 64), default=2, help="jobs at once (default 2)"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.REDIS_URL:
            raise InputError("REDIS_URL is not set. Without it, `serve` runs the jobs itself.")
        from manyvoices_site.celery import work

        log.info("Version %s runs jobs, %s at once", __version__, options["concurrency"])
        connections.close_all()
        work(options["concurrency"])
