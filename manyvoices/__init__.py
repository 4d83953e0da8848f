"""The site: settings, URLs, the server and the command's entry point."""

from manyvoices.version import VERSION

__version__ = VERSION
