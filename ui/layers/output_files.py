"""Output files that replace an old one whole, and never an input."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem

from ...core.errors import OutputError
from ...core.files import replacing
from ..translation import tr

_SIDECARS = {
    ".shp": (".prj", ".qpj", ".cpg", ".qix", ".sbn", ".sbx", ".idm", ".ind"),
    ".csv": (".csvt", ".prj"),
    ".gml": (".gfs", ".xsd"),
    ".tif": (".tfw",),
    ".tiff": (".tfw",),
    ".png": (".pgw",),
    ".jpg": (".jgw",),
    ".asc": (".prj",),
}
_APPENDED = (".aux.xml", ".ovr", ".msk")


def same_file(first: str | Path, second: str | Path) -> bool:
    return os.path.exists(first) and os.path.exists(second) and Path(first).samefile(second)  # noqa: PTH110


def check_not_input(output: Path, inputs: Iterable[str]) -> None:
    if any(same_file(output, path) for path in inputs):
        raise OutputError(
            tr("{} is an input, and inputs are never changed. Choose another output.").format(
                output
            )
        )


@contextmanager
def output_file(path: Path, inputs: Sequence[str]) -> Iterator[Path]:
    """Yields the draft to write."""
    path = path.resolve() if path.is_symlink() else path
    stale = [path.with_suffix(suffix) for suffix in _SIDECARS.get(path.suffix.lower(), ())]
    stale += [path.with_name(path.name + suffix) for suffix in _APPENDED]
    inputs = [
        file for uri in inputs if uri for file in _files_of(uri.partition("|layername=")[0], path)
    ]
    for file in (path, *stale):
        check_not_input(file, inputs)
    if sharer := _shares_prj_with(path):
        stale.remove(path.with_suffix(".prj"))
    with replacing(path, stale) as draft:
        yield draft
        for file in draft.parent.iterdir():
            check_not_input(path.with_name(file.name), inputs)
        if sharer:
            _leave_prj(draft, sharer)


def _shares_prj_with(path: Path) -> Path | None:
    """Another file of the same stem, whose CRS is read from the same .prj."""
    suffix = path.suffix.lower()
    if ".prj" not in _SIDECARS.get(suffix, ()):
        return None
    # Most CSV files have no .prj: one that no other file accounts for is theirs.
    owned = path.with_suffix(".prj").exists() and not path.exists()
    others = (".shp", ".asc", ".bil", ".flt", *[".csv"] * owned)
    files = (path.with_suffix(other) for other in others if other != suffix)
    return next((file for file in files if file.exists()), None)


def _leave_prj(draft: Path, sharer: Path) -> None:
    new, old = draft.with_suffix(".prj"), sharer.with_suffix(".prj")
    is_plain_table = draft.suffix.lower() == ".csv" and not new.exists()
    if not is_plain_table and _crs_in(new) != _crs_in(old):
        text = tr("{} would change the CRS of {}, since both use {}. Choose another name.")
        raise OutputError(text.format(draft.name, sharer.name, old.name))
    new.unlink(missing_ok=True)


def _crs_in(prj: Path) -> QgsCoordinateReferenceSystem:
    text = prj.read_text("utf-8", "replace") if prj.exists() else ""
    return QgsCoordinateReferenceSystem.fromWkt(text)


def _files_of(source: str, output: Path) -> list[str]:
    """With its sidecars, or the files that it draws on, where the output could be one of them."""
    path = Path(source)
    if path.is_dir():
        return [str(file) for file in path.glob("*") if file.stem == output.stem]
    if path.suffix.lower() != ".vrt" and path.stem.lower() != output.stem.lower():
        return [source]
    dataset = gdal.OpenEx(source) if gdal.IdentifyDriverEx(source) else None
    return [source, *((dataset and dataset.GetFileList()) or ())]
