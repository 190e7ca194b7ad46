"""A project's fits, kept in step with the project file."""

from __future__ import annotations

import itertools
from collections.abc import Container
from functools import partial

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ...core.errors import CancelledError, DatumFitError
from ...core.progress import Progress
from ...core.results import Fit
from ..tasks import Task
from ..translation import tr
from . import stored


class ProjectFits(QObject):
    """Fits are packed and unpacked in the background, so projects open and save quickly."""

    restored = pyqtSignal(list, list)  # the names that were read; what is wrong with the others
    failed = pyqtSignal(str)

    def __init__(self, project: QgsProject, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.project = project
        self.fits: dict[str, Fit] = {}
        self._packing: dict[str, Task] = {}
        self._reading: Task | None = None
        project.writeProject.connect(self.flush)

    @property
    def busy(self) -> bool:
        return bool(self._packing) or self._reading is not None

    def free_name(self, name: str, may_replace: bool) -> str:
        """A stored fit that has not been read, perhaps a newer DatumFit's, is never replaced."""
        in_file, read = stored.stored_fits(self.project).keys(), self.fits.keys()
        name = " ".join(name.split()) or tr("Fit")
        return _first_free(name, in_file - read if may_replace else in_file | read)

    def keep(self, name: str, result: Fit) -> None:
        if self.fits.get(name) is result:
            return
        self._stop_packing(name)
        self.fits[name] = result
        self.project.setDirty(True)
        task = self._packing[name] = Task(
            tr("Storing the fit with the project"),
            lambda progress: stored.packed(result),
            partial(self._store, name),
            partial(self._not_packed, name),
        )
        # Once the tables and layers are filled: sharing Python with it would slow them severalfold.
        QTimer.singleShot(0, lambda: self._packing.get(name) is task and task.start())

    def remove(self, name: str) -> None:
        self._stop_packing(name)
        del self.fits[name]
        stored.remove(self.project, name)

    def flush(self, *_: object) -> None:
        """The project is being saved, so what is still being packed can't wait."""
        for name in list(self._packing):
            self._store(name, stored.packed(self.fits[name]))

    def restore(self) -> None:
        self._stop_reading()
        texts = {
            n: text for n, text in stored.stored_fits(self.project).items() if n not in self.fits
        }
        if texts:
            title, work = tr("Reading the project's fits"), partial(_unpacked, texts)
            self._reading = Task(title, work, self._read, self._not_read).start()

    def clear(self) -> None:
        """Forgets the fits, and leaves the project as it is."""
        self._stop_reading()
        for name in list(self._packing):
            self._stop_packing(name)
        self.fits.clear()

    def close_down(self) -> None:
        self.project.writeProject.disconnect(self.flush)
        self.flush()
        self.clear()

    def _store(self, name: str, packed_fit: str) -> None:
        self._stop_packing(name)
        stored.store(self.project, name, packed_fit)

    def _not_packed(self, name: str, error: DatumFitError) -> None:
        if not isinstance(error, CancelledError):  # a cancelled one is packed at the next save
            del self._packing[name]
            self.failed.emit(tr("The fit is not stored with the project. {}").format(error))

    def _read(self, outcome: tuple[dict[str, Fit], list[str]]) -> None:
        self._reading, (fits, errors) = None, outcome
        self.fits.update(fits)
        self.restored.emit(list(fits), errors)

    def _not_read(self, error: DatumFitError) -> None:
        self._read(({}, [str(error)]))

    def _stop_packing(self, name: str) -> None:
        if name in self._packing:
            self._packing.pop(name).abandon()

    def _stop_reading(self) -> None:
        if self._reading is not None:
            self._reading.abandon()
            self._reading = None


def _first_free(name: str, taken: Container[str]) -> str:
    numbered = (f"{name} ({number})" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)


def _unpacked(texts: dict[str, str], progress: Progress) -> tuple[dict[str, Fit], list[str]]:
    fits, errors = {}, []
    for index, (name, text) in enumerate(texts.items()):
        progress(index / len(texts))
        try:
            fits[name] = stored.unpacked(name, text)
        except DatumFitError as error:
            errors.append(str(error))
    return fits, errors
