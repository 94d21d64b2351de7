"""Figures and a small comparison for the penalised-likelihood intensity."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

import deconvlib as dl
from chapter_figures import panels
from deconvlib.poisson import INTENSITIES, Intensity, IntensityFit, Scenario, l2_error
from deconvlib.poisson.events import checked_events
from deconvlib.poisson.recommended.curve import ORDERS, fit_curves
from deconvlib.poisson.recommended.fit import TUNING
from deconvlib.poisson.recommended.likelihood import Likelihood
from deconvlib.poisson.recommended.problem import Problem
from deconvlib.poisson.recommended.scoring import Scoring
from deconvlib.poisson.recommended.smoothing import freedom, smooth
from deconvlib.style import COLORS
from deconvlib.widgets import Control, explore, with_new_samples

SPIKE = Intensity("spike", ((0.8, stats.beta(2, 2)), (0.2, stats.norm(0.35, 0.012))), (0, 1))
STEPS = Intensity("steps", ((0.3, stats.uniform(0, 0.4)), (0.7, stats.uniform(0.6, 0.4))), (0, 1))
BOX = Intensity("box", ((1.0, stats.uniform(0, 1)),), (0, 1))
FLAT = Intensity("flat", ((1.6, stats.uniform(-0.3, 1.6)),), (0, 1))
HUMPS = Intensity("humps", ((0.6, stats.norm(0.3, 0.06)), (0.4, stats.norm(0.7, 0.1))), (0, 1))
BELLS = Intensity("bells", ((0.5, stats.norm(0.44, 0.03)), (0.5, stats.norm(0.56, 0.03))), (0, 1))
TEETH = Intensity(
    "teeth",
    ((0.5, stats.beta(2, 2)), *[(0.1, stats.norm(0.1 * k, 0.008)) for k in range(3, 8)]),
    (0, 1),
)
CASES = {
    "one hump": Scenario(INTENSITIES["unisym"], 0.05, 1000),
    "steps": Scenario(STEPS, 0.05, 1000),
    "spike": Scenario(SPIKE, 0.05, 1000),
    "Laplace": Scenario(INTENSITIES["laplace"], 2, 1000),
}
SHAPES = ["spike", "steps", "one hump"]
RIVALS = {
    "printed rule": COLORS["paper"],
    "oracle": COLORS["oracle"],
    "Gaussian": COLORS["gaussian"],
    "no deconvolution": COLORS["naive"],
}
X = (np.arange(600) + 0.5) / 600
DAYS = np.linspace(100, 110, 601)


def _truth(ax: Axes, truth: Intensity, x: np.ndarray = X) -> None:
    ax.plot(x, truth(x), color=COLORS["truth"], lw=1, label="truth", zorder=3)
    ax.set(xlabel="position", xlim=(x[0], x[-1]))


def _frame(axes: Any, low: float, high: float) -> tuple[float, float]:
    """Vertical limits that keep still at `low` and `high`, unless something drawn needs more."""
    return (
        min(low, *(1.05 * ax.dataLim.ymin for ax in axes)),
        max(high, *(1.05 * ax.dataLim.ymax for ax in axes)),
    )


@cache
def oracle(scenario: Scenario) -> float:
    """The best bandwidth on a grid that reaches below the paper's."""
    candidates = np.geomspace(0.015, 0.5, 20) * scenario.window[1]
    return dl.poisson.oracle_bandwidth(scenario, candidates=candidates)


@cache
def opening_fits(shape: str, n: int, a: float, seed: int) -> tuple[Any, IntensityFit]:
    """The paper's estimator at its best bandwidth, and the likelihood, on one sample."""
    scenario = Scenario(CASES[shape].intensity, a, n)
    y = scenario.simulate(rng=seed)[1]
    options = {"window": (0, 1), "n": n}
    return (
        dl.poisson.kernel_intensity(y, a, bandwidth=oracle(scenario), **options),
        dl.fit_intensity(y, a, **options),
    )


@with_new_samples
def opening_widget(*, sizes: list[int], half_width: float, seed: int) -> None:
    """`opening_fits`, side by side."""

    def draw(shape: str, n: int) -> Figure:
        truth = CASES[shape].intensity
        fits = opening_fits(shape, n, half_width, seed)
        figure, axes = panels(1, 2, sharey=True)
        axes[0].plot(X, fits[0](X), color=COLORS["oracle"])
        fits[1].plot(axes[1])
        titles = "paper's estimator, oracle bandwidth", "penalised likelihood"
        for ax, fit, title in zip(axes, fits, titles, strict=True):
            _truth(ax, truth)
            ax.axhline(0, color=COLORS["data"], lw=0.5)
            error = l2_error(fit, truth, points=X.size)
            ax.set(title=f"{title}\nerror {error:.2f}", ylabel="")
        peak = truth(X).max()
        axes[0].set(ylabel="intensity", ylim=_frame(axes, -0.2 * peak, 1.4 * peak))
        axes[0].legend(loc="upper right")
        return figure

    explore(
        draw,
        alt="Two estimates of one intensity side by side. The second has a shaded band.",
        shape=Control("shape", SHAPES),
        n=Control("expected events n", sizes, 2000, free=True),
    )


@with_new_samples
def penalty_widget(*, n: float, half_width: float, seed: int) -> None:
    """Second differences under one variance, beside the fit with a variance for each."""
    y = dl.poisson.simulate(SPIKE, half_width, n=n, rng=seed)[1]
    problem = Problem.of(checked_events(y, half_width, None, "view", n))
    likelihood = Likelihood([problem.grid])
    scoring = Scoring(likelihood, order=2)
    adaptive = smooth(scoring, None, TUNING)[0]
    places = np.interp(problem.grid.basis.knots, (0, 1), problem.domain)
    cells = np.interp(problem.grid.basis.cell_edges, (0, 1), problem.domain)

    even = adaptive
    tau = np.full(places.size, adaptive.variances.mean())
    for _ in range(15):  # the Fellner-Schall update of one variance
        even = scoring.improve(even.top, tau, steps=2)
        tau = np.full(
            tau.size,
            np.sum(even.top.differences**2) / freedom(scoring, even.factor, even.variances).sum(),
        )

    def draw(factor: float) -> Figure:
        shared = scoring.improve(even.top, factor * tau, steps=15)
        figure, axes = panels(2, 2, height=4.2, sharex=True, sharey="row", height_ratios=(2, 1))
        relative = adaptive.variances / tau
        limits = min(2e-4, relative.min() / 2), max(5e3, 2 * relative.max())
        axes[1, 0].set(ylabel="relative $v_j$", yscale="log", ylim=limits)
        titles = "one variance", "a variance for each place"
        for (top, bottom), fit, title, role in zip(
            axes.T, (shared, adaptive), titles, ("accent", "ours"), strict=True
        ):
            top.plot(
                (cells[:-1] + cells[1:]) / 2,
                fit.top.masses / np.diff(cells) / n,
                color=COLORS[role],
            )
            used = freedom(scoring, fit.factor, fit.variances).sum() + 2
            _truth(top, SPIKE)
            top.set(title=f"{title}\n{used:.0f} degrees of freedom", xlabel="")
            bottom.plot(places, fit.variances / tau, color=COLORS[role])
            bottom.set_xlabel("position")
        axes[0, 0].set(ylabel="intensity", ylim=_frame(axes[0], 0, 10))
        return figure

    explore(
        draw,
        alt="With one variance the fit either flattens the spike or ripples on the base. "
        "With local variances it follows both.",
        factor=Control("relative variance τ", [0.001, 0.01, 0.1, 1, 10, 100, 1000], 1, free=True),
    )


def orders(a: float = 0.05, n: int = 1000) -> dict[str, np.ndarray]:
    """The fit of each order to three shapes, and the weights that they get."""
    figure, axes = panels(1, 3, height=2.9, gridspec_kw={"wspace": 0.08})
    weights = {}
    shapes = {"steps": (STEPS, a), "Laplace": (INTENSITIES["laplace"], 10 * a), "bells": (HUMPS, a)}
    for ax, (name, (truth, half_width)) in zip(axes, shapes.items(), strict=True):
        y = dl.poisson.simulate(truth, half_width, n=n, rng=0)[1]
        problem = Problem.of(checked_events(y, half_width, truth.window, "view", n))
        likelihood = Likelihood([problem.grid])
        cells = np.interp(problem.grid.basis.cell_edges, (0, 1), problem.domain)
        weights[name] = next(fit_curves(likelihood, None, TUNING)).weights
        for order, dashes in zip(ORDERS, ("--", "-", ":"), strict=True):
            masses = smooth(Scoring(likelihood, order), None, TUNING)[0].top.masses
            line = {"color": COLORS["ours"], "ls": dashes, "lw": 1.3, "label": f"order {order}"}
            ax.plot((cells[:-1] + cells[1:]) / 2, masses / np.diff(cells) / n, **line)
        _truth(ax, truth, np.linspace(2.5, 7.5, 601) if name == "Laplace" else X)
        ax.set_title(f"{name}\nweights " + ", ".join(f"{w:.2f}" for w in weights[name]))
    axes[0].set_ylabel("intensity")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return weights


@cache
def bells_fit(n: float, a: float, seed: int) -> IntensityFit:
    """The fit of one sample from the two bells."""
    y = dl.poisson.simulate(BELLS, a, n=n, rng=seed)[1]
    return dl.fit_intensity(y, a, window=(0, 1), n=n)


@with_new_samples
def bells_widget(*, sizes: list[int], half_widths: list[float], seed: int) -> None:
    """Two bells and their fit, under a bar as long as its resolution."""

    def draw(n: float, a: float) -> Figure:
        fit = bells_fit(n, a, seed)
        figure, ax = panels(height=3.2)
        fit.plot(ax, resolution=False)
        _truth(ax, BELLS, np.linspace(0.2, 0.8, 400))
        width = fit.resolution(0.5)
        bar = {"color": COLORS["ours"], "lw": 3, "alpha": 0.6, "label": "resolution"}
        ax.hlines(11.4, 0.5 - width / 2, 0.5 + width / 2, **bar)
        ax.set(ylim=(0, 12), title=f"resolution {width:.2f}, for bells 0.12 apart")
        ax.legend(loc="center right")
        return figure

    explore(
        draw,
        alt="Two bells, and a fit with its band. Under a long bar the fit is one hill.",
        n=Control("expected events n", sizes, 500, free=True),
        a=Control("half-width a", half_widths, 0.2, free=True),
    )


def daily(day: np.ndarray) -> np.ndarray:
    """A daily cycle with the mean 1."""
    return 1 + 0.8 * np.sin(2 * np.pi * day)


def daily_times(count: int, rng: Any) -> np.ndarray:
    """About so many times in a year, which follow that cycle."""
    rng = np.random.default_rng(rng)
    times = rng.uniform(0, 365, 2 * count)
    return times[rng.uniform(0, 2, times.size) < daily(times)]


def cycles(fits: dict[int, IntensityFit]) -> None:
    """Ten days of each fit, relative to the mean intensity."""
    figure, axes = panels(1, len(fits), sharey=True)
    for ax, (count, fit) in zip(axes, fits.items(), strict=True):
        mean = count / 365
        ax.plot(DAYS, daily(DAYS), color=COLORS["truth"], lw=1, label="truth")
        ax.plot(DAYS, fit(DAYS) / mean, color=COLORS["ours"], label="fit, with 95% band")
        ax.fill_between(
            DAYS, *np.divide(fit.band(DAYS), mean), color=COLORS["ours"], alpha=0.2, lw=0
        )
        ax.set(title=f"{count:,} events in the year", xlabel="time (days)", xlim=DAYS[[0, -1]])
    axes[0].set(ylabel="intensity over its mean", ylim=(0, None))
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=2)


def teeth(fit: IntensityFit, y: np.ndarray, a: float) -> None:
    """Teeth one interval apart, the midpoints that they give, and the fit."""
    _, (left, right) = panels(1, 2, sharey=True)
    bins = np.linspace(0, 1, 26)
    left.hist(y, bins, weights=np.full(y.size, 25 / fit.n), color=COLORS["data"], alpha=0.5)
    left.plot(X, TEETH.blurred(X, a), color=COLORS["truth"], lw=1)
    left.set(title="the midpoints and their intensity", xlabel="position", ylabel="intensity")
    fit.plot(right)
    _truth(right, TEETH)
    right.set(title="the truth and the fit", ylabel="")


def families(rng: Any, size: int = 15, n: int = 3000) -> tuple[np.ndarray, np.ndarray]:
    """Midpoints of events in tight clusters, with a flat mean on [0, 1], and each one's cluster."""
    rng = np.random.default_rng(rng)
    parents = rng.random(rng.poisson(n / size))
    family = np.repeat(np.arange(parents.size), rng.poisson(size, parents.size))
    x = (parents[family] + rng.uniform(-0.005, 0.005, family.size)) % 1
    return x + rng.uniform(-0.02, 0.02, x.size), family


def side_by_side(fits: dict[str, IntensityFit], truth: Intensity, top: float) -> Any:
    """Fits of one truth, each with its band."""
    _, axes = panels(1, len(fits), sharey=True)
    for ax, (title, fit) in zip(axes, fits.items(), strict=True):
        fit.plot(ax)
        _truth(ax, truth)
        ax.set(title=title, ylabel="")
    axes[0].set(ylabel="intensity", ylim=(0, top))
    return axes


def spread_evenly(start: np.ndarray, end: np.ndarray, n: float) -> np.ndarray:
    """The curve on X that gives each event a level block over its interval."""
    return np.sum(((start < X[:, None]) & (X[:, None] <= end)) / (end - start), axis=1) / n


def visits(fits: dict[str, IntensityFit], blocks: dict[str, np.ndarray]) -> None:
    """The fit for each schedule of visits, beside the events spread evenly."""
    axes = side_by_side(fits, HUMPS, top=7)
    for ax, curve in zip(axes, blocks.values(), strict=True):
        ax.plot(X, curve, "--", color=COLORS["naive"], label="spread evenly")
        ax.set_xlabel("time (years)")
    axes[0].figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)


def mixed_widths(rng: Any, n: int = 2000) -> tuple[np.ndarray, np.ndarray]:
    """Midpoints from the spike, and half-widths that vary a hundredfold."""
    rng = np.random.default_rng(rng)
    x, _ = dl.poisson.simulate(SPIKE, 1, n=n, rng=rng)
    a = 0.003 * 100 ** rng.random(x.size)
    return x + rng.uniform(-a, a), a


def widths(own: IntensityFit, mean: IntensityFit) -> None:
    """The fits with each event's own width and with the mean width."""
    _, axes = panels(1, 2, sharey=True)
    for ax, fit, title in zip(axes, (own, mean), ("own half-widths", "their mean"), strict=True):
        fit.plot(ax)
        _truth(ax, SPIKE, np.linspace(0.15, 0.55, 400))
        ax.set(title=f"{title}: error {l2_error(fit, SPIKE):.2f}", ylabel="")
    axes[0].set_ylabel("intensity")


def edge_fits(a: float = 0.1, n: int = 4000) -> dict[str, tuple[IntensityFit, IntensityFit]]:
    """For each kind of edge, a sample of that kind fitted rightly and by the default."""
    beyond, within = (dl.poisson.simulate(f, a, n=n, rng=0)[1] for f in (FLAT, BOX))
    samples = {"view": beyond, "support": within, "cut": beyond[np.abs(beyond - 0.5) <= 0.5]}
    return {
        kind: (
            dl.fit_intensity(y, a, window=(0, 1), n=n, edges=kind),
            dl.fit_intensity(y, a, window=(0, 1), n=n),
        )
        for kind, y in samples.items()
    }


def edges(fits: dict[str, tuple[IntensityFit, IntensityFit]]) -> None:
    """Three samples whose intensity is 1 across the window."""
    figure, axes = panels(1, 3, height=2.9, sharey=True)
    x = np.linspace(0, 1, 401)
    for ax, (kind, (right, default)) in zip(axes, fits.items(), strict=True):
        right.plot(ax, resolution=False, label="the right option")
        ax.plot(x, default(x), "--", color=COLORS["accent"], label="the default")
        _truth(ax, FLAT, np.linspace(-0.03, 1.03, 2))
        ax.set(title=f'edges="{kind}"', ylabel="")
    axes[0].set(ylabel="intensity", ylim=(0, 1.8))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)


def compare(replicates: int) -> pd.DataFrame:
    """Each method's error on the same samples, and where our band holds the truth."""

    def experiment(rng: np.random.Generator, case: str) -> dict[str, Any]:
        s = CASES[case]
        y, a, options = s.simulate(rng)[1], s.half_width, {"window": s.window, "n": s.n}
        kernel = dl.poisson.kernel_intensity
        fits = {
            "ours": dl.fit_intensity(y, a, **options),
            "printed rule": kernel(y, a, bandwidth=s.bandwidths, eta=-0.3, **options),
            "oracle": kernel(y, a, bandwidth=oracle(s), **options),
            "Gaussian": dl.poisson.gaussian_deconvolution(y, a, **options),
            "no deconvolution": dl.poisson.plain_intensity(y, **options),
        }
        x = X * s.window[1]
        truth, (low, high) = s.intensity(x), fits["ours"].band(x)
        errors = {
            name: np.sqrt(s.window[1] * np.mean((fit(x) - truth) ** 2))
            for name, fit in fits.items()
        }
        held = (low <= truth) & (truth <= high)
        return {**errors, "coverage": held[truth > truth.max() / 10].mean()}

    cases = {"case": [*CASES]}
    return dl.montecarlo.run(experiment, cases=cases, replicates=replicates, rng=0, progress=False)


def ratios(study: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Geometric means of each rival's error over ours, and standard errors of their logs."""
    logs = np.log(study[[*RIVALS]].div(study["ours"], axis=0)).groupby(study["case"], sort=False)
    return np.exp(logs.mean()), logs.sem()


def comparison(study: pd.DataFrame) -> None:
    """The rivals' errors relative to ours."""
    ratio, spread = ratios(study)
    figure, ax = panels(height=3.4)
    for k, (name, color) in enumerate(RIVALS.items()):
        r, factor = ratio[name], np.exp(2 * spread[name])
        place = np.arange(len(r)) + 0.15 * (k - 1.5)
        bars = r - r / factor, r * factor - r
        ax.errorbar(place, r, bars, fmt="osD^"[k], ms=5, color=color, label=name)
    ax.axhline(1, color=COLORS["ours"], label="penalised likelihood")
    ax.set(yscale="log", xlabel="true intensity", ylabel="error divided by ours")
    ax.set_xticks(range(len(ratio)), ratio.index)
    ax.set_yticks([0.5, 1, 2, 4, 8], ["0.5", "1", "2", "4", "8"])
    ax.minorticks_off()
    figure.legend(loc="outside upper center", ncols=5, columnspacing=1, handletextpad=0.4)


def flat_errors(replicates: int) -> pd.DataFrame:
    """Errors on a flat intensity whose ends are known, where the widest bandwidth is the best."""

    def experiment(rng: np.random.Generator) -> dict[str, float]:
        y = dl.poisson.simulate(BOX, 0.05, n=300, rng=rng)[1]
        options = {"window": (0, 1), "n": 300, "edges": "support"}
        ours = dl.fit_intensity(y, 0.05, **options)
        kernel = dl.poisson.kernel_intensity(y, 0.05, bandwidth=2, **options)
        return {"ours": l2_error(ours, BOX), "kernel": l2_error(kernel, BOX, points=200)}

    return dl.montecarlo.run(experiment, replicates=replicates, rng=0, progress=False)
