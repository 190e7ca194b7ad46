"""Uniform B-splines of even order. Cell j of a spline rests on coefficients j to j + order - 1."""

from __future__ import annotations

from functools import cache
from math import comb, factorial

import numpy as np

from ...numerics import Array, row_product


def basis(fractions: Array, order: int) -> Array:
    """(order, ...) the weights of a cell's coefficients, at these fractions of the way across."""
    # About the middle of the cell the second half of the weights mirrors the first.
    offset = fractions - 0.5
    square = offset * offset
    weights = np.empty((order, *fractions.shape))
    for index, piece in enumerate(_pieces(order)):
        even, odd = _horner(piece[::2], square), _horner(piece[1::2], square)
        odd *= offset
        np.add(even, odd, out=weights[index])
        np.subtract(even, odd, out=weights[-1 - index])
    return weights


def response(size: int, order: int) -> Array:
    """What a B-spline does to each frequency of `rfft2` on a square of this size."""
    return np.outer(np.sinc(np.fft.fftfreq(size)), np.sinc(np.fft.rfftfreq(size))) ** order


@cache
def halving(cells: int, order: int) -> Array:
    """The matrix that gives the same spline on cells of half the size."""
    fine, coarse = np.indices((2 * cells + order - 1, cells + order - 1))
    mask = np.array([0, *(comb(order, index) for index in range(order + 1)), 0]) / 2 ** (order - 1)
    return mask.take(fine - 2 * coarse + order, mode="clip")


@cache
def lowering(cells: int, order: int, lower: int) -> Array:
    """The matrix that gives the nearest spline of a lower order."""
    given, wanted = sampling(cells, order, 4), sampling(cells, lower, 4)
    return np.linalg.solve(row_product(wanted.T, wanted), row_product(wanted.T, given))


@cache
def sampling(cells: int, order: int, per_cell: int) -> Array:
    """The matrix that gives a spline's values at even steps, both ends included."""
    places = np.arange(per_cell * cells + 1) / per_cell
    cell = np.minimum(places.astype(int), cells - 1)
    matrix = np.zeros((len(places), cells + order - 1))
    matrix[np.arange(len(places)), cell + np.arange(order)[:, None]] = basis(places - cell, order)
    return matrix


def along_both(matrix: Array, fields: Array) -> Array:
    """Applies one of these matrices to each of the last two axes."""
    return matrix @ fields @ np.ascontiguousarray(matrix.T)


@cache
def _pieces(order: int) -> list[list[float]]:
    """The first half of the weights, as rising powers of the offset from the cell's middle."""
    degree = order - 1

    def term(piece: int, power: int) -> float:
        knots = range(piece + 1)
        total = sum(
            (-1) ** k * comb(order, k) * (piece - k + 0.5) ** (degree - power) for k in knots
        )
        return (-1) ** power * comb(degree, power) * total / factorial(degree)

    return [[term(piece, power) for power in range(order)] for piece in range(order // 2)]


def _horner(coefficients: list[float], values: Array) -> Array:
    total = coefficients[-1] * values
    for coefficient in coefficients[-2:0:-1]:
        total += coefficient
        total *= values
    total += coefficients[0]
    return total
