"""The library beneath the site: file readers, statistics and scoring. It imports no Django."""

from manyvoices.version import VERSION

__version__ = VERSION
