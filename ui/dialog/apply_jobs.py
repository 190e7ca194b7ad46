"""Many layers through one model. One that is refused does not stop the others."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeatureStore,
    QgsFields,
    QgsMapLayer,
    QgsMemoryProviderUtils,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ...core.applying.junctions import Junctions
from ...core.errors import CancelledError, DatumFitError, OutputError
from ...core.model import Model
from ...core.progress import Progress
from ..layers.applying.carried_style import CarriedStyle
from ..layers.applying.outcomes import Outcome, RasterOptions, VectorOptions
from ..layers.applying.raster_sources import RasterSource
from ..layers.applying.rasters import transform_raster
from ..layers.applying.vectors import junctions_among, transform_vector
from ..layers.vector_outputs import Destination, free_name
from ..layers.vector_sources import VectorSource
from ..translation import tr

_NOT_IN_FILE_NAMES = re.compile(r'[\\/:*?"<>|\x00-\x1f]')
_LONGEST_NAME = 60  # letters, of up to four bytes each


@dataclass
class Job:
    """Made on the main thread. The task fills in `outcome` or `error`."""

    layer_id: str
    name: str
    source: VectorSource | RasterSource
    style: CarriedStyle
    path: Path | None  # None for a scratch layer
    height_field: str = ""
    outcome: Outcome | None = None
    error: DatumFitError | None = None
    _store: QgsFeatureStore | None = None

    def scratch(
        self, fields: QgsFields, kind: object, crs: QgsCoordinateReferenceSystem
    ) -> QgsFeatureStore:
        """No layer yet: PyQt mistakes other objects for one that was freed in a task."""
        self._store = QgsFeatureStore(fields, crs)
        return self._store

    def loaded(self) -> QgsMapLayer | None:
        """The output as a styled layer."""
        outcome, store, self._store = self.outcome, self._store, None
        if outcome is None:
            return None
        if isinstance(self.source, RasterSource):
            layer = QgsRasterLayer(outcome.uri, self.name)
        elif store is None:
            layer = QgsVectorLayer(outcome.uri, self.name)
        else:
            layer = QgsMemoryProviderUtils.createMemoryLayer(
                self.name, store.fields(), self.source.wkb_type, outcome.crs
            )
            layer.dataProvider().addFeatures(store.features())
            if layer.featureCount() != outcome.features:
                text = tr("A temporary layer can't hold these features. Choose a folder. {}")
                cause = layer.dataProvider().lastError()
                self.outcome, self.error = None, OutputError(text.format(cause))
                return None
        self.style.apply(layer, outcome.crs, outcome.keeps_look)
        return layer


def plan_jobs(
    layers: Sequence[tuple[QgsMapLayer, str]],
    folder: Path | None,
    scratch: Path,
    suffix: str,
    selected: bool,
) -> list[Job]:
    """For layers with their height fields. With no `folder`, rasters go to `scratch`."""
    jobs: list[Job] = []
    stems: list[str] = []
    for layer, height_field in layers:
        name = f"{layer.name()}_{suffix}"
        stem = f"{_NOT_IN_FILE_NAMES.sub('_', layer.name())[:_LONGEST_NAME]}_{suffix}"
        stems.append(free_name(stem, stems))
        if isinstance(layer, QgsVectorLayer):
            source = VectorSource.of(layer, (selected and layer.selectedFeatureIds()) or None)
            path = folder and folder / f"{stems[-1]}.gpkg"
            jobs.append(Job(layer.id(), name, source, CarriedStyle(layer), path, height_field))
        else:
            path = (folder or scratch) / f"{stems[-1]}.tif"
            jobs.append(Job(layer.id(), name, RasterSource.of(layer), CarriedStyle(layer), path))
    return jobs


@dataclass(frozen=True)
class Batch:
    jobs: Sequence[Job]
    model: Model
    vector_options: VectorOptions
    raster_options: RasterOptions
    keep_junctions: bool

    def run(self, progress: Progress) -> None:
        junctions = None
        vectors = [job.source for job in self.jobs if isinstance(job.source, VectorSource)]
        if self.keep_junctions and vectors:
            finding, progress = progress.between(0, 0.2), progress.between(0.2, 1)
            junctions = junctions_among(vectors, self.model, self.vector_options, finding)
        for index, job in enumerate(self.jobs):
            try:
                job.outcome = self._outcome(job, junctions, progress.step(index, len(self.jobs)))
            except CancelledError:
                raise
            except DatumFitError as error:
                job.error = error

    def _outcome(self, job: Job, junctions: Junctions | None, progress: Progress) -> Outcome:
        inputs = [each.source.uri for each in self.jobs]
        if isinstance(job.source, RasterSource):
            path, options = Path(job.path or ""), self.raster_options
            return transform_raster(job.source, self.model, path, options, progress, inputs)
        own = replace(self.vector_options, height_field=job.height_field)
        destination = job.scratch if job.path is None else Destination(job.path)
        return transform_vector(
            job.source, self.model, destination, own, progress, junctions, inputs
        )
