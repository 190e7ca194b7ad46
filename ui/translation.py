"""The interface's strings. Translate first, then format."""

from qgis.PyQt.QtCore import QCoreApplication


def tr(text: str) -> str:
    return QCoreApplication.translate("DatumFit", text)
