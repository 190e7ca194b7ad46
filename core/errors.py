"""The errors that users see. Each message names the cause and, where there are any, the points."""

from __future__ import annotations

from collections.abc import Iterable


class DatumFitError(Exception):
    """Anything that the fronts show plainly, without a traceback."""


class InputError(DatumFitError):
    """The points, a file or a CRS can't be used as given."""


class SettingError(DatumFitError):
    """An unknown method or setting, or a value out of range."""


class UnsuitableMethodError(DatumFitError):
    """The method can't be fitted to these points: too few, too many, or all on a line."""


class TransformError(DatumFitError):
    """Coordinates that the model can't move."""


class ModelFileError(DatumFitError):
    """A model file that can't be read."""


class OutputError(DatumFitError):
    """A result that can't be written where, or in the format, asked."""


class CancelledError(DatumFitError):
    """The user stopped the run."""

    def __init__(self, message: str = "Cancelled.") -> None:
        super().__init__(message)


def listed(names: Iterable[object], most: int = 12) -> str:
    """Names for a message: 'A, B, C and 7 more'."""
    texts = [str(name) for name in names]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more
