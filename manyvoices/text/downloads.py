"""Finds a model's files on this machine, and downloads those that are missing."""

import logging
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Download:
    model: str
    file: str
    revision: str | None

    def run(self) -> Path:
        from huggingface_hub import hf_hub_download

        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        return Path(hf_hub_download(self.model, self.file, revision=self.revision))


# The job runner replaces this, so that a job does not hold up others during a download.
DOWNLOADER: ContextVar[Callable[[Download], Path]] = ContextVar("downloader", default=Download.run)


def model_file(model: str, file: str, revision: str | None = None) -> Path:
    """Raises OSError if the file cannot be had."""
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(model, file, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    try:
        return DOWNLOADER.get()(Download(model, file, revision))
    except Exception as error:  # The hub's client raises many kinds, with no common base.
        raise OSError("it is not on this machine, and downloading it failed") from error


def fetch_weights(model: str, revision: str) -> None:
    """Downloads a transformer's weights through `model_file`, before its library would do so."""
    folder = model_file(model, "config.json", revision).parent
    if not any(path.suffix in (".safetensors", ".bin") for path in folder.iterdir()):
        with suppress(OSError):  # The library finds weights that have another name.
            model_file(model, "model.safetensors", revision)
