"""The manual, shown offline from the plugin's own docs folder."""

from __future__ import annotations

from pathlib import Path

from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, QUrl
from qgis.PyQt.QtGui import QDesktopServices, QImageReader, QTextBlock, QTextCursor, QTextTable
from qgis.PyQt.QtWidgets import (
    QApplication,
    QDialog,
    QHBoxLayout,
    QPushButton,
    QTextBrowser,
    QVBoxLayout,
    QWidget,
)

from .translation import tr

DOCS = Path(__file__).parents[1] / "docs"

_WIDEST_IMAGE = 820
_windows: list[HelpWindow] = []


class HelpWindow(QDialog):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("DatumFit manual"))
        self.resize(900, 660)
        self.browser = QTextBrowser()
        self.browser.setOpenLinks(False)
        self.browser.anchorClicked.connect(self._follow)
        self.browser.sourceChanged.connect(self._lay_out)
        self.browser.document().setDocumentMargin(18)
        back, contents = QPushButton(tr("Back")), QPushButton(tr("Contents"))
        back.setEnabled(False)
        back.clicked.connect(self.browser.backward)
        self.browser.backwardAvailable.connect(back.setEnabled)
        contents.clicked.connect(lambda: self.show_page("index"))
        row = QHBoxLayout()
        for button in (back, contents):
            button.setAutoDefault(False)
            row.addWidget(button)
        row.addStretch()
        layout = QVBoxLayout(self)
        layout.addLayout(row)
        layout.addWidget(self.browser)

    def show_page(self, page: str) -> None:
        """`page` is a file's name without '.md', and may end in '#a-heading'."""
        name, _, heading = page.partition("#")
        url = QUrl.fromLocalFile(str(DOCS / f"{name}.md"))
        if heading:
            url.setFragment(heading)
        self._follow(url)

    def _follow(self, link: QUrl) -> None:
        url = self.browser.source().resolved(link)
        if url.isLocalFile() and url.path().endswith(".md"):
            self.browser.setSearchPaths([str(Path(url.toLocalFile()).parent)])
            self.browser.setSource(url)
        else:
            QDesktopServices.openUrl(url)

    def _lay_out(self, url: QUrl) -> None:
        """Adds what Qt's Markdown lacks: anchors at headings, images that fit, room in tables."""
        block = self.browser.document().begin()
        while block.isValid():
            if block.blockFormat().headingLevel():
                _make_anchor(block)
            _fit_images(block, Path(url.toLocalFile()).parent)
            block = block.next()
        for frame in self.browser.document().rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _pad(frame)
        self.browser.scrollToAnchor(url.fragment())


def _pad(table: QTextTable) -> None:
    look = table.format()
    look.setCellPadding(4)
    look.setCellSpacing(0)
    look.setTopMargin(8)
    look.setBottomMargin(10)
    table.setFormat(look)


def _make_anchor(block: QTextBlock) -> None:
    words = "".join(c for c in block.text().lower() if c.isalnum() or c in " -_")
    cursor = QTextCursor(block)
    spacing = cursor.blockFormat()
    spacing.setTopMargin(16)
    spacing.setBottomMargin(6)
    cursor.setBlockFormat(spacing)
    cursor.movePosition(QTextCursor.MoveOperation.NextCharacter, QTextCursor.MoveMode.KeepAnchor)
    anchor = cursor.charFormat()
    anchor.setAnchor(True)
    anchor.setAnchorNames([words.replace(" ", "-")])
    cursor.setCharFormat(anchor)


def _fit_images(block: QTextBlock, folder: Path) -> None:
    for index, character in enumerate(block.text()):
        if character != "\N{OBJECT REPLACEMENT CHARACTER}":
            continue
        cursor = QTextCursor(block)
        cursor.setPosition(block.position() + index)
        cursor.setPosition(cursor.position() + 1, QTextCursor.MoveMode.KeepAnchor)
        image = cursor.charFormat().toImageFormat()
        if QImageReader(str(folder / image.name())).size().width() > _WIDEST_IMAGE:
            image.setWidth(_WIDEST_IMAGE)
            cursor.setCharFormat(image)


def open_help(page: str = "index") -> HelpWindow:
    close_help()
    # A modal dialog blocks every window but its own children.
    window = HelpWindow(QApplication.activeModalWidget())
    window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    _windows.append(window)
    window.show_page(page)
    window.show()
    return window


def close_help() -> None:
    while _windows:
        if not sip.isdeleted(window := _windows.pop()):
            window.close()
