"""Loads the shared templates and those of the methods."""

import re
from pathlib import Path

from django.template import Origin
from django.template.loaders import filesystem
from django.template.utils import get_app_template_dirs


class Loader(filesystem.Loader):
    def get_dirs(self) -> list[str | Path]:
        return [*self.engine.dirs, *get_app_template_dirs("templates")]

    def get_contents(self, origin: Origin) -> str:
        """Drops the indentation of the annotator's page, which is often loaded on a phone."""
        contents = super().get_contents(origin)
        if str(origin.template_name).startswith("work/"):
            return re.sub(r"\n\s+", "\n", contents)
        return contents
