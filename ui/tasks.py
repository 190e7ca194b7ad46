"""Runs work in the background, with progress and cancel."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from typing import Any

from qgis.core import Qgis, QgsApplication, QgsCoordinateReferenceSystem, QgsMessageLog, QgsTask

from ..core.errors import CancelledError, DatumFitError
from ..core.progress import Progress
from .translation import tr

# QGIS owns a task's C++ half only; without these references Python would free the rest.
_running: set[Task] = set()
# Silent, which came with QGIS 3.26, keeps "Task complete" notes off the map.
_FLAGS = QgsTask.Flag.CanCancel | getattr(QgsTask.Flag, "Silent", QgsTask.Flag.CanCancel)


class Task(QgsTask):
    """`work(progress)` touches no layer, project or widget. The callbacks run on the main thread.

    `failed` gets a `DatumFitError`, which is a `CancelledError` where the user stopped the task.
    """

    def __init__(
        self,
        title: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], None],
        failed: Callable[[DatumFitError], None],
    ) -> None:
        super().__init__(title, _FLAGS)
        self._work, self._done, self._failed = work, done, failed
        self._result: Any = None
        self._error: DatumFitError = CancelledError()
        self._abandoned = False

    def start(self) -> Task:
        _running.add(self)
        QgsApplication.taskManager().addTask(self)
        return self

    def abandon(self) -> None:
        """Cancels it and calls nothing back: for when whoever waits for it is gone."""
        self._abandoned = True
        if self in _running:
            self.cancel()

    def run(self) -> bool:
        try:
            self._result = self._work(
                Progress(lambda s: self.setProgress(100 * s), self.isCanceled)
            )
        except DatumFitError as error:
            self._error = error
        except Exception as error:  # an exception that leaves a task takes QGIS down
            QgsMessageLog.logMessage(traceback.format_exc(), "DatumFit", Qgis.MessageLevel.Critical)
            text = tr("Unexpected error: {!r}. The DatumFit log has the details.")
            self._error = DatumFitError(text.format(error))
        else:
            return True
        finally:
            uncache_crss()
        return False

    def finished(self, succeeded: bool) -> None:
        _running.discard(self)
        if self._abandoned:
            return
        if succeeded:
            self._done(self._result)
        else:
            self._failed(self._error)


def uncache_crss() -> None:
    """After work on a pool thread.

    QGIS caches each CRS and shares it with the layers. When an idle thread ends, QGIS empties the
    cached ones that it made: they stay "valid", but have no WKT and no longer reproject.
    """
    QgsCoordinateReferenceSystem.invalidateCache()


def abandon_all() -> None:
    """Before the plugin unloads: no task may outlive its code."""
    for task in list(_running):
        task.abandon()
        if task.status() == QgsTask.TaskStatus.Running:
            task.waitForFinished()
