"""Times DatumFit beside its peers, and prints the tables of docs/speed.md.

Usage: ./run bench [GROUP...]
"""

import argparse
import os
import platform
import sys
import time
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from unittest import SkipTest

sys.path.insert(1, str(Path(__file__).resolve().parents[1]))

# Each is a module with BENCHMARKS: functions that give rows of a kind from `measuring`.
GROUPS = ("interpolators", "networks", "layers", "fits", "start_up", "growth", "features")


def setting():
    from osgeo import gdal
    from qgis.core import Qgis

    packages = (f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn"))
    return (
        f"QGIS {Qgis.QGIS_VERSION}, GDAL {gdal.__version__}, Python {platform.python_version()}, "
        f"{', '.join(packages)}; {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    )


def print_line(cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def run(groups):
    """Prints each row as it comes. Gives the rows, and what was skipped."""
    rows, skipped = [], []
    for benchmark in (each for group in groups for each in import_module(group).BENCHMARKS):
        try:
            for row in benchmark():
                if not rows or type(row) is not type(rows[-1]):
                    print()
                    print_line(row.HEADINGS)
                    print_line(["---"] * len(row.HEADINGS))
                print_line(row.cells())
                rows.append(row)
        except SkipTest as reason:
            skipped.append(f"{benchmark.__name__.replace('_', ' ')}, because {reason}")
    return rows, skipped


def main():
    parser = argparse.ArgumentParser("./run bench", description=__doc__.splitlines()[0])
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    groups = parser.parse_args().groups or GROUPS
    if unknown := set(groups) - set(GROUPS):
        parser.error(f"no group {', '.join(sorted(unknown))}: choose from {', '.join(GROUPS)}")
    # One thread for both sides: idle ones spin, and that would count as processor time.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    started = time.monotonic()
    print(setting())
    rows, skipped = run(groups)
    goals = [row for row in rows if row.met is not None]
    missed = [row for row in goals if not row.met]
    seconds = time.monotonic() - started
    print(f"\nGoals met: {len(goals) - len(missed)} of {len(goals)}, in {seconds:.0f} s.")
    for row in missed:
        print("Missed:", "; ".join(row.cells()[:-1]))
    for text in skipped:
        print(f"Skipped: {text}.")


if __name__ == "__main__":
    main()
