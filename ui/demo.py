"""python -m datumfit.ui.demo FOLDER: fits the Finnish sample in QGIS and saves it as a project."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsReferencedRectangle,
    QgsVectorLayer,
)

from ..core.errors import DatumFitError, OutputError
from ..core.files import replacing
from ..core.result_tables import ranking_table
from ..core.results import load_fit
from .dock import stored
from .layers.maps.result_layers import ResultLayers
from .sample import load_sample
from .toolbox.base import Algorithm, Parameters
from .toolbox.fit import FitHorizontal
from .toolbox.transform_vector import TransformVector

PROJECT = "datumfit-demo.qgz"


class _Feedback(QgsProcessingFeedback):
    def reportError(self, error: str, fatalError: bool = False) -> None:  # noqa: N803
        print(error, file=sys.stderr)


def make_demo(folder: Path) -> None:
    project = QgsProject()
    project.setFileName(str(folder / PROJECT))
    layers = load_sample(project, folder)
    source, target = layers["ykj"], layers["etrs_tm35fin"]
    print(f"Fitting {source.featureCount()} points from {source.name()} to {target.name()}.\n")
    fitted = _run(
        FitHorizontal(),
        SOURCE=source,
        SOURCE_ID="name",
        TARGET=target,
        TARGET_ID="name",
        CHECK_SHARE=0.2,
        MODEL=str(folder / "model.json"),
        REPORT=str(folder / "report.html"),
    )
    result = load_fit(fitted["MODEL"])
    print(ranking_table(result.parts[0]).as_text(), result.summary, sep="\n\n")
    moved = _run(
        TransformVector(),
        INPUT=layers["parcels"],
        MODEL=fitted["MODEL"],
        OUTPUT=str(folder / "parcels_tm35fin.gpkg"),
    )
    parcels = QgsVectorLayer(moved["OUTPUT"], "Parcels (TM35FIN)", "ogr")
    project.addMapLayer(parcels)
    name = f"{source.name()} → {target.name()}"
    ResultLayers(project, name).show(result)
    stored.store(project, name, stored.packed(result))
    project.setCrs(target.crs())
    view = QgsReferencedRectangle(target.extent().buffered(50_000), target.crs())
    project.viewSettings().setDefaultViewExtent(view)
    if not project.write():
        raise OutputError(f"Can't write {project.fileName()}: {project.error()}")
    project.clear()  # closes the files


def _run(algorithm: Algorithm, **parameters: object) -> Parameters:
    context, feedback = QgsProcessingContext(), _Feedback()
    outputs, succeeded = algorithm.create().run(parameters, context, feedback)
    if not succeeded:
        raise DatumFitError(f"{algorithm.displayName()} failed.")
    return dict(outputs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the layers and the project are written")
    folder = parser.parse_args().folder.resolve()
    with tempfile.TemporaryDirectory() as profile:
        application = QgsApplication([], True, profile)
        application.initQgis()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with replacing(folder / PROJECT) as draft:
                make_demo(draft.parent)
        except (DatumFitError, OSError) as error:
            print(error, file=sys.stderr)
            return 1
        finally:
            application.exitQgis()
    print(f"\nWrote {PROJECT}, its layers, model.json and report.html to {folder}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
