"""A planted field for the networks to learn."""

import numpy as np

from datumfit.core.correction import Samples
from datumfit.core.folds import site_groups
from datumfit.core.progress import SILENT

CORNER, WIDTH = np.array([400_000.0, 6_800_000.0]), 20_000.0


def positions(count, seed=0):
    return CORNER + WIDTH * np.random.RandomState(seed).rand(count, 2)


def field(inputs, outputs=2):
    """Smooth, and about 0.2 m in each column."""
    u, v = ((inputs[:, :2] - CORNER) / WIDTH).T
    columns = [np.sin(4 * u) * v, np.cos(3 * v + u) / 2, (u - 0.5) * (v - 0.3) * 2]
    return 0.5 * np.column_stack(columns[:outputs])


def samples_of(inputs, values=None, sigma=None, seed=0):
    values = field(inputs) if values is None else values
    ids = tuple(f"P{row}" for row in range(len(inputs)))
    return Samples(inputs, values, sigma, site_groups(inputs[:, :2]), ids, seed)


def learned(method, samples, progress=SILENT, **settings):
    return method.load()(samples, method.own_settings(settings), progress)


def share_left(surface, outputs=2):
    """The RMS error inside the area, as a share of the field's own deviation."""
    probes = CORNER + WIDTH * (0.1 + 0.8 * np.random.RandomState(99).rand(100, 2))
    truth = field(probes, outputs)
    return np.linalg.norm(surface.predict(probes) - truth) / np.linalg.norm(truth - truth.mean(0))


def numerical_derivative(function, at, step=1e-6):
    """Central differences, with a last axis over the elements of `at`."""
    moves = step * np.eye(len(at))
    return np.stack([(function(at + m) - function(at - m)) / (2 * step) for m in moves], axis=-1)
