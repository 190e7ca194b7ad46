"""Output files that replace an old one whole, and never an input."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from osgeo import gdal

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
    with replacing(path, stale) as draft:
        yield draft
        for file in draft.parent.iterdir():
            check_not_input(path.with_name(file.name), inputs)


def _files_of(source: str, output: Path) -> list[str]:
    """With its sidecars, or the files that it draws on, where the output could be one of them."""
    path = Path(source)
    if path.is_dir():
        return [str(file) for file in path.glob("*") if file.stem == output.stem]
    if path.suffix.lower() != ".vrt" and path.stem.lower() != output.stem.lower():
        return [source]
    dataset = gdal.OpenEx(source) if gdal.IdentifyDriverEx(source) else None
    return [source, *((dataset and dataset.GetFileList()) or ())]
