"""What the plugin adds to the start of QGIS."""

import sys
import time
from importlib import import_module

from measuring import Limit, in_new_process
from window import Window, application


def _load():
    application()
    window, started = Window(), time.perf_counter()
    plugin = import_module("datumfit").classFactory(window)
    plugin.initGui()
    seconds = time.perf_counter() - started
    plugin.unload()
    return seconds, [name for name in ("scipy", "matplotlib") if name in sys.modules]


def start_up():
    seconds, heavy = min(in_new_process(_load) for _ in range(3))
    yield Limit("Loading the plugin, its menu and its toolbox", 1000 * seconds, "ms", 50)
    yield Limit("Of scipy and matplotlib, imported by that", len(heavy), "packages", 0)


BENCHMARKS = (start_up,)
