"""Least-squares collocation with a sum of Hirvonen covariances."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ..correction import Learned, Samples
from ..numerics import Array, rms
from ..progress import Progress
from ..settings import Settings
from ..storage import stored
from .kernel_sum import KernelSum


@stored("hirvonen_sum")
@dataclass(frozen=True, eq=False)
class HirvonenSum:
    lengths: Array
    variances: Array

    def __call__(self, squared_distances: Array) -> Array:
        total = np.zeros_like(squared_distances)
        for length, variance in zip(self.lengths, self.variances):
            total -= variance * squared_distances / (length**2 + squared_distances)
        return total


@stored("kernel_surface")
@dataclass(frozen=True, eq=False)
class KernelSurface:
    kernel_sum: KernelSum
    constant: Array

    def formula(self, inputs: Array) -> Array:
        return self.kernel_sum.formula(inputs) + self.constant

    def predict(self, inputs: Array) -> Array:
        return self.kernel_sum.predict(inputs) + self.constant


def learn(samples: Samples, settings: Settings, progress: Progress) -> Learned:
    x = samples.inputs - samples.inputs.mean(axis=0)
    size, reach = rms(samples.values) or 1.0, np.sqrt(x.var(axis=0).sum()) or 1.0
    y, (n, k) = samples.values / size, samples.values.shape
    squares = cdist(x, x, "sqeuclidean")
    near = np.sqrt(np.sort(squares, axis=1)[:, 1:9])
    spacing = np.median(near[:, -1]) / np.sqrt(near.shape[1]) or reach
    least = np.clip(np.quantile(near[:, 0], 0.1), spacing / 300, spacing / 10)
    count = int(np.ceil(np.log(4 * reach / least) / np.log(3))) + 1
    lengths = 4 * reach / 3.0 ** np.arange(count)[::-1]
    parts = lengths[:, None, None] ** 2 / (lengths[:, None, None] ** 2 + squares)
    u = np.log(lengths / spacing)
    shared = np.where(np.outer(u, u) > 0, np.minimum.outer(abs(u), abs(u)), 0)
    bends = shared**2 * (3 * np.maximum.outer(abs(u), abs(u)) - shared) / 12
    prior = np.full((count + 1, count + 1), 100.0)
    prior[:-1, :-1] += np.outer(u, u) + bends + 0.05 * np.eye(count)
    prior[-1, -1] += 4
    precision, mean = np.linalg.inv(prior), np.append(1.8 * u, -2.0)
    mean -= np.log(np.exp(mean[:-1]) @ (1 / (1 + (lengths / reach) ** 2)) + np.exp(mean[-1]))
    logs, factors, levels = mean.copy(), np.ones(n), 4.0 ** np.arange(9)
    drift = np.linalg.qr(np.column_stack([np.ones(n), x / reach]))[0]
    for step in range(13):
        progress(step / 13)
        shares = np.exp(logs)
        noise = shares[-1] * factors + 1e-10 * shares.sum()
        inverse = np.linalg.inv(np.tensordot(shares[:-1], parts, 1) + np.diag(noise))
        if step == 12:
            break
        along = inverse @ drift
        p = inverse - along @ np.linalg.solve(drift.T @ along, along.T)
        weights, diagonal = p @ y, np.maximum(p.diagonal(), 1e-300)
        moves = np.concatenate([parts @ weights, [factors[:, None] * weights]])
        moves *= shares[:, None, None]
        traces = np.append(parts.reshape(count, -1) @ p.ravel(), diagonal @ factors)
        slope = ((moves * weights).sum(axis=(1, 2)) - k * shares * traces) / 2
        curve = moves.reshape(count + 1, -1) @ (p @ moves).reshape(count + 1, -1).T / 2
        misses = ((weights / diagonal[:, None]) ** 2).sum(axis=1)[:, None]
        unknown = np.maximum(1 / diagonal - noise, 1e-12)
        totals = unknown[:, None] + shares[-1] * levels
        odds = -(k * np.log(totals) + misses / totals) / 2
        odds = np.exp(odds - odds.max(axis=1, keepdims=True)) * levels**-1.5
        odds /= odds.sum(axis=1, keepdims=True)
        slope[-1] = (odds * shares[-1] * levels / totals * (misses / totals - k)).sum() / 2
        wanted = np.maximum((1 / (odds / totals).sum(axis=1) - unknown) / shares[-1], 1)
        factors = factors**0.3 * wanted**0.7
        damped = curve + precision + 0.3 * np.eye(count + 1)
        change = np.linalg.solve(damped, slope - precision @ (logs - mean))
        logs += change / max(1, abs(change).max() / 1.5) * (1 if step < 6 else 0.7)
    constant = inverse.sum(axis=0) @ y / inverse.sum()
    weights = inverse @ (y - constant)
    weights -= weights.mean(axis=0)
    total = KernelSum(samples.inputs, weights * size, HirvonenSum(lengths, shares[:-1]))
    return Learned(KernelSurface(total, constant * size))
