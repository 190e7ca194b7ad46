"""The model file: versioned JSON, data only. docs/model-file.md describes it."""

from __future__ import annotations

import hashlib
import importlib
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .catalogue import METHODS, method_named
from .errors import DatumFitError, ModelFileError
from .files import replacing
from .numerics import Array
from .storage import from_data, to_data

if TYPE_CHECKING:
    from .model import Model

FORMAT, VERSION = "DatumFit model", 1
MOST_BYTES = 200_000_000
_PROBE_TOLERANCE = 5e-4  # metres: well above the differences between builds


def save(path: str | os.PathLike[str], model: Model, results: Any = None) -> None:
    text = to_text(model, results)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def load(path: str | os.PathLike[str]) -> tuple[Model, Any]:
    """The model, and the results saved with it or None."""
    file = Path(path)
    try:
        if not file.is_file():
            raise ModelFileError(f"The model file {file} does not exist.")
        if file.stat().st_size > MOST_BYTES:
            raise ModelFileError(f"{file.name} is over {MOST_BYTES // 10**6} MB: not a model file.")
        return from_text(file.read_bytes(), file.name)
    except OSError as error:
        raise ModelFileError(f"Can't read {file}: {error.strerror}.") from error


def to_text(model: Model, results: Any = None) -> str:
    content = to_data({"model": model, "results": results, "probe": _probe(model)})
    head = {"format": FORMAT, "version": VERSION, "name": model.name, "sha256": checksum(content)}
    return json.dumps({**head, "content": content}, separators=(",", ":"), allow_nan=False)


def from_text(text: str | bytes, name: str) -> tuple[Model, Any]:
    document = _document(text, name)
    for method in METHODS.values():  # importing a method's module declares its stored classes
        if method.code:
            method.load()
    importlib.import_module(".results", __package__)
    try:
        content = from_data(document["content"])
        model, probe, results = content["model"], content["probe"], content["results"]
        _try_out(model, results)
        agrees = np.allclose(_probe(model), probe, rtol=0, atol=_PROBE_TOLERANCE, equal_nan=True)
    except (
        DatumFitError,
        ArithmeticError,
        AttributeError,
        MemoryError,
        np.linalg.LinAlgError,
        RecursionError,
        LookupError,
        TypeError,
        ValueError,
    ) as e:
        raise ModelFileError(f"{name} is damaged: {type(e).__name__}: {e}") from e
    if not agrees:
        raise ModelFileError(
            f"{name} no longer gives the coordinates that it gave when it was saved."
        )
    return model, results


def checksum(content: Any) -> str:
    """Of the data, not the text: reformatting the file or changing its line ends does no harm."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _document(text: str | bytes, name: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ModelFileError(f"{name} is cut short or is not a model file: {error}.") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ModelFileError(f"{name} is not a DatumFit model file.")
    if document.get("version") != VERSION:
        raise ModelFileError(
            f"{name} has format version {document.get('version')!r}, and this DatumFit reads "
            f"version {VERSION}. If a newer DatumFit saved it, update the plugin."
        )
    if document.get("sha256") != checksum(document.get("content")):
        raise ModelFileError(
            f"{name} was edited or damaged after it was saved: its checksum is wrong."
        )
    return document


def _try_out(model: Model, results: Any) -> None:
    """What would fail later, in the middle of someone's work, fails here."""
    points = model.points
    if {len(points.source), len(points.target), len(points.roles)} != {len(points)}:
        raise ValueError("its lists of points differ in length")
    model.inverse(points.target[:1], strict=False)
    model.uncertainty(points.source[:1])
    named = [model.asked_method, *(m for p in model.parts for m in (p.method, p.trend_method))]
    if results is not None:
        shapes = [(part.space, len(part.roles), len(part.residuals)) for part in results.parts]
        if shapes != [(part.space, len(points), len(points)) for part in model.parts]:
            raise ValueError("its figures are not those of its model")
        for part in results.parts:
            named += [part.method, part.trend, *(row.method for row in part.ranking)]
    for method in named:
        method_named(method)


def _probe(model: Model) -> Array:
    """A few of its points, transformed and in metres: proof that it is still the same function."""
    source = model.points.source
    return model.frame.target.forward(
        model.transform(source[:: -(-len(source) // 5)], strict=False)
    )
