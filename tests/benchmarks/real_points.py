"""The points that the benchmarks share."""

from functools import cache
from pathlib import Path

import numpy as np
from network_samples import samples_of
from surveys import check_mask

from datumfit.core import CommonPoints, fit

SAMPLE = Path(__file__).resolve().parents[2] / "resources" / "sample"


def finland(fit_points, seed=0):
    source, target = (
        np.loadtxt(SAMPLE / name, delimiter=",", skiprows=1, usecols=(1, 2))
        for name in ("ykj.csv", "etrs_tm35fin.csv")
    )
    check = check_mask(len(source), fit_points, seed)
    return CommonPoints.horizontal(source, target, 2393, 3067, check=check)


class Draw:
    """What a Helmert leaves at the fit and the check points."""

    def __init__(self, fit_points, seed=0):
        points = finland(fit_points, seed)
        residuals = fit(points, "helmert", screen=False).parts[0].residuals
        check = np.array(points.roles) == "check"
        self.samples = samples_of(points.source[~check], residuals[~check])
        self.probes, self.known = points.source[check], residuals[check]

    def scaled(self, positions):
        inputs = self.samples.inputs
        return (positions - inputs.mean(axis=0)) / np.sqrt(inputs.var(axis=0).sum())

    def error(self, predicted):
        return np.sqrt(np.square(self.known - predicted).sum(axis=1).mean())


def about(marks, count, spread):
    """Positions scattered about the marks, in no order."""
    random = np.random.RandomState(0)
    return marks[random.randint(len(marks), size=count)] + random.normal(0, spread, (count, 2))


@cache
def finnish_model():
    return fit(finland(684)).model
