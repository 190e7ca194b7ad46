"""What background work leaves behind it."""

import threading
import time

import pytest
from qgis.core import QgsCoordinateReferenceSystem, QgsProcessingContext

from datumfit.core.systems import System
from datumfit.ui.layers.crs import crs_of, wkt_of
from datumfit.ui.tasks import Task
from datumfit.ui.toolbox.base import Algorithm


def in_a_task(work):
    Task("", lambda _: work(), print, print).run()


def in_an_algorithm(work):
    class Working(Algorithm):
        def execute(self, *_):
            work()
            return {}

    Working().processAlgorithm({}, QgsProcessingContext(), None)


@pytest.mark.parametrize("run", [in_a_task, in_an_algorithm])
def test_a_layers_crs_outlives_the_thread_that_first_made_it(qgis_app, run):
    """Qt ends a pool thread after 30 idle seconds."""
    system, worked, may_end = System.of(2321), threading.Event(), threading.Event()
    QgsCoordinateReferenceSystem.invalidateCache()

    def pool_thread():
        run(lambda: crs_of(system))
        worked.set()
        may_end.wait(30)

    thread = threading.Thread(target=pool_thread)
    thread.start()
    assert worked.wait(30)
    crs = crs_of(system)
    may_end.set()
    thread.join()
    time.sleep(0.2)  # its C++ half is cleaned up after the join

    assert "ED50 / TM33" in wkt_of(crs)
