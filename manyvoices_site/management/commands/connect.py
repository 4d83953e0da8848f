import os
from argparse import ArgumentParser
from typing import Any

from manyvoices.errors import InputError, listed
from projects.commands import DatabaseCommand, whole_number
from projects.model_servers import servers
from projects.model_servers.client import LENGTH_FIELDS, RESPONSE_FORMATS

VARIABLE = "MANYVOICES_MODEL_KEY"


class Command(DatabaseCommand):
    help = "Add, change or remove a model server. Its key comes from MANYVOICES_MODEL_KEY."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("url", nargs="?", help="such as http://localhost:11434")
        parser.add_argument(
            "--model",
            action="append",
            default=[],
            metavar="NAME",
            help="default: all that it lists",
        )
        most = whole_number(1, servers.MAX_CONCURRENCY)
        parser.add_argument("--concurrency", type=most, metavar="N", help="requests at once")
        parser.add_argument("--length-field", choices=LENGTH_FIELDS)
        parser.add_argument("--response-format", choices=RESPONSE_FORMATS)
        parser.add_argument("--remove", action="store_true", help="its runs and replies stay")

    def handle(self, *args: Any, **options: Any) -> None:
        name, url = options["name"], options["url"]
        if options["remove"]:
            servers.remove(servers.find_server(name))
            self.stdout.write(f"Removed {name}.")
            return
        if url is None:
            raise InputError("give the server's address after its name.")
        names = ("concurrency", "length_field", "response_format")
        settings, key = {x: options[x] for x in names if options[x]}, os.environ.get(VARIABLE)
        with self.feedback() as feedback:
            server = servers.connect(name, url, key, options["model"], feedback, **settings)
        keyed = "with" if server.sealed_key else "without"
        self.stdout.write(f"{name} is {server.url}, {keyed} a key. It has {listed(server.names)}.")
