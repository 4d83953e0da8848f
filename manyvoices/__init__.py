"""The site: settings, URLs, the server and the command's entry point."""

from projects.version import VERSION

__version__ = VERSION
