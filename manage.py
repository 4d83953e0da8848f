#!/usr/bin/env python
"""The same as the `manyvoices` command."""

from manyvoices_site.cli import main

if __name__ == "__main__":
    main()
