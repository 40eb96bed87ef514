"""The plain IMQ Stein kernel as a dense matrix, and the remedies from their definitions."""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize, spatial

Array = NDArray[np.float64]
ALL = slice(None)


def stein_matrix(x: Array, s: Array, lengthscale: float = 1, rows: slice = ALL) -> Array:
    precision = lengthscale**-2
    distance = precision * spatial.distance.cdist(x[rows], x, "sqeuclidean")
    aligned = np.sum(x * s, axis=1)
    cross = aligned[rows, None] + aligned - x[rows] @ s.T - s[rows] @ x.T
    base = 1 + distance
    bend = (cross + x.shape[1]) * base**-1.5 - 3 * distance * base**-2.5
    return s[rows] @ s.T * base**-0.5 + precision * bend


def greedy_picks(matrix: Array, keep: int) -> list[int]:
    picks: list[int] = []
    for _ in range(keep):
        picks.append(int(np.argmin(np.diag(matrix) / 2 + matrix[picks].sum(axis=0))))
    return picks


def least_ksd(matrix: Array) -> float:
    """Over the simplex, by Lawson and Hanson's active sets."""
    values, vectors = linalg.eigh(matrix)
    root = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T
    size = len(matrix)
    weights = optimize.nnls(np.vstack([root, np.ones(size)]), np.eye(size + 1)[-1], maxiter=10**6)[
        0
    ]
    return float(np.linalg.norm(root @ weights) / weights.sum())
