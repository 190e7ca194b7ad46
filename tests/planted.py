"""Simulated surveys whose truth is known."""

import numpy as np

from datumfit.core import CommonPoints

ORIGIN = np.array([500_000.0, 4_000_000.0])


def scattered(count, random, size=10_000.0):
    return ORIGIN + random.uniform(-size / 2, size / 2, (count, 2))


def helmert(xy, scale=1.00002, angle=1e-4, shift=(120.0, -85.0)):
    moved = (xy @ [1, 1j]) * scale * np.exp(1j * angle) + complex(*shift)
    return np.column_stack([moved.real, moved.imag])


def distortion(xy, size=10_000.0):
    """A smooth field of about 0.2 m that no baseline can follow."""
    u, v = ((xy - ORIGIN) / size * 6).T
    return 0.2 * np.column_stack([np.sin(u) * np.cos(v), np.cos(1.3 * u + v)])


def noisy_helmert(count, seed, sigma=0.01, size=10_000.0):
    random = np.random.RandomState(seed)
    source = scattered(count, random, size)
    return source, helmert(source) + random.normal(0, sigma, source.shape)


def distorted(count, seed=0, **more):
    source, target = noisy_helmert(count, seed, 0.003)
    return CommonPoints.horizontal(source, target + distortion(source), **more)


def heights(count, seed=0, **more):
    random = np.random.RandomState(seed)
    xy, source = scattered(count, random), random.uniform(50, 400, count)
    offset = 30 + (xy - ORIGIN) @ [2e-5, -1e-5] + distortion(xy)[:, 0]
    return CommonPoints.height(xy, source, source - offset + random.normal(0, 0.003, count), **more)


def spatial(count, seed=0, **more):
    flat, up = distorted(count, seed), heights(count, seed)
    source = np.column_stack([flat.source, up.source[:, 2]])
    return CommonPoints.spatial(source, np.column_stack([flat.target, up.target[:, 2]]), **more)


def corridor(along, aside, curved):
    """Positions `along` a 60 km road and `aside` of it."""
    if not curved:
        turned = (along + 1j * aside) * np.exp(0.6j)
    else:
        turned = (40_000 + aside) * np.exp(1j * along / 40_000)
    return ORIGIN + np.column_stack([turned.real, turned.imag])
