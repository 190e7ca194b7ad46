"""Real common points for tests, read from the shared data folder where there is one."""

import csv
from pathlib import Path
from unittest import SkipTest

import numpy as np

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def data_file(name):
    if not (DATA / name).exists():
        raise SkipTest(f"the reference data {name} is not beside this checkout")
    return DATA / name


def read_rows(name):
    with open(data_file(name), encoding="utf-8") as file:
        return list(csv.DictReader(file))


def columns(rows, *names):
    return np.array([[float(row[name]) for name in names] for row in rows])


def read_pairs(name, axes="xy"):
    """Names, source coordinates and target coordinates."""
    rows = read_rows(name)
    source, target = (
        columns(rows, *(f"{side}_{a}" for a in axes)) for side in ("source", "target")
    )
    return [row["id"] for row in rows], source, target


def check_mask(count, fit_points, seed=0):
    """True for all but `fit_points` random points."""
    return np.random.RandomState(seed).permutation(count) >= fit_points
