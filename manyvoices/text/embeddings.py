"""Turns texts into unit vectors. A model is loaded only when it is asked for."""

import json
import logging
import os
import zlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from manyvoices.errors import InputError
from manyvoices.text import model_revisions
from manyvoices.text.downloads import fetch_weights, model_file
from manyvoices.text.english import is_english

Vectors = NDArray[np.float64]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# The same model with its weights in 8 bits. It is faster, and its vectors differ a little.
QUANTISED_MODEL = f"{DEFAULT_MODEL} (8-bit)"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_FILES = ("tokenizer.json", "onnx/model.onnx")
_QUANTISED_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
_MAX_TOKENS = 256
_BATCH = 64
_SMALL_BATCH_TOKENS = 256

HOW_TO_SUPPLY = (
    f"To supply the model from a folder, download {' and '.join(_FILES)} from "
    f"huggingface.co/{DEFAULT_MODEL} into it, and set MANYVOICES_EMBEDDINGS to that folder."
)
_HOW_TO_SUPPLY_MULTILINGUAL = (
    f"To supply the model from a folder, download huggingface.co/{MULTILINGUAL_MODEL} into it, "
    "and set MANYVOICES_EMBEDDINGS to that folder."
)
HOW_TO_INSTALL = "For other languages, install the multilingual model: pip install '.[models]'"


class ModelUnavailable(InputError):
    """The embedding model cannot be had. The message says why, and what to do."""


class LanguageUnsupported(ModelUnavailable):
    """The texts are not English, and the English model is the only one to be had."""


@dataclass(frozen=True)
class Embedder:
    name: str
    encode: Callable[[list[str]], Vectors]
    # The commit that was downloaded. A model from a folder has none.
    revision: str | None = None
    # True if nobody named a model. This is then the English one, and other languages need another.
    by_default: bool = False

    @property
    def settings(self) -> dict[str, object]:
        """The model's name and revision, for a result's signature."""
        return model_revisions.model_settings(self.name, self.revision)

    def for_texts(self, texts: Iterable[str]) -> "Embedder":
        """The model for the language of these texts. Raises LanguageUnsupported."""
        return load_multilingual() if self.by_default and not are_english(texts) else self

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """One unit vector for each of one or more texts."""
        # Texts of like length share a batch, so that little of it is padding.
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        batches = [
            self.encode(distinct[at : at + _BATCH]) for at in range(0, len(distinct), _BATCH)
        ]
        row = {text: number for number, text in enumerate(distinct)}
        return unit_vectors(np.vstack(batches).astype(np.float64))[[row[text] for text in texts]]


def unit_vectors(vectors: Vectors) -> Vectors:
    """Rows scaled to length one. A row that is zero but for rounding stays zero."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    scaled: Vectors = np.divide(vectors, lengths, out=np.zeros_like(vectors), where=lengths > 1e-5)
    return scaled


def load_embedder(model: str | None = None, *, quantised: bool = False) -> Embedder:
    """The model of this name or in this folder; by default MANYVOICES_EMBEDDINGS, else MiniLM.

    `quantised` prefers MiniLM's 8-bit form, if no model is named. Call `for_texts` on the result
    before embedding users' texts, which may be in any language.
    """
    if named := model or os.environ.get("MANYVOICES_EMBEDDINGS"):
        return _load(named)
    if quantised:
        with suppress(ModelUnavailable):  # A machine with no network may have only the full model.
            return replace(_load(QUANTISED_MODEL), by_default=True)
    return replace(_load(DEFAULT_MODEL), by_default=True)


def load_multilingual() -> Embedder:
    if not has_models_extra():
        raise LanguageUnsupported(
            "Some of the texts are not English, which is all that the default embedding model "
            f"reads. {HOW_TO_INSTALL}"
        )
    try:
        return _load(MULTILINGUAL_MODEL)
    except ModelUnavailable as error:
        raise LanguageUnsupported(f"Some of the texts are not English. {error}") from error


def has_models_extra() -> bool:
    return find_spec("sentence_transformers") is not None


def are_english(texts: Iterable[str]) -> bool:
    """Judges by the English model's vocabulary. Raises OSError if that cannot be downloaded."""
    return is_english(texts, _english_vocabulary())


@cache
def _english_vocabulary() -> frozenset[str]:
    return frozenset(json.loads(_download("tokenizer.json").read_bytes())["model"]["vocab"])


@cache
def _load(model: str) -> Embedder:
    os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    folder = Path(model).expanduser()
    try:
        if model in (DEFAULT_MODEL, QUANTISED_MODEL):
            quantised = model == QUANTISED_MODEL
            vocabulary, weights = map(_download, _QUANTISED_FILES if quantised else _FILES)
            encode = _onnx(vocabulary, weights, small_batches=quantised)
            return Embedder(model, encode, model_revisions.REVISIONS[DEFAULT_MODEL])
        if not folder.is_dir():
            if folder.is_absolute() or model.startswith("."):
                raise FileNotFoundError("there is no such folder")
            return _from_hub(model)
        if (folder / "modules.json").is_file():
            return Embedder(folder.resolve().name, _sentence_transformer(str(folder)))
        files = _find(folder, "tokenizer.json"), _find(folder, "model.onnx")
        return Embedder(folder.resolve().name, _onnx(*files))
    except Exception as error:  # Hubs and runtimes raise many kinds, with no common base.
        advice = _HOW_TO_SUPPLY_MULTILINGUAL if model == MULTILINGUAL_MODEL else HOW_TO_SUPPLY
        raise ModelUnavailable(
            f"The embedding model {model} cannot be loaded ({cause_of(error)}). {advice}"
        ) from error


def is_about_missing_model(note: str) -> bool:
    """Whether the note says that a model is missing, which the operator can put right."""
    return is_about_failed_load(note) or HOW_TO_INSTALL in note


def is_about_failed_load(note: str) -> bool:
    """Whether the note says that a model could not be loaded, which another try may mend."""
    return HOW_TO_SUPPLY in note or _HOW_TO_SUPPLY_MULTILINGUAL in note


def cause_of(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200].rstrip(".")


def _download(file: str) -> Path:
    return model_file(DEFAULT_MODEL, file, model_revisions.REVISIONS[DEFAULT_MODEL])


def _find(folder: Path, name: str) -> Path:
    for path in (folder / name, folder / "onnx" / name):
        if path.is_file():
            return path
    raise FileNotFoundError(f"the folder has no {name}")


def _onnx(
    vocabulary: Path, weights: Path, small_batches: bool = False
) -> Callable[[list[str]], Vectors]:
    """`small_batches` gives each thread batches of its own, small enough for a core's cache.

    That is faster, but the full model does without it, so that no published figure moves.
    """
    import onnxruntime
    from tokenizers import Encoding, Tokenizer

    tokenizer = Tokenizer.from_file(str(vocabulary))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if small_batches:
        options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])

    def run(batch: list[Encoding]) -> Vectors:
        for each in batch:
            each.pad(max(map(len, batch)))
        ids = np.array([each.ids for each in batch], dtype=np.int64)
        mask = np.array([each.attention_mask for each in batch], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})
        pooled: Vectors = (tokens[0] * mask[..., None]).sum(axis=1)
        return pooled

    def encode(texts: list[str]) -> Vectors:
        encoded = [tokenizer.encode(text) for text in texts]
        if not small_batches:
            return run(encoded)
        order = sorted(range(len(texts)), key=lambda row: len(encoded[row]))
        size = max(_SMALL_BATCH_TOKENS // len(encoded[order[-1]]), 1)
        batches = [[encoded[x] for x in order[at : at + size]] for at in range(0, len(order), size)]
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            return np.vstack(list(threads.map(run, batches)))[np.argsort(order)]

    return encode


def _from_hub(model: str) -> Embedder:
    _require_extra()
    full_name, revision = model_revisions.locate(model, owner="sentence-transformers")
    fetch_weights(full_name, revision)
    return Embedder(model, _sentence_transformer(full_name, revision), revision)


def _require_extra() -> None:
    if not has_models_extra():
        raise ImportError("models other than the default need: pip install '.[models]'")


def _sentence_transformer(
    model: str, revision: str | None = None
) -> Callable[[list[str]], Vectors]:
    _require_extra()
    import transformers
    from sentence_transformers import SentenceTransformer

    transformers.logging.disable_progress_bar()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    loaded = SentenceTransformer(model, revision=revision)
    return lambda texts: np.asarray(loaded.encode(texts, show_progress_bar=False))


def _trigrams(texts: list[str]) -> Vectors:
    vectors = np.zeros((len(texts), 2048))
    for vector, text in zip(vectors, texts, strict=True):
        padded = f" {text} "
        for at in range(len(padded) - 2):
            vector[zlib.crc32(padded[at : at + 3].encode()) % len(vector)] = 1
    return vectors


# This embeds spelling alone. With no model it gives annotators a start, but it never scores.
SPELLING = Embedder("spelling", _trigrams)
