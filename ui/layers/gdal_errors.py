"""GDAL's failures as exceptions, without switching them on for the rest of QGIS."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from osgeo import gdal

from ...core.errors import DatumFitError, OutputError


@contextmanager
def gdal_errors(
    failing: str,
    family: type[DatumFitError] = OutputError,
    warn: Callable[[str], None] | None = None,
) -> Iterator[Callable[[], None]]:
    """Raises at the end, or when the yielded function is called, if GDAL failed on this thread.

    A full disk often shows only as a file is closed, where no call returns a status.
    """
    failures: list[str] = []

    def note(level: int, number: int, text: str) -> None:
        if level >= gdal.CE_Failure and not failures:
            failures.append(text)
        elif level == gdal.CE_Warning and warn is not None:
            warn(text)

    def check() -> None:
        if failures:
            raise family(f"{failing}: {failures[0].rstrip('.')}.")

    gdal.PushErrorHandler(note)
    try:
        yield check
    except RuntimeError as error:  # another plugin has switched GDAL's exceptions on
        raise family(f"{failing}: {error}") from error
    finally:
        gdal.PopErrorHandler()
    check()
