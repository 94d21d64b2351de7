import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from deconvlib.poisson import Intensity, kernel_intensity, l2_error, simulate
from deconvlib.poisson.paper import plain

MONTHS = np.cumsum([-120, *4 * [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]])
X = np.linspace(3.3, 996.7, 41)


def humps(length=1000):
    parts = ((0.5, stats.beta(2, 6, scale=length)), (0.5, stats.beta(6, 2, scale=length)))
    return Intensity("humps", parts, (0, length))


def to(step):
    return lambda y: step * np.round(y / step)


def partly(share, one, other):
    return lambda y: np.where(np.arange(y.size) < share * y.size, one(y), other(y))


def mid_month(y):
    return ((MONTHS[1:] + MONTHS[:-1]) / 2)[np.searchsorted(MONTHS, y) - 1]


RECORDS = {
    "whole numbers": (2000, 5, 1000, to(1), 1),
    "many whole numbers": (50_000, 25, 1000, to(1), 1),
    "tens": (50_000, 25, 1000, to(10), 10),
    "classes": (2000, 25, 1000, to(50), 50),
    "full classes": (50_000, 25, 1000, to(50), 50),
    "a step that does not divide 2a": (20_000, 12.3, 1000, to(7), 7),
    "a sparse lattice": (2000, 5, 100_000, to(1), 1),
    "a tenth exact": (20_000, 25, 1000, partly(0.1, np.copy, to(50)), 50),
    "halves, mostly whole": (50_000, 10, 1000, partly(0.3, to(0.5), to(1)), 1),
    "heaped on tens": (20_000, 25, 1000, partly(0.3, to(10), to(1)), 10),
    "months": (20_000, 15.2, 1000, mid_month, 30.4),
    "single precision": (20_000, 50 / 3, 1000, lambda y: to(100 / 3)(y).astype("f4"), 100 / 3),
}


@pytest.mark.parametrize(("n", "a", "length", "record", "step"), RECORDS.values(), ids=RECORDS)
def test_rounding_costs_little(rng, n, a, length, record, step):
    truth = humps(length)
    y = simulate(truth, a, n=n, rng=rng)[1]
    exact, rounded = (kernel_intensity(z, a, window=(0, length), n=n) for z in (y, record(y)))
    assert exact.rounded_to == 0 and rounded.rounded_to == pytest.approx(step, rel=0.01)
    assert l2_error(rounded, truth, points=500) < 1.5 * l2_error(exact, truth, points=500)


@pytest.fixture
def tens(rng):
    return to(10)(simulate(humps(), 25, n=6000, rng=rng)[1])


def test_order_shift_unit_and_mirror_move_the_answer(rng, tens):
    fit = kernel_intensity(tens, 25)
    assert "rounded to 10" in repr(fit)
    assert_array_equal(kernel_intensity(rng.permutation(tens), 25)(X), fit(X))
    moved = kernel_intensity(tens / 1e6 + 3, 25e-6)
    assert_allclose(moved(X / 1e6 + 3) / 1e6, fit(X), rtol=1e-5)
    assert_allclose(kernel_intensity(-tens, 25)(-X), fit(X), rtol=1e-9)


def test_a_given_bandwidth_is_the_literal_sum_unless_a_step_is_given(tens):
    literal = plain.symmetric(X, 63, plain.Data(tens, 25, 1, 1000))
    assert_allclose(kernel_intensity(tens, 25, bandwidth=63)(X), literal)
    assert_allclose(kernel_intensity(tens, 25, bandwidth=[63], rounded_to=0)(X), literal)
    assert_array_equal(
        kernel_intensity(tens, 25, bandwidth=63, rounded_to=10)(X),
        kernel_intensity(tens, 25, bandwidth=[63])(X),
    )


def test_ties_that_a_glance_misses_are_found(rng):
    y = np.r_[rng.permutation(5000), rng.integers(0, 5000, 5000)]
    fit = kernel_intensity(y, 5)
    assert fit.rounded_to == 1 and fit.bandwidth == kernel_intensity(y[::-1], 5).bandwidth


@pytest.mark.parametrize("distinct", [3, 10, 3000])
def test_copies_are_no_lattice(rng, distinct):
    assert kernel_intensity(rng.random(distinct).repeat(4), 0.05).rounded_to == 0


@pytest.mark.parametrize("step", [-1, np.nan, "ten", [1, 2]])
def test_a_bad_step_is_named(step):
    with pytest.raises(ValueError, match="rounded_to must"):
        kernel_intensity([1, 2], 1, rounded_to=step)


@pytest.mark.parametrize("counts", [[500], [300, 200], [40, 9000, 6000, 20]])
def test_a_few_classes_give_no_spikes(counts):
    y = np.repeat(np.arange(len(counts)) + 0.5, counts)
    fit = kernel_intensity(y, 0.5, window=(-3, 7))
    assert fit.rounded_to == 1 and fit.bandwidth > 0.49
    assert np.abs(fit(np.linspace(-3, 7, 2001))).max() < 2 * max(counts)


def test_a_mirror_leaves_the_whole_criterion_as_it_is(rng):
    for n in 15, 60, 250, 1000, 4000:
        y = rng.beta(2, 5, n) + rng.uniform(-0.037, 0.037, n)
        one, other = (kernel_intensity(z, 0.037).selection for z in (y, -y))
        assert_allclose(other.criterion, one.criterion, rtol=1e-4)
