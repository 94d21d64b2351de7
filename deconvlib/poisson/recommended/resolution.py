r"""The width of the finest feature that the fit could show.

A level fit may mean that the intensity is level, or that the data cannot see what it does. To tell
which, we ask what the data would make of a rough intensity. For a width $w$, spread the fitted mass
over $w$, and let $\log\lambda$ be a random walk that rises and falls freely on that scale. Then
count the degrees of freedom that the data pay for near $x$, as in `smoothing`. Two peaks and
their valley need three. The *resolution* at $x$ is the least $w$ that has them.

Few events, wide intervals and coarse classes all lower that count. See
{ref}`intensity-likelihood-resolution`.
"""

import numpy as np

from deconvlib._arrays import Array
from deconvlib.poisson.recommended.banded import factorised
from deconvlib.poisson.recommended.curve import Curve
from deconvlib.poisson.recommended.likelihood import Likelihood
from deconvlib.poisson.recommended.scoring import Scoring
from deconvlib.poisson.recommended.smoothing import freedom

# The walk's variance over $w$. With this one, two bells are seldom drawn as one unless the
# resolution is about their distance or more.
_ROUGHNESS = 3.0


def resolution_at_knots(curve: Curve) -> Array:
    """The resolution as a part of the domain, and 1 where the data show no feature at all."""
    basis = curve.grid.basis
    likelihood = Likelihood([curve.grid])
    scoring = Scoring(likelihood, order=1)
    cells = basis.cell_edges
    mass = np.append(0, np.cumsum(curve.masses()))
    fitted = (curve.grid.layers * curve.masses()).ravel()
    phi = (curve.dispersion[1:] + curve.dispersion[:-1]) / 2

    resolution = np.ones(basis.knots.size)
    before = np.zeros(basis.knots.size)
    for width in 2.0 ** np.arange(np.floor(np.log2(np.diff(basis.knots).min())), 1):
        sides = np.array([[-width], [width]]) / 2
        reach = np.clip((cells[1:] + cells[:-1]) / 2, width / 2, 1 - width / 2) + sides
        level = np.ptp(np.interp(reach, cells, mass), axis=0) / width + 1e-9
        supposed = np.resize(level, fitted.size) * likelihood.widths
        information = likelihood.information(supposed, fitted)
        # Events that are worth $1 / \phi$ each do as much against a prior $\phi$ times stiffer.
        variances = _ROUGHNESS / (width * phi)
        penalty = scoring.differences.rows.gram(1 / variances)
        factor = factorised(information + penalty, likelihood.band)
        paid = np.append(0, np.cumsum(freedom(scoring, factor, variances)))
        # The middle half stands for the whole, so that a peak with nothing beside it is judged too.
        count = 2 * np.ptp(
            np.interp(basis.knots + sides / 2, basis.padded_knots[2:-2], paid), axis=0
        )
        reached = (count >= 3) & (resolution == 1)
        resolution[reached] = width / 2 ** ((count - 3)[reached] / (count - before)[reached])
        before = count
    return resolution
