"""Says, while the user chooses, how many points match and what is wrong with the rest."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from qgis.PyQt.QtCore import QTimer, pyqtSignal

from ....core.errors import DatumFitError
from ....core.problem import set_up
from ....core.progress import Progress
from ...layers.points.common_points import read_common_points
from ...layers.points.point_choices import PointChoices
from ...tasks import Task
from ...translation import tr
from ..widgets import MessageStrip

_PAUSE_MS = 80
_LONGEST = 260


class MatchPreview(MessageStrip):
    """Reads in the background, so that a large layer never holds up the window."""

    notes_changed = pyqtSignal(list)

    def __init__(self, choices: Callable[[], PointChoices]) -> None:
        super().__init__()
        self._choices = choices
        self._task: Task | None = None
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._start)

    @property
    def busy(self) -> bool:
        return self._task is not None or self._timer.isActive()

    def refresh(self) -> None:
        self.stop()
        self._timer.start(_PAUSE_MS)

    def stop(self) -> None:
        self._timer.stop()
        if self._task is not None:
            self._task.abandon()
            self._task = None

    def _start(self) -> None:
        try:
            work = partial(_look_at, self._choices())
        except DatumFitError as error:
            self._say_notes(self.info, str(error), [])
        else:
            self._task = Task(tr("Matching points"), work, self._show, self._refuse).start()
            self.destroyed.connect(self._task.abandon)

    def _show(self, outcome: tuple[str, list[str]]) -> None:
        count, notes = outcome
        text = " ".join([count, *notes])
        if len(text) > _LONGEST:
            text = tr("{}… (all under Notes)").format(text[:_LONGEST].rpartition(" ")[0])
        self._say_notes(self.warning if notes else self.success, text, notes)

    def _refuse(self, error: DatumFitError) -> None:
        self._say_notes(self.error, str(error), [])

    def _say_notes(self, say: Callable[[str], None], text: str, notes: list[str]) -> None:
        self._task = None
        say(text)
        self.notes_changed.emit(notes)


def _look_at(choices: PointChoices, progress: Progress) -> tuple[str, list[str]]:
    points = read_common_points(choices, progress)
    notes = list(set_up(points, "auto", {}, None).warnings)
    labels = {"held": tr("held"), "check": tr("check"), "off": tr("off")}
    roles = [f"{n:,} {label}" for role, label in labels.items() if (n := points.roles.count(role))]
    text = tr("{:,} common points") if len(points) > 1 else tr("{} common point")
    return text.format(len(points)) + f" ({', '.join(roles)})" * bool(roles) + ".", notes
