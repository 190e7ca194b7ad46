"""Twenty background fits in a row from geographic coordinates. Prints each one's error."""

import sys

import numpy as np
from point_layers import point_layer, wait_until
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
)

application = QgsApplication([], True)
application.initQgis()

from datumfit.ui.toolbox.fit import FitHorizontal  # noqa: E402

degrees = np.random.RandomState(0).uniform((26.9, 61.9), (27.1, 62.1), (12, 2))
source = point_layer(degrees, "EPSG:4123")
target = point_layer(degrees + [0.003, 0.0002], "EPSG:4258")
parameters = {"SOURCE": source, "SOURCE_ID": "name", "TARGET": target, "TARGET_ID": "name"}
parameters |= {"METHOD": "helmert", "MODEL": sys.argv[1]}


def through_the_toolbox():
    """It goes first, so that pyproj is also first imported on one of Qt's threads."""
    results, context, feedback = [], QgsProcessingContext(), QgsProcessingFeedback()
    algorithm = FitHorizontal().create()
    task = QgsProcessingAlgRunnerTask(algorithm, parameters, context, feedback)
    task.executed.connect(lambda succeeded, outputs: results.append(outputs))
    application.taskManager().addTask(task)
    wait_until(lambda: results)
    return results[0]["EXPECTED_ERROR"]


def through_the_dialog():
    from qgis.core import QgsProject
    from qgis.PyQt.QtWidgets import QWidget

    from datumfit.ui.dialog.fitting.fit import FitDialog
    from datumfit.ui.dialog.fitting.values import set_value

    QgsProject.instance().addMapLayers([source, target])
    parent, results = QWidget(), []
    dialog = FitDialog(None, parent)
    dialog.points.source.layer.setLayer(source)
    dialog.points.target.layer.setLayer(target)
    set_value(dialog.method.box, "helmert")
    dialog.fitted.connect(results.append)
    dialog.fit_button.click()
    wait_until(lambda: not dialog.progress.busy)
    return results[0].expected_error


for front in (through_the_toolbox, through_the_dialog):
    for _ in range(20):
        print(front(), flush=True)
application.exitQgis()
