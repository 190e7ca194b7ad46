"""What the plugin adds to the start of QGIS."""

import shutil
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from measuring import Limit, in_new_process
from window import Window, application

ROOT = Path(__file__).resolve().parents[2]


def _load(plugins):
    application()
    sys.path.insert(0, plugins)
    sys.dont_write_bytecode = False  # as in QGIS, whatever the environment says
    window, started = Window(), time.perf_counter()
    plugin = import_module("datumfit").classFactory(window)
    plugin.initGui()
    seconds = time.perf_counter() - started
    plugin.unload()
    return 1000 * seconds, [name for name in ("scipy", "matplotlib") if name in sys.modules]


def start_up():
    """Of a fresh copy, which Python has to compile the first time."""
    with tempfile.TemporaryDirectory() as plugins:
        left_out = shutil.ignore_patterns(".*", "__pycache__", "tests", "dist", "demo-output")
        shutil.copytree(ROOT, Path(plugins) / "datumfit", ignore=left_out)
        (first, _), *later = (in_new_process(_load, plugins) for _ in range(4))
    milliseconds, heavy = min(later)
    yield Limit("Loading the plugin, its menu and its toolbox", milliseconds, "ms", 50)
    yield Limit("The same, the first time after installing", first, "ms")
    yield Limit("Of scipy and matplotlib, imported by that", len(heavy), "packages", 0)


BENCHMARKS = (start_up,)
