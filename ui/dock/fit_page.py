"""A fit on show: the answer above, and one part's tables and charts below."""

from __future__ import annotations

from qgis.core import QgsSettings
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QResizeEvent
from qgis.PyQt.QtWidgets import QSplitter, QTabBar, QTabWidget, QVBoxLayout, QWidget

from ...core.result_tables import accuracy_table, charts, parameter_table, settings_table
from ...core.results import Fit, PartFit
from ...core.tables import Table
from ..translation import tr
from .answer import Answer
from .chart_page import ChartPage
from .points_page import BlundersPage, PointsPage
from .ranking_page import RankingPage
from .revision import Revision
from .study_page import TablesPage

_TAB_SETTING = "DatumFit/dock/tab"
_MOST_FOR_THE_ANSWER = 0.45  # of the height


class FitPage(QSplitter):
    failed = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._shown: tuple[Fit, Revision] | None = None
        self._split_by_user = False
        self.answer, self.spaces, self.tabs = Answer(), QTabBar(), QTabWidget()
        self.ranking, self.points, self.blunders = RankingPage(), PointsPage(), BlundersPage()
        self.details, self.charts = TablesPage(), ChartPage()
        for page, title in (
            (self.ranking, tr("Ranking")),
            (self.points, tr("Points")),
            (self.blunders, tr("Blunders")),
            (self.details, tr("Parameters")),
            (self.charts, tr("Charts")),
        ):
            self.tabs.addTab(page, title)
            page.failed.connect(self.failed)
        self.tabs.setElideMode(Qt.TextElideMode.ElideRight)
        self.tabs.setUsesScrollButtons(False)
        self.tabs.setCurrentIndex(QgsSettings().value(_TAB_SETTING, 0, int))
        self.tabs.tabBarClicked.connect(lambda index: QgsSettings().setValue(_TAB_SETTING, index))
        self.spaces.addTab(tr("Positions"))
        self.spaces.addTab(tr("Heights"))
        self.spaces.setToolTip(tr("Positions and heights have their own method and roles"))
        self.spaces.setDrawBase(False)
        self.spaces.currentChanged.connect(self._show_part)
        lower = QWidget()
        layout = QVBoxLayout(lower)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.spaces)
        layout.addWidget(self.tabs)
        self.addWidget(self.answer)
        self.addWidget(lower)
        self.setChildrenCollapsible(False)
        self.splitterMoved.connect(self._keep_split)
        self.answer.tolerance_changed.connect(self._split)

    def part_of(self, result: Fit) -> PartFit:
        return result.parts[self.spaces.currentIndex() % len(result.parts)]

    def show_fit(self, result: Fit, wanted: Revision) -> None:
        self._shown = result, wanted
        self.answer.show_fit(result)
        self.spaces.setVisible(len(result.parts) > 1)
        self._show_part()
        self.show_stale(False)
        self._split()

    def show_wanted(self, wanted: Revision) -> None:
        """While it is being fitted."""
        if self._shown:
            result = self._shown[0]
            self._shown = result, wanted
            self.points.show_part(result, self.part_of(result), wanted.points)
            self.show_stale(True)

    def show_stale(self, stale: bool) -> None:
        for each in (self.answer, self.details, self.charts):
            each.setEnabled(not stale)

    def clear(self) -> None:
        self._shown = None
        self.answer.show_fit(None)
        self.charts.show_charts(())
        self.points.search.clear()
        for page in (self.ranking, self.points, self.blunders, self.details):
            page.show_table(Table("", (), []))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._split()

    def _show_part(self) -> None:
        if self._shown is None:
            return
        result, wanted = self._shown
        part = self.part_of(result)
        is_automatic = bool(part.reason) and wanted.picks.get(part.space, "auto") == "auto"
        self.ranking.show_part(part, is_automatic)
        self.points.show_part(result, part, wanted.points)
        self.blunders.show_part(result, part)
        count = f" ({len(part.suspects):,})" if part.suspects else ""
        self.tabs.setTabText(self.tabs.indexOf(self.blunders), tr("Blunders") + count)
        tables = parameter_table(result, part), accuracy_table(part), _settings(result)
        self.details.show_tables(tables)
        self.charts.show_charts(charts(part))

    def _split(self) -> None:
        """The answer gets the room that it needs, until the user drags the divider."""
        if not self._split_by_user:
            top = min(self.answer.wanted_height, round(_MOST_FOR_THE_ANSWER * self.height()))
            self.setSizes([top, self.height() - self.handleWidth() - top])

    def _keep_split(self) -> None:
        self._split_by_user = True


def _settings(result: Fit) -> Table:
    table, model = settings_table(result), result.model
    systems = [(tr("From"), model.source_system.label), (tr("To"), model.target_system.label)]
    return Table(table.title, table.columns, [*systems, *table.rows])
