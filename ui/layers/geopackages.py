"""One table of a GeoPackage or SQLite file, replaced in one transaction that leaves the others."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from osgeo import gdal, ogr

from ...core.errors import OutputError
from ..translation import tr
from .gdal_errors import gdal_errors
from .output_files import check_not_input, same_file

DRIVERS = ("GPKG", "SQLite")
_RASTER = "|raster"  # stands for tiles, in a list of tables


def layer_options(key: str, geometry: str) -> list[str]:
    return [f"FID={key}", f"GEOMETRY_NAME={geometry}", "LAUNDER=NO"]


def table_to_replace(path: Path, table: str) -> str:
    """Empty where the whole file is replaced. `table` is empty where only the file was named."""
    if not path.is_file() or not gdal.IdentifyDriverEx(str(path), allowed_drivers=list(DRIVERS)):
        return ""
    tables = [name for name in _tables(path) if name != "layer_styles"]
    if table or len(tables) > 1 or _RASTER in tables:
        return table or path.stem
    # An open file's journal would corrupt a new file of the same name.
    is_open = any(path.with_name(path.name + end).exists() for end in ("-wal", "-journal"))
    return (*tables, path.stem)[0] if is_open else ""


@contextmanager
def output_table(path: Path, table: str, inputs: Sequence[str]) -> Iterator[Path]:
    """Yields the file to draft it in. `inputs` may name tables, as 'file|layername=table'."""
    for each in inputs:
        file, _, name = each.partition("|layername=")
        # A layer that is opened with no name is the file's first.
        if same_file(file, path) and (name or _tables(path)[0]).lower() == table.lower():
            check_not_input(path, [file])
    try:
        with tempfile.TemporaryDirectory(prefix=".datumfit-", dir=path.parent) as folder:
            yield Path(folder) / path.name
            with gdal_errors(tr("Can't write {}").format(path)) as check:
                _copy_in(Path(folder) / path.name, path, table, check)
    except OSError as error:
        text = tr("Can't write {}: {}.").format(path, error.strerror or error)
        raise OutputError(text) from error


def clear_geometries(path: Path, ids: Sequence[int]) -> None:
    """QGIS writes an empty geometry where a feature has none."""
    dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE)
    layer = dataset.GetLayer(0)
    dataset.StartTransaction()
    for number in ids:
        feature = layer.GetFeature(number)
        feature.SetGeometry(None)
        layer.SetFeature(feature)
    dataset.CommitTransaction()


def _tables(path: Path) -> list[str]:
    """The vector layers first."""
    with gdal_errors(tr("Can't read {}").format(path)) as check:
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_RASTER)
        if dataset is None:
            check()
            return []
        names = [dataset.GetLayer(index).GetName() for index in range(dataset.GetLayerCount())]
        if dataset.RasterCount or dataset.GetSubDatasets():
            names.append(_RASTER)
    return names


def _copy_in(draft: Path, path: Path, table: str, check: Callable[[], None]) -> None:
    drafted = gdal.OpenEx(str(draft), gdal.OF_VECTOR)
    final = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE | gdal.OF_VERBOSE_ERROR)
    try:
        check()
        old = drafted.GetLayer(0)
        options = [*layer_options(old.GetFIDColumn(), old.GetGeometryColumn()), "OVERWRITE=YES"]
        final.StartTransaction()
        check()
        new = final.CreateLayer(table, old.GetSpatialRef(), old.GetGeomType(), options)
        check()
        _copy_features(old, new, check)
        final.CommitTransaction()
    finally:
        # Closing rolls back what was not committed. A traceback would keep both files open.
        del drafted, final


def _copy_features(old: ogr.Layer, new: ogr.Layer, check: Callable[[], None]) -> None:
    new.CreateFields(old.schema)
    definition = new.GetLayerDefn()
    for feature in old:
        copy = ogr.Feature(definition)
        copy.SetFrom(feature)
        copy.SetFID(feature.GetFID())
        new.CreateFeature(copy)
        check()
    new.SyncToDisk()
    check()
