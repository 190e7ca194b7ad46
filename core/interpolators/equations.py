"""The equations that collocation and the spline share, for a kernel sum plus a polynomial."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..correction import Samples
from ..numerics import Array
from ..progress import Progress
from .drift import Drift, as_real, as_type_of
from .kernel_sum import Kernel, KernelSum
from .solver import solve


@dataclass(frozen=True, eq=False)
class Equations:
    """y = K w + c + B b + noise, where B = drift.terms @ pattern."""

    positions: Array
    kernel: Kernel
    noise: Array  # (n,) variances, in the kernel's units
    drift: Drift
    pattern: Array  # (terms, q)
    variances: Array  # (q,) of b, in the kernel's units; infinite where b is free

    def surface(self, values: Array, progress: Progress) -> KernelSum:
        basis = self.drift.terms @ self.pattern
        columns = np.hstack([values, basis])
        weights, constants = (
            as_type_of(columns, part)
            for part in solve(self.positions, self.kernel, self.noise, as_real(columns), progress)
        )
        # Generalised least squares for b, whose share is then taken out of the values' solution.
        count = values.shape[1]
        right, normal = np.hsplit(basis.conj().T @ weights, [count])
        found = np.linalg.solve(normal + np.diag(1 / self.variances), right)
        mixing = np.vstack([np.eye(count), -found])
        polynomial = self.drift.polynomial(constants @ mixing, self.pattern @ found)
        return KernelSum(self.positions, as_real(weights @ mixing), self.kernel, polynomial)


def relative_variances(samples: Samples) -> Array:
    """The stated variances over their median: the points themselves show the general level."""
    if samples.sigma is None:
        return np.ones(len(samples.inputs))
    return np.square(samples.sigma / np.median(samples.sigma))
