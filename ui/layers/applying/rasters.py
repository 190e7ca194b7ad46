"""Warps a raster and corrects its heights, block by block. Safe in a task."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array
from qgis.core import QgsCoordinateReferenceSystem

from ....core.applying.moving import Mover
from ....core.applying.raster_grids import BLOCK, PixelGrid, Warp, Window, share_outside
from ....core.applying.raster_heights import HeightCorrection
from ....core.errors import InputError
from ....core.model import Model
from ....core.numerics import Array
from ....core.progress import SILENT, Progress
from ...translation import tr
from ..crs import wkt_of
from ..gdal_errors import gdal_errors
from ..output_files import output_file
from .layer_systems import conversion_notes, height_notes, mover_for, output_crs, unit_name
from .outcomes import Outcome, RasterOptions
from .raster_outputs import FLOATS, Layout, create_geotiff, driver_for
from .raster_sources import RasterSource, bands_of
from .raster_warping import BlockWarper


def transform_raster(
    source: RasterSource,
    model: Model,
    path: Path,
    options: RasterOptions,
    progress: Progress = SILENT,
    inputs: Sequence[str] = (),
) -> Outcome:
    """`inputs` are further files to leave untouched."""
    crs = QgsCoordinateReferenceSystem() if options.ignore_crs else source.crs
    mover, driver = mover_for(model, options.inverse, crs, source.extent), driver_for(path)
    if mover.needs_z:
        raise InputError(tr("A raster has no place in Cartesian XYZ. Use a model between maps."))
    dataset, grid = source.opened()
    outside = share_outside(mover, grid, options.extrapolate)
    run = _Run(dataset, grid, mover, options)
    crs = output_crs(mover, None if run.warper else mover.given)
    inputs = [source.uri, *(dataset.GetFileList() or ()), *inputs]
    failing = tr("Can't transform {} into {}").format(source.name, path)
    with output_file(path, inputs) as draft, gdal_errors(failing) as check:
        geotiff = draft if driver == "GTiff" else draft.with_name(f"{draft.name}.draft.tif")
        run.write(geotiff, wkt_of(crs) or "", check, progress)
        check()
        if geotiff != draft:
            gdal.GetDriverByName(driver).CreateCopy(str(draft), gdal.Open(str(geotiff)), strict=1)
            gdal.GetDriverByName("GTiff").Delete(str(geotiff))
    summary = tr("{:,} x {:,} pixels written, {:.0%} of the raster outside the control area.")
    warning = tr("A part of the raster lies outside the control area, where errors are larger.")
    return Outcome(
        str(path),
        crs,
        summary.format(run.grid.width, run.grid.height, outside),
        run.notes(),
        [warning] * (outside > 0),
        outside_share=outside,
        warp_error=run.warper.worst_error if run.warper else 0.0,
        keeps_look=not run.height_band,
    )


class _Run:
    def __init__(
        self, source: gdal.Dataset, grid: PixelGrid, mover: Mover, options: RasterOptions
    ) -> None:
        self._source, self._mover = source, mover
        self.height_band = _height_band(source, mover.model, options.height_band)
        if self.height_band and not options.ignore_crs:
            _check_unit(source.GetRasterBand(self.height_band).GetUnitType(), mover)
        warped = mover.model.job != "height"
        self._layout = Layout.of(source, bool(self.height_band), warped)
        self._resampling = options.resampling
        if self._resampling == "auto":
            self._resampling = "bilinear" if self._layout.data_type in FLOATS else "nearest"
        elif self._resampling != "nearest" and source.GetRasterBand(1).GetColorTable():
            raise InputError(tr("A colour table's entries can't be blended. Choose 'nearest'."))
        self.warper: BlockWarper | None = None
        if warped:
            warp = Warp(mover, grid, options.pixel_size)
            self.grid, self.warper = (
                warp.target,
                BlockWarper(source, warp, self._layout, self._resampling),
            )
            self._correction = HeightCorrection(mover, warp.entered, warp.control_pixels)
        else:
            self.grid, bends = grid, grid.pixels(mover.left(mover.control_points))
            self._correction = HeightCorrection(
                mover, lambda pixels: mover.entered(grid.coordinates(pixels)), bends
            )

    def write(self, path: Path, wkt: str, check: Callable[[], None], progress: Progress) -> None:
        output = create_geotiff(path, self._source, self.grid, self._layout, wkt, self.height_band)
        try:
            check()
            if self.height_band and self._mover.given.height_unit != self._mover.end.height_unit:
                output.GetRasterBand(self.height_band).SetUnitType("")
            windows = self.grid.window.blocks(BLOCK)
            blocks = self.warper.blocks(windows) if self.warper else map(self._read, windows)
            for index, (window, (block, mask)) in enumerate(zip(windows, blocks)):
                progress(index / len(windows))
                check()
                if self.height_band:
                    self._blank_transparent(block)
                    self._correct(window, block[self.height_band - 1], mask)
                gdal_array.DatasetWriteArray(output, block, window.left, window.top)
                if mask is not None:
                    mask_band = output.GetRasterBand(1).GetMaskBand()
                    mask_band.WriteArray(mask, window.left, window.top)
                    mask_band.FlushCache()  # the file's own flush leaves it out
                output.FlushCache()
                if window.left + window.width == self.grid.width:
                    self._source.FlushCache()  # or GDAL's cache would grow with the raster
                check()
            progress(1)
        finally:
            del output  # closes the file

    def notes(self) -> list[str]:
        notes = []
        if self.warper:
            text = tr("Resampled ({}) within {:.3f} pixels of the model, at the points checked.")
            notes += conversion_notes(self._mover)
            notes.append(text.format(self._resampling, self.warper.worst_error))
        if self.height_band:
            notes.append(tr("The heights in band {} are corrected.").format(self.height_band))
            notes += height_notes(self._mover)
        elif self._mover.model.job == "spatial":
            notes.append(tr("It is taken for an image, so no value is corrected as a height."))
        return notes

    def _read(self, window: Window) -> tuple[Array, Array | None]:
        bands = bands_of(self._source)
        block: Array = np.empty((len(bands), window.height, window.width), self._layout.dtype)
        for band, values in zip(bands, block):
            band.ReadAsArray(*window, buf_obj=values)
        return block, bands[0].GetMaskBand().ReadAsArray(*window) if self._layout.masked else None

    def _blank_transparent(self, block: Array) -> None:
        """GDAL ignores a floating-point alpha band, so what it hides would pass for heights."""
        if bands_of(self._source)[-1].GetColorInterpretation() == gdal.GCI_AlphaBand:
            nodata = self._layout.nodata
            block[self.height_band - 1][block[-1] == 0] = np.nan if nodata is None else nodata

    def _correct(self, window: Window, stored: Array, mask: Array | None) -> None:
        band, nodata = self._source.GetRasterBand(self.height_band), self._layout.nodata
        scale, offset = band.GetScale() or 1.0, band.GetOffset() or 0.0
        known = np.isfinite(stored)
        if nodata is not None:
            known &= stored != (nodata := stored.dtype.type(nodata))
        if mask is not None:
            known &= mask > 0
        heights = stored.astype(float)
        heights[~known] = np.nan
        if (scale, offset) == (1, 0):
            corrected = self._correction(window, heights)
        else:
            corrected = (self._correction(window, heights * scale + offset) - offset) / scale
        np.copyto(stored, corrected, casting="same_kind", where=known)
        if nodata is not None:  # a height that lands on it must not become a hole
            stored[known & (stored == nodata)] = np.nextafter(nodata, stored.dtype.type(np.inf))


def _check_unit(declared: str, mover: Mover) -> None:
    """Not converted: a model fitted to feet on both sides may believe itself to be in metres."""
    feet = re.search(r"\bft|foot|feet", declared, re.IGNORECASE)
    metres = re.fullmatch(r"m|met(er|re)s?", declared, re.IGNORECASE)
    unit = mover.given.height_unit
    if (feet and unit == 1) or (metres and unit != 1):
        text = tr(
            "The raster's heights are marked as '{}', but the model takes them in {}. Give the "
            "raster a CRS with its vertical part, or fit with the raster's height unit. If the "
            "mark is wrong, choose 'Ignore the layer's CRS'."
        )
        raise InputError(text.format(declared, unit_name(unit)))


def _height_band(source: gdal.Dataset, model: Model, asked: int | None) -> int:
    if asked and model.job == "horizontal":
        raise InputError(tr("A horizontal model changes no heights. Clear the height band."))
    if asked and asked > source.RasterCount:
        raise InputError(tr("The raster has no band {}.").format(asked))
    if asked is None:
        first, *others = bands_of(source)
        alone = all(band.GetColorInterpretation() == gdal.GCI_AlphaBand for band in others)
        image = first.DataType == gdal.GDT_Byte or first.GetColorTable() is not None
        asked = int(model.job != "horizontal" and alone and not image)
    if model.job == "height" and not asked:
        raise InputError(
            tr(
                "A height model changes heights, and this raster looks like an image. If it holds "
                "heights, choose their band."
            )
        )
    return asked
