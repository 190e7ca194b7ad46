"""Clocks, and the rows that benchmarks give. It imports no numpy, so start-up can be timed cold."""

import math
import multiprocessing
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

_ENOUGH_SECONDS = 3.0

warnings.filterwarnings("ignore", "Neither .*UseExceptions", FutureWarning)  # a notice of GDAL 4


def timed(work, clock=time.process_time, most_runs=5):
    """The least seconds of a few runs, and the last result. Long work runs only once."""
    seconds = []
    while len(seconds) < most_runs and sum(seconds) < _ENOUGH_SECONDS:
        started = clock()
        result = work()
        seconds.append(clock() - started)
    return min(seconds), result


def timed_in_turn(*works, rounds=5):
    """The least seconds of each. Taking turns, they all meet the machine in the same moods."""
    seconds = [[timed(work, most_runs=1)[0] for work in works] for _ in range(rounds)]
    return tuple(map(min, zip(*seconds)))


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def seconds_and_megabytes(function, *arguments):
    """Of a function that gives its own seconds, in a new process: they and the peak memory."""
    return in_new_process(_with_peak, function, *arguments)


def _with_peak(function, *arguments):
    seconds = function(*arguments)
    # ru_maxrss would count the parent's memory too.
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return seconds, int(peak) * 1024 / 1e6


def figure(value, unit="s"):
    """Three digits, and never an exponent."""
    if value is None or not math.isfinite(value):
        return "–"
    decimals = max(2 - math.floor(math.log10(value)), 0) if value > 0 else 0
    return f"{value:,.{min(decimals, 4)}f} {unit}"


_VERDICTS = {True: "yes", False: "**no**", None: ""}


class Comparison(NamedTuple):
    """The goal is to be `faster` times as fast as the peer, or to take `at_most` times as long."""

    work: str
    peer: str
    ours: float
    theirs: float
    faster: float = 0
    at_most: float = 0

    HEADINGS = ("Work", "Peer", "DatumFit", "Peer's time", "Result", "Goal", "Met")

    @property
    def met(self):
        if self.faster:
            return self.ours * self.faster <= self.theirs
        return self.ours <= self.at_most * self.theirs if self.at_most else None

    def cells(self):
        share = self.ours / self.theirs
        result = f"{1 / share:.1f} × faster" if share < 0.5 else f"{share:.2f} × its time"
        goal = f"at most {self.at_most:g} ×" if self.at_most else ""
        goal = f"{self.faster:g} × faster" if self.faster else goal
        times = figure(self.ours), figure(self.theirs)
        return self.work, self.peer, *times, result, goal, _VERDICTS[self.met]


class Limit(NamedTuple):
    work: str
    value: float
    unit: str
    most: float = None

    HEADINGS = ("Work", "DatumFit", "At most", "Met")

    @property
    def met(self):
        return None if self.most is None else self.value <= self.most

    def cells(self):
        limit = "" if self.most is None else f"{self.most:,g} {self.unit}"
        return self.work, figure(self.value, self.unit), limit, _VERDICTS[self.met]


class Growth(NamedTuple):
    """Seconds and megabytes at one size and at ten times that."""

    work: str
    small: tuple
    large: tuple

    HEADINGS = ("Work", "Time", "Peak memory", "Goal", "Met")
    MOST = (12, 1.2)

    @property
    def met(self):
        return all(b <= most * a for a, b, most in zip(self.small, self.large, self.MOST))

    def cells(self):
        changes = (
            f"{figure(a, unit)} → {figure(b, unit)} ({b / a:.2f} ×)"
            for a, b, unit in zip(self.small, self.large, ("s", "MB"))
        )
        goal = "at most {} × and {} ×".format(*self.MOST)
        return self.work, *changes, goal, _VERDICTS[self.met]


class Fronts(NamedTuple):
    """Seconds through each front that has the feature, and the longest that the window froze."""

    work: str
    core: float = None
    toolbox: float = None
    dialog: float = None
    pause: float = None

    HEADINGS = ("Work", "Core", "Toolbox", "Dialog", "Longest pause")
    met = None

    def cells(self):
        return self.work, *map(figure, self[1:])
