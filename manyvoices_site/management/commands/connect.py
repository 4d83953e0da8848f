import os
from argparse import ArgumentParser
from typing import Any

from manyvoices.errors import InputError, listed
from projects.commands import DatabaseCommand, whole_number
from projects.model_servers import servers
from projects.model_servers.dialects import LENGTH_FIELDS, RESPONSE_FORMATS
from projects.model_servers.single_request import try_connection

VARIABLE = "MANYVOICES_MODEL_KEY"


class Command(DatabaseCommand):
    help = "Add, change or remove a model server. Its key comes from MANYVOICES_MODEL_KEY."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("url", nargs="?", help="such as http://localhost:11434")
        models = parser.add_mutually_exclusive_group()
        models.add_argument("--model", action="append", metavar="NAME", help="that leads may use")
        models.add_argument(
            "--all-models",
            action="store_const",
            const=[],
            dest="model",
            help="all that it lists, which is the default for a new server",
        )
        most = whole_number(1, servers.MAX_CONCURRENCY)
        parser.add_argument("--concurrency", type=most, metavar="N", help="requests at once")
        parser.add_argument("--length-field", choices=LENGTH_FIELDS, help="to try first")
        parser.add_argument("--response-format", choices=RESPONSE_FORMATS, help="to try first")
        parser.add_argument("--test", action="store_true", help="ask its first model for a reply")
        parser.add_argument("--remove", action="store_true", help="its runs and replies stay")

    def handle(self, *args: Any, **options: Any) -> None:
        name, url = options["name"], options["url"]
        if options["remove"]:
            servers.remove(servers.find_server(name))
            self.stdout.write(f"Removed {name}.")
            return
        names = ("concurrency", "length_field", "response_format")
        settings, key = {x: options[x] for x in names if options[x]}, os.environ.get(VARIABLE)
        try:
            with self.feedback() as feedback:
                server = servers.connect(name, url, key, options["model"], feedback, **settings)
        except servers.KeyNeeded as error:
            raise InputError(f"{error} Set {VARIABLE} to it, or to nothing for no key.") from None
        keyed = "with" if server.sealed_key else "without"
        self.stdout.write(f"{name} is {server.url}, {keyed} a key. It has {listed(server.names)}.")
        if options["test"]:
            self.stdout.write(try_connection(server, server.names[0]))
