r"""The paper's kernel estimator.

This is Sections 3.1 and 3.2 as the library runs them. {doc}`telescoping` derives the formulas, and
{doc}`uniform-plain` has them with no tricks. Start at `kernel_intensity`, at the foot of the page.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from deconvlib import style
from deconvlib._arrays import Array, finite_array, gauss_legendre, one_of, positive_number
from deconvlib.poisson.events import Edges, checked_events
from deconvlib.poisson.paper.bandwidth import Selection, select_bandwidth
from deconvlib.poisson.paper.comb import Comb
from deconvlib.poisson.paper.kernels import EPANECHNIKOV, OPEN_END, Kernel
from deconvlib.poisson.paper.rounding import rounding_step, spread
from deconvlib.poisson.paper.teeth import tooth_sums

Form: TypeAlias = Literal["symmetric", "left", "right", "weighted"]
_GLANCE = 4096  # events searched for ties at first; this changes the time taken, never the answer


def telescope(x: Array, comb: Comb, h: float, kernel: Kernel, form: Form) -> Array:
    """The estimator at each $x$, in any of its four forms."""
    # The sums of $K'\big((x - (2k+1)a - Y_i)/h\big)$ over all $i$, for $k \ge 0$ and for $k < 0$.
    forward, backward = tooth_sums(x, comb.y, comb.weights, comb.a, h, kernel)
    # $$\hat f_h(x) = \frac{2a}{nh^2} \sum_{k \ge 0} \sum_i K'(\cdots)$$
    left = 2 * comb.a / (comb.n * h**2) * forward
    # $$\check f_h(x) = -\frac{2a}{nh^2} \sum_{k < 0} \sum_i K'(\cdots)$$
    right = -2 * comb.a / (comb.n * h**2) * backward
    if form == "weighted":
        # Van Es (2011) takes $(1 - p) \hat f_h + p \check f_h$, with $p$ the share of the mass
        # below $x$. We use the share of the $Y_i$, which needs no bandwidth.
        below = np.searchsorted(comb.y, x - (1 - OPEN_END) * h) / comb.y.size
        return (1 - below) * left + below * right
    # $$\tilde f_h = \tfrac12 (\hat f_h + \check f_h) \tag{3.4}$$
    return {"left": left, "right": right, "symmetric": (left + right) / 2}[form]


@dataclass(frozen=True, eq=False, repr=False)
class KernelIntensity:
    """The result of `kernel_intensity`. `selection` is None when the bandwidth was given.

    `rounded_to` is the width of the cells over which the events were spread, or 0.
    """

    bandwidth: float
    selection: Selection | None
    kernel: Kernel
    form: Form
    window: tuple[float, float]
    edges: Edges
    rounded_to: float
    _comb: Comb

    @property
    def at_edge(self) -> bool:
        """Whether the bandwidth was chosen, and is the first or the last candidate."""
        return self.selection is not None and self.selection.at_edge

    def __call__(self, x: ArrayLike) -> Array:
        """The estimate of $f_X$, in the shape of `x`.

        Outside the window it is 0 for ``edges="support"``, and NaN (unknown) for ``edges="cut"``.
        """
        x = finite_array(x, "x")
        comb = self._comb
        at = np.clip(x.ravel(), *comb.window) if comb.bounded else x.flatten()
        values = telescope(at, comb, self.bandwidth, self.kernel, self.form)
        values = (values / comb.kernel_share(at, self.bandwidth, self.kernel)).reshape(x.shape)
        if comb.bounded:
            outside = (x < self.window[0]) | (x > self.window[1])
            values[outside] = 0.0 if self.edges == "support" else np.nan
        return values[()]

    def smoothed(self, x: ArrayLike, bandwidth: float) -> Array:
        r"""The twice-smoothed estimator $\tilde f_{h,t} = K_h * \tilde f_t$, for $h$ = `bandwidth`.

        It is integrated exactly between the jumps of $\tilde f_t$, so its cost grows with the
        number of teeth under the kernel. It makes no correction for the edges.
        """
        h = positive_number(bandwidth, "bandwidth")
        x = finite_array(x, "x")
        values = []
        for at in x.flat:
            u, du = gauss_legendre(self._jumps(at - h, at + h), self.kernel.polynomial.degree())
            estimate = telescope(u, self._comb, self.bandwidth, self.kernel, self.form)
            values.append(self.kernel((at - u) / h) / h * estimate @ du)
        return np.reshape(values, x.shape)[()]

    def _jumps(self, start: float, end: float) -> Array:
        """The two ends, and the points between them at which the estimate may jump."""
        y = self._comb.y
        a = self._comb.a
        # The teeth begin and end at $Y_i + (2k+1)a \pm h$.
        first = start + (np.r_[y - self.bandwidth, y + self.bandwidth] + a - start) % (2 * a)
        jumps = np.add.outer(first, np.arange(0, end - start, 2 * a)).ravel()
        if self.form == "weighted":
            jumps = np.r_[jumps, y]
        return np.unique(np.clip(np.r_[start, jumps, end], start, end))

    def plot(self, ax: Any = None, **line: Any) -> Any:
        """Draw the estimate over the window, and return the axes."""
        line = {"color": style.COLORS["paper"], "label": "kernel estimate", **line}
        return style.plot_intensity(self, ax, line)

    def __repr__(self) -> str:
        edge = " (at the edge of its grid)" if self.at_edge else ""
        rounded = f" rounded to {self.rounded_to:g}" if self.rounded_to else ""
        return (
            f"KernelIntensity({self._comb.y.size} events{rounded}, "
            f"bandwidth={self.bandwidth:.4g}{edge}, "
            f"window=({self.window[0]:g}, {self.window[1]:g}), form={self.form!r})"
        )


def kernel_intensity(
    y: ArrayLike,
    half_width: float,
    *,
    window: ArrayLike | None = None,
    n: float = 1,
    bandwidth: ArrayLike | None = None,
    eta: float | None = None,
    kernel: Kernel = EPANECHNIKOV,
    form: Form = "symmetric",
    edges: Edges = "view",
    rounded_to: float | None = None,
) -> KernelIntensity:
    """Estimate an intensity from events `y` seen through uniform noise, as the paper does.

    Parameters
    ----------
    y, window, n, edges
        As for `fit_intensity`.
    half_width
        The intervals' common half-width $a$.
    bandwidth
        A number is used as it is. A sequence is the set to choose from, and None a unit-free set.
        With None, empty stretches that dwarf the rest of the window count only in part.
        The choice is made for the symmetric form, whichever form is then evaluated.
    eta
        Choose by the printed rule (3.6) with this eta; the paper uses -0.3. None is our rule.
    kernel
        $K$, such as `EPANECHNIKOV`, `BIWEIGHT` or one from `kernel_of_order`.
    form
        "symmetric", "left", "right" or "weighted".
    rounded_to
        The step to which `y` was rounded; each event is then spread over its cell. With None it is
        read from the data, but only if the bandwidth is being chosen. With 0, no event is moved.

    Examples
    --------
    >>> from deconvlib.poisson import SCENARIOS, l2_error
    >>> scenario = SCENARIOS[0]
    >>> _, y = scenario.simulate(rng=0)
    >>> fit = kernel_intensity(y, 0.05, window=(0, 1), n=500)
    >>> l2_error(fit, scenario.intensity) < 0.2
    True
    """
    one_of(form, get_args(Form), "form")
    events = checked_events(y, half_width, window, edges, n)
    comb = Comb.of(events)
    selection = None
    choosing = bandwidth is None or np.ndim(bandwidth) > 0

    # Put the events in order, and spread them over their cells if they were rounded.
    def unrounded() -> tuple[Comb, float]:
        ordered = comb.sorted()
        step = rounding_step(ordered) if rounded_to is None and choosing else rounded_to
        if step is None or np.array_equal(step, 0):
            return ordered, 0.0
        step = positive_number(step, "rounded_to")
        return Comb.of(replace(events, y=spread(ordered.y, step))).sorted(), step

    # That takes about as long as choosing. If a glance shows no ties, we choose in the meantime.
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(unrounded)
        if choosing and np.diff(np.sort(comb.y[:_GLANCE])).all():
            selection = select_bandwidth(comb, kernel, bandwidth, eta)
    ready, step = pending.result()
    if choosing and (step or selection is None):
        selection = select_bandwidth(ready, kernel, bandwidth, eta, step)
    # $$\tilde f = \tilde f_{\hat h} \tag{3.8}$$
    h = selection.bandwidth if selection else positive_number(np.asarray(bandwidth), "bandwidth")
    return KernelIntensity(h, selection, kernel, form, events.window, edges, step, ready)
