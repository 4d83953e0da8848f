"""Loads a transformer for BERTScore or perplexity, and batches its input."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from manyvoices.text import model_revisions
from manyvoices.text.downloads import fetch_weights
from manyvoices.text.embeddings import ModelUnavailable, cause_of

# Tokens in a batch, padding included. A language model's output has a vocabulary for each.
_BATCH = 1024


def require_extra(title: str) -> None:
    # Without PyTorch, transformers loads and fails later.
    if not (find_spec("torch") and find_spec("transformers")):
        raise ModelUnavailable(f"{title} needs the models extra: pip install '.[models]'")


@contextmanager
def loading(title: str, model: str, variable: str) -> Iterator[tuple[Any, str, str | None]]:
    """Gives the transformers module, and the name or folder and the revision to hand to it."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    require_extra(title)
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        folder = Path(model).expanduser()
        if not folder.is_dir() and (folder.is_absolute() or model.startswith(".")):
            raise FileNotFoundError("there is no such folder")
        source, revision = (str(folder), None) if folder.is_dir() else model_revisions.locate(model)
        if revision:
            fetch_weights(source, revision)
        yield transformers, source, revision
    except Exception as error:  # Hubs and runtimes raise many kinds, with no common base.
        raise ModelUnavailable(
            f"The model {model} cannot be loaded for {title} ({cause_of(error)}). With no network, "
            f"download it from huggingface.co into a folder, and set {variable} to that folder."
        ) from error


def name_of(model: str) -> str:
    """Returns the model's name for a signature, which should not reveal a folder's path."""
    folder = Path(model).expanduser()
    return folder.resolve().name if folder.is_dir() else model


def most_tokens(tokenizer: Any, config: Any) -> int:
    """Checks the model's limit too, as a tokenizer with no known limit reports a huge one."""
    return int(min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", 1024)))


def outputs(network: Any, sequences: Sequence[Sequence[int]]) -> Iterator[tuple[int, Any]]:
    """Yields each sequence's index and the network's output for it, the longest first."""
    import torch

    order = sorted(range(len(sequences)), key=lambda n: -len(sequences[n]))
    padding, start = getattr(network.config, "pad_token_id", None) or 0, 0
    while start < len(order):
        width = len(sequences[order[start]])
        batch = order[start : (start := start + max(1, _BATCH // width))]
        ids = torch.full((len(batch), width), padding)
        mask = torch.zeros_like(ids)
        for row, own in enumerate(sequences[n] for n in batch):
            ids[row, : len(own)], mask[row, : len(own)] = torch.tensor(own), 1
        with torch.inference_mode():
            found = network(input_ids=ids, attention_mask=mask)[0]
        yield from ((n, found[row, : len(sequences[n])]) for row, n in enumerate(batch))
