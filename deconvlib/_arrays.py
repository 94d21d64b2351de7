"""Turn what users pass into float arrays, or say what is wrong with it."""

from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Seed: TypeAlias = int | np.random.SeedSequence | np.random.Generator | None

NUDGE = 1e-6  # the step of a finite difference, in a quantity of size about 1
_MISPRINT = 0.01  # of a lattice's step, as when it is printed to a few figures
_FILLED = 1 / 4  # of a lattice's gaps are single steps; a sparser one might be chance


def finite_array(values: ArrayLike, name: str) -> Array:
    """Return `values` as floats. The result may share memory with the input: never write to it."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; drop or fill them first")
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"got {array.dtype}")
        array = array.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers ({error})") from None
    require(np.isfinite(array), array, f"{name} must be finite")
    return array


def require(holds: Array, values: Array, rule: str) -> None:
    """Raise an error that states `rule` and names the first row of `values` to break it."""
    if np.all(holds):
        return
    if values.ndim == 0:
        raise ValueError(f"{rule}, but is {values}")
    row = np.argwhere(~holds)[0, 0]
    raise ValueError(f"{rule}, but row {row} is {values[row]}")


def positive_number(value: ArrayLike, name: str) -> float:
    """Return `value` as one float above zero."""
    number = finite_array(value, name)
    if number.ndim:
        raise ValueError(f"{name} must be one number, but has shape {number.shape}")
    require(number > 0, number, f"{name} must be positive")
    return float(number)


def ordered_pair(values: ArrayLike, name: str) -> tuple[float, float]:
    """Return `values` as (low, high) with low < high."""
    pair = finite_array(values, name)
    if pair.shape != (2,) or pair[0] >= pair[1]:
        raise ValueError(f"{name} must be a pair (low, high) with low < high, but is {pair}")
    return float(pair[0]), float(pair[1])


def one_of(value: str, options: tuple[str, ...], name: str) -> None:
    """Refuse a `value` that is not among `options`."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(options)}, but is {value!r}")


def upper_quantile(level: float) -> float:
    """Return the probability whose quantile ends a two-sided interval of this `level`."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie strictly between 0 and 1, but is {level}")
    return (1 + level) / 2


def label_numbers(labels: ArrayLike, count: int, name: str) -> tuple[Array, Any]:
    """Number `count` labels from 0 in order of first appearance, and list the distinct ones."""
    import pandas as pd  # slow to load, and most fits have no labels

    array = np.asarray(labels, dtype=None if hasattr(labels, "dtype") else object)
    array = array[:, 0] if array.shape == (count, 1) else array
    if array.shape != (count,):
        raise ValueError(f"{name} must hold {count} labels, but has shape {array.shape}")
    numbers, names = pd.factorize(array)
    if isinstance(labels, np.ma.MaskedArray):
        numbers[np.ma.getmaskarray(labels).ravel()] = -1
    if numbers.min() < 0:
        raise ValueError(f"{name} must label every row, but row {numbers.argmin()} is missing")
    return numbers, names


def group_numbers(groups: ArrayLike, count: int) -> Array:
    """The number of each row's group, of which there must be two or more."""
    numbers, names = label_numbers(groups, count, "groups")
    if len(names) == 1:
        raise ValueError("groups holds one label only, and it takes two to see how groups vary")
    return numbers


def lattice_step(values: Array, tolerance: float) -> float:
    """The step of a lattice that the values fill, or 0. Those within `tolerance` count as equal.

    A few values may be evenly spaced by design, so the caller judges whether there are enough.

    >>> lattice_step(np.array([0.5, 2, 1, 2, 3.5]), 0), lattice_step(np.array([0, 1, 2.5]), 0)
    (0.5, 0.0)
    """
    gaps = np.diff(np.unique(values))
    gaps = gaps[gaps > tolerance]
    if gaps.size < 2:
        return 0.0
    steps = gaps / gaps.min()
    whole = np.abs(steps - np.rint(steps)) <= _MISPRINT * steps
    return float(gaps.min()) if whole.all() and np.mean(steps < 1.5) >= _FILLED else 0.0


_legendre_rule = cache(np.polynomial.legendre.leggauss)


def gauss_legendre(edges: ArrayLike, count: int) -> tuple[Array, Array]:
    """Return the nodes and weights of a `count`-point rule on each piece between `edges`."""
    edges = np.asarray(edges, dtype=float)
    x, dx = gauss_on_pieces(edges[:-1], edges[1:], count)
    return x.ravel(), dx.ravel()


def gauss_on_pieces(starts: Array, ends: Array, count: int) -> tuple[Array, Array]:
    """The same for pieces that need not touch, with a row for each piece."""
    nodes, weights = _legendre_rule(count)
    half = (ends - starts)[:, None] / 2
    return starts[:, None] + half * (1 + nodes), half * weights
