"""Whatever the points, the fit is a sphere within its interval, or a refusal that says why."""

import numpy as np
import pytest

from deconvlib import fit_sphere
from tests.benchmarks.sphere_families import between

pytestmark = pytest.mark.filterwarnings("error")
REFUSALS = "collinear|in a plane|identical|one label"


def unruly(rng):
    """Few points, which may repeat, fill a cube, have wild tails or clutter, or be rounded."""
    d = int(rng.choice([2, 2, 3, 3, 4, 6]))
    n = int(between(rng, d + 1, 90))
    points = rng.normal(size=(n, d))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    kind = rng.integers(6)
    if kind == 0:
        points = points[rng.integers(min(n, rng.integers(2, 8)), size=n)]
    if kind == 1:
        points = rng.uniform(-1, 1, (n, d))
    noise = rng.standard_t(rng.choice([1, 3, 30]), (n, d)) * between(rng, 1e-12, 0.5)
    points = points + noise * rng.integers(2, size=d).clip(rng.integers(2))
    stray = rng.random(n) < rng.choice([0, 0.2, 0.6])
    points[stray] = rng.uniform(-2, 2, (stray.sum(), d))
    if rng.random() < 0.5:
        count = d if rng.random() < 0.5 else 1
        steps = np.array([between(rng, 1e-7, 1) for _ in range(count)])
        points = np.round(points / steps) * steps
    method = str(rng.choice(["auto"] * 4 + ["geometric"]))
    groups = rng.integers(6, size=n) if rng.random() < 0.15 else None
    return points, {"method": method, "groups": groups}


def assert_answered(points, options):
    try:
        fit = fit_sphere(points, **options)
    except ValueError:
        with pytest.raises(ValueError, match=REFUSALS):
            fit_sphere(points, **options)
        return
    low, high = fit.radius_interval()
    assert 0 <= low <= fit.radius <= high and fit.radius > 0
    assert "nan" not in fit.summary()
    if points.shape[1] == 2:
        assert np.isfinite(fit.density([0, 1])).all()


def test_unruly_points_get_an_answer(rng):
    for _ in range(100):
        assert_answered(*unruly(rng))


RARE = {
    "the start is a flat that misses every point alike": [285, 425, 519, 2456, 3113],
    "no row is likelier on the sphere than off it": [376, 649, 4476],
    "the bulk is too few rows for a sphere": [2412, 3254],
    "the sieve's last move is larger than its circle": [1206, 1240, 3633],
    "too few rows agree on a sphere to regress": [4825],
    "an arc is shorter than the step of its density": [65, 938, 1960],
    "two of the sieve's scores are tied": [295, 624, 2823, 10855, 11228],
    "the sieve's ring reaches no point": [10502],
}


@pytest.mark.parametrize("kind", RARE)
def test_rare_kinds_get_an_answer(kind):
    for seed in RARE[kind]:
        assert_answered(*unruly(np.random.default_rng(seed)))
