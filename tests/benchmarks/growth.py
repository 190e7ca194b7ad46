"""Time and peak memory at ten times the size, each run in a process of its own."""

import time
from pathlib import Path

import numpy as np
from measuring import Growth, seconds_and_megabytes
from qgis_inputs import geopackage, geotiff, model_file, run_algorithm
from window import application

from datumfit.ui.toolbox.transform_raster import TransformRaster
from datumfit.ui.toolbox.transform_vector import TransformVector


def _transform(path, model):
    suffix = Path(path).suffix[1:]
    algorithm = TransformRaster() if suffix == "tif" else TransformVector()
    application()
    started = time.process_time()
    run_algorithm(algorithm, suffix, INPUT=path, MODEL=model)
    return time.process_time() - started


def _growth(work, *paths):
    return Growth(work, *(seconds_and_megabytes(_transform, path, model_file()) for path in paths))


def transforming():
    yield _growth("20,000 → 200,000 polygons", geopackage(20_000, 50), geopackage(200_000, 50))
    yield _growth("100,000 → 1,000,000 points", geopackage(100_000, 0), geopackage(1_000_000, 0))
    rasters = [geotiff(size, 10.0, np.uint8, 3) for size in (4000, 12_500)]
    yield _growth("RGB raster, 4,000² → 12,500²", *rasters)


BENCHMARKS = (transforming,)
