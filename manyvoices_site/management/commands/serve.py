import logging
import os
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import connection
from django.urls import reverse

from manyvoices import __version__
from manyvoices_site import server
from manyvoices_site.demo import load_demo
from manyvoices_site.full_disk import wait_for_disk_space
from projects.accounts import leads
from projects.commands import DatabaseCommand, whole_number

log = logging.getLogger("manyvoices")


class Command(DatabaseCommand):
    help = "Run the server and the job runner."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=whole_number(1, 65535), default=8000)
        parser.add_argument(
            "--processes",
            type=whole_number(1, 64),
            default=min(os.cpu_count() or 1, 4),
            help="web processes (default: one a core, at most 4)",
        )
        parser.add_argument(
            "--demo", action="store_true", help="load the examples and print a sign-in link"
        )

    def execute(self, *args: Any, **options: Any) -> str | None:
        def start() -> str | None:
            return super(Command, self).execute(*args, **options | {"stdout": sys.stdout})

        server.check_platform()
        return wait_for_disk_space(start, options["host"], options["port"])

    def handle(self, *args: Any, **options: Any) -> None:
        host, port = options["host"], options["port"]
        server.check_port(host, port)
        if options["demo"]:
            with self.feedback() as feedback:
                load_demo(feedback)

        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        origin = settings.PUBLIC_ORIGIN or f"http://{f'[{name}]' if ':' in name else name}:{port}"
        if options["demo"]:
            path = reverse("enter", args=[leads.sign_in_token(leads.demo_lead())])
            self.stdout.write(f"Sign in (the link works once):\n  {origin}{path}")
        elif token := leads.setup_token():
            path = reverse("setup", args=[token])
            self.stdout.write(f"Make the first account (the link works once):\n  {origin}{path}")
        self.stdout.write(f"Serving {origin}{reverse('studies')} with data in {settings.HOME}")
        if settings.REDIS_URL:
            self.stdout.write("Jobs go to Celery. Start at least one: manyvoices worker")
        self.stdout.flush()
        started = "Version %s serves port %s on %s, with web processes: %s"
        log.info(started, __version__, port, connection.display_name, options["processes"])
        server.serve(host, port, options["processes"])
