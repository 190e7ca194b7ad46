"""Resamples one block through GDAL's warper, tied to the model by a quadratic for each patch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from osgeo import gdal, gdal_array

from ....core.applying.raster_grids import TOLERANCE, Patch, Warp, Window
from ....core.numerics import Array
from .raster_outputs import Layout
from .raster_sources import bands_of

# Pixels that GDAL may add by interpolating the quadratic along a row.
_SHORTCUT = TOLERANCE / 4
# Old pixels that the widest kernel reaches, for each new one.
_KERNEL = 3
# Blocks whose lattices go through the model together.
_AT_ONCE = 32


class BlockWarper:
    def __init__(self, source: gdal.Dataset, warp: Warp, layout: Layout, resampling: str) -> None:
        self.worst_error = 0.0
        self._source, self._warp, self._layout = source, warp, layout
        self._resampling = "near" if resampling == "nearest" else resampling
        self._meanings = [band.GetColorInterpretation() for band in bands_of(source)]
        self._all_valid = source.GetRasterBand(1).GetMaskFlags() == gdal.GMF_ALL_VALID
        source.SetProjection("")

    def blocks(self, windows: Sequence[Window]) -> Iterator[tuple[Array, Array | None]]:
        """For each: (bands, rows, columns), and the mask where the layout has one."""
        for start in range(0, len(windows), _AT_ONCE):
            some = windows[start : start + _AT_ONCE]
            yield from map(self._block, some, self._warp.patches(some))

    def _block(self, window: Window, patches: list[Patch]) -> tuple[Array, Array | None]:
        shape = (len(self._meanings) + self._layout.masked, window.height, window.width)
        block: Array = np.zeros(shape, self._layout.dtype)
        if self._layout.nodata is not None:
            block[: len(self._meanings)] = self._layout.nodata
        for patch in patches:
            self.worst_error = max(self.worst_error, patch.error + _SHORTCUT)
            left, top = np.subtract(patch.window[:2], window[:2])
            self._fill(
                block[:, top : top + patch.window.height, left : left + patch.window.width], patch
            )
        if not self._layout.masked:
            return block, None
        return block[:-1], (block[-1] != 0).view(np.uint8) * np.uint8(255)

    def _fill(self, pixels: Array, patch: Patch) -> None:
        # Tracking a mask takes GDAL off its fast path, and only the rim needs one.
        size, margin = self._warp.source.window[2:], 2 * _KERNEL
        within = (patch.old > margin).all() and (patch.old < np.subtract(size, margin)).all()
        tracked = self._layout.masked and not (self._all_valid and within)
        if self._layout.masked and not tracked:
            pixels[-1], pixels = 1, pixels[:-1]
        target = gdal_array.OpenArray(pixels)
        left, top = patch.window[:2]
        # Half a pixel's shift keeps GDAL from taking it for a raster with no position.
        target.SetGeoTransform((left + 0.5, 1, 0, -top, 0, -1))
        for band, meaning in zip(bands_of(target), [*self._meanings, gdal.GCI_AlphaBand]):
            band.SetColorInterpretation(meaning)
        ties = zip(patch.new.tolist(), patch.old.tolist())
        self._source.SetGCPs([gdal.GCP(x + 0.5, -y, 0, *old) for (x, y), old in ties], "")
        # GDAL would otherwise size its kernel anew for each patch, and leave seams.
        x_scale, y_scale = np.minimum(self._warp.scale, 1).tolist()
        gdal.Warp(
            target,
            self._source,
            polynomialOrder=2,
            errorThreshold=_SHORTCUT,
            resampleAlg=self._resampling,
            dstAlpha=tracked,
            workingType=self._layout.data_type,
            warpOptions=[f"XSCALE={x_scale}", f"YSCALE={y_scale}"],
            transformerOptions=["SRC_METHOD=GCP_POLYNOMIAL"],
        )
        target.FlushCache()
