"""Turns texts into unit vectors. Imports no Django, and loads a model only when asked."""

import logging
import os
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from projects.errors import InputError

Vectors = NDArray[np.float64]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_FILES = ("tokenizer.json", "onnx/model.onnx")
_MAX_TOKENS = 256
_BATCH = 64

HOW_TO_SUPPLY = (
    f"To supply the model from a folder, download {' and '.join(_FILES)} from "
    f"huggingface.co/{DEFAULT_MODEL} into it, and set MANYVOICES_EMBEDDINGS to that folder."
)


class ModelUnavailable(InputError):
    """The embedding model cannot be had. The message says why, and what to do."""


@dataclass(frozen=True)
class Embedder:
    name: str
    encode: Callable[[list[str]], Vectors]

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """One unit vector for each of one or more texts."""
        # Texts of like length share a batch, so that little of it is padding.
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        batches = [
            self.encode(distinct[at : at + _BATCH]) for at in range(0, len(distinct), _BATCH)
        ]
        row = {text: number for number, text in enumerate(distinct)}
        return unit(np.vstack(batches).astype(np.float64))[[row[text] for text in texts]]


def unit(vectors: Vectors) -> Vectors:
    """Rows scaled to length one. A row that is zero but for rounding stays zero."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    scaled: Vectors = np.divide(vectors, lengths, out=np.zeros_like(vectors), where=lengths > 1e-5)
    return scaled


def load_embedder(model: str | None = None) -> Embedder:
    """The model of this name or in this folder; by default MANYVOICES_EMBEDDINGS, else MiniLM."""
    return _load(model or os.environ.get("MANYVOICES_EMBEDDINGS") or DEFAULT_MODEL)


@cache
def _load(model: str) -> Embedder:
    os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    folder = Path(model).expanduser()
    try:
        if model == DEFAULT_MODEL:
            return Embedder(model, _onnx(*map(_download, _FILES)))
        if not folder.is_dir():
            if folder.is_absolute() or model.startswith("."):
                raise FileNotFoundError("there is no such folder")
            return Embedder(model, _sentence_transformer(model))
        if (folder / "modules.json").is_file():
            return Embedder(folder.resolve().name, _sentence_transformer(str(folder)))
        files = _find(folder, "tokenizer.json"), _find(folder, "model.onnx")
        return Embedder(folder.resolve().name, _onnx(*files))
    except Exception as error:  # Hubs and runtimes raise many kinds, with no common base.
        raise ModelUnavailable(
            f"The embedding model {model} cannot be loaded ({cause_of(error)}). {HOW_TO_SUPPLY}"
        ) from error


def cause_of(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200].rstrip(".")


def _download(file: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(DEFAULT_MODEL, file)
    if isinstance(cached, str):
        return Path(cached)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(hf_hub_download(DEFAULT_MODEL, file))
    except Exception as error:
        raise OSError("it is not on this machine, and downloading it failed") from error


def _find(folder: Path, name: str) -> Path:
    for path in (folder / name, folder / "onnx" / name):
        if path.is_file():
            return path
    raise FileNotFoundError(f"the folder has no {name}")


def _onnx(vocabulary: Path, weights: Path) -> Callable[[list[str]], Vectors]:
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(vocabulary))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])

    def encode(texts: list[str]) -> Vectors:
        encoded = [tokenizer.encode(text) for text in texts]
        for each in encoded:
            each.pad(max(map(len, encoded)))
        ids = np.array([each.ids for each in encoded], dtype=np.int64)
        mask = np.array([each.attention_mask for each in encoded], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})
        pooled: Vectors = (tokens[0] * mask[..., None]).sum(axis=1)
        return pooled

    return encode


def _sentence_transformer(model: str) -> Callable[[list[str]], Vectors]:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise ImportError("models other than the default need: pip install '.[models]'") from None

    loaded = SentenceTransformer(model)
    return lambda texts: np.asarray(loaded.encode(texts, show_progress_bar=False))


def _trigrams(texts: list[str]) -> Vectors:
    vectors = np.zeros((len(texts), 2048))
    for vector, text in zip(vectors, texts, strict=True):
        padded = f" {text} "
        for at in range(len(padded) - 2):
            vector[zlib.crc32(padded[at : at + 3].encode()) % len(vector)] = 1
    return vectors


# Likeness of spelling. With no model it gives annotators a start; it is never used for a score.
SPELLING = Embedder("spelling", _trigrams)
