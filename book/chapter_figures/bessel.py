"""Figures for "Bessel bounds and the radius"."""

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure
from scipy import optimize, special

import deconvlib as dl
from chapter_figures import panels, replicates
from deconvlib._arrays import Array, gauss_legendre
from deconvlib.sphere import (
    SCENARIOS,
    HarmonicDensity,
    MinimumContrast,
    Noise,
    Scenario,
    signal_characteristic,
)
from deconvlib.sphere.harmonics import degrees, on_circle
from deconvlib.style import COLORS
from deconvlib.widgets import Control, explore, with_new_samples

DENSITIES = {
    "uniform": dl.sphere.uniform,
    "two lumps": lambda angle: np.exp(2 * np.cos(2 * angle)),
    "four lumps": lambda angle: np.exp(6 * np.cos(4 * angle)),
    "short arc": lambda angle: np.exp(8 * np.cos(angle - 1)),
}
SERIES = {name: HarmonicDensity.of(f, dimension=2, order=20) for name, f in DENSITIES.items()}
WIDEST_DISC = 8  # as nu R: the series above and `disc_rule` are good this far
PROOF_WINDOW = 0.2
PROOF_BOUNDS = (2.0, 4.0)
RATE_SAMPLES = replicates(20, 200)
SPHERE_SAMPLES = replicates(4, 50)


def disc_rule(nu: float) -> tuple[Array, Array]:
    """Frequencies in the disc of radius nu, and weights that average over it."""
    r, weights = gauss_legendre([0, 1], 10)
    around = on_circle(2 * np.pi * np.arange(24) / 24)
    return nu * np.multiply.outer(r, around).reshape(-1, 2), (2 * r * weights / 24).repeat(24)


def disc_means(windows: Array, radius: float, shape: str) -> Array:
    """The mean of the characteristic function over each disc, by quadrature."""
    nodes, weights = disc_rule(1.0)
    discs = signal_characteristic(np.multiply.outer(windows, nodes), radius, SERIES[shape])
    return discs.real @ weights


@with_new_samples
def ball_widget(*, radii: list[float], n: int, seed: int) -> None:
    reach = 1.125 * max(radii)
    widest = WIDEST_DISC / max(radii)
    t = np.linspace(-widest, widest, 61)
    grid = np.stack(np.meshgrid(t, t), axis=-1)
    circle = on_circle(np.linspace(0, 2 * np.pi, 181))
    windows = np.linspace(widest / 8, widest, 8)
    fine = np.linspace(0, widest, 101)

    def draw(shape: str, radius: float) -> Figure:
        points = radius * dl.sphere.random_directions(n, 2, DENSITIES[shape], rng=seed)
        figure, (left, middle, right) = panels(1, 3, height=2.5, width_ratios=[1, 1, 1.2])
        left.plot(*radius * circle.T, color=COLORS["truth"], lw=0.5)
        left.plot(*points.T, ".", color=COLORS["data"], alpha=0.6)
        left.set(aspect="equal", xlim=(-reach, reach), ylim=(-reach, reach), title="the signal")
        left.set(xlabel="first coordinate", ylabel="second coordinate")
        psi = signal_characteristic(grid, radius, SERIES[shape]).real
        extent = (-widest, widest) * 2
        middle.imshow(psi, extent=extent, origin="lower", cmap="PuOr_r", vmin=-1, vmax=1)
        middle.plot(*widest / 2 * circle.T, color=COLORS["truth"], lw=1)
        middle.set(xlabel="frequency $t_1$", ylabel="frequency $t_2$")
        middle.set_title(r"real part of $\Psi_{f,R}$")
        right.plot(fine, dl.sphere.ball_mean(fine, radius, 2), color=COLORS["truth"], lw=1)
        right.plot(windows, disc_means(windows, radius, shape), "o", color=COLORS["accent"], ms=5)
        right.set(xlabel=r"disc radius $\nu$", ylabel=r"mean of $\Psi_{f,R}$", ylim=(-0.25, 1.05))
        right.set_title("mean over a disc")
        return figure

    explore(
        draw,
        alt="Points on a circle, their characteristic function, and its mean over discs. The "
        "angular density changes the characteristic function but not the means; the radius does.",
        shape=Control("angular density f", list(DENSITIES), "four lumps"),
        radius=Control("radius R", radii, np.median(radii), free=True),
    )


def lemma3() -> None:
    x = np.linspace(0, 5, 251)
    _, (left, right) = panels(1, 2, gridspec_kw={"wspace": 0.08})
    for alpha, opacity in ((0, 1.0), (1, 0.65), (2, 0.4)):
        left.plot(x, special.jv(alpha, x), color=COLORS["truth"], alpha=opacity)
        left.plot(x, dl.sphere.lemma3_bound(x, alpha), "--", color=COLORS["paper"], alpha=opacity)
    for label, place in (("$J_0$", (1.15, 0.82)), ("$J_1$", (2.0, 0.63)), ("$J_2$", (3.4, 0.53))):
        left.annotate(label, place)
    left.set(xlabel="$x$", ylabel=r"$J_\alpha(x)$", ylim=(-0.5, 1.05))
    x = np.linspace(1e-3, 6, 301)
    slope = -dl.sphere.ball_profile(x, 2, derivative=True)
    right.plot(x, slope, color=COLORS["truth"], label="true")
    right.plot(x, dl.sphere.lemma3_bound(x, 2) / x, "--", color=COLORS["paper"], label="bound")
    right.set(xlabel=r"$x = \nu R$", ylabel="$-H'(x)$ for $d = 2$", ylim=(-0.06, 0.22))
    right.legend()
    for ax in (left, right):
        ax.axvspan(0, 1, color=COLORS["data"], alpha=0.15, lw=0)
        ax.axhline(0, color=COLORS["data"], lw=0.6)


def lemma4_slack(x: float | Array, order: int) -> Array:
    """The least energy among the harmonics up to `order`, over Lemma 4's bound, at x = nu R."""
    energies = [dl.sphere.harmonic_energy(x, 1.0, k) for k in range(order + 1)]
    return np.min(energies, axis=0) / dl.sphere.lemma4_bound(x, 1.0, order)


def lemma4_failure(order: int) -> float:
    """The value of nu R at which the bound stops holding."""
    past = 1.5
    while lemma4_slack(past, order) > 1:
        past += 0.5
    return optimize.brentq(lambda x: lemma4_slack(x, order) - 1, past - 0.5, past)


def lemma4_widget(*, orders: list[int], nu_radius: tuple[float, float]) -> None:
    low, high = nu_radius
    x = np.geomspace(low, high, 200)
    faintest = dl.sphere.lemma4_bound(low, 1.0, max(orders)) / low**2

    def draw(order: int) -> Figure:
        figure, ax = panels()
        for k in range(order + 1):
            energy = dl.sphere.harmonic_energy(x, 1.0, k) / x**2
            ax.plot(x, energy, color=COLORS["truth"], alpha=1 if k == order else 0.3, lw=1.2)
            ax.text(0.97 * low, energy[0], f"$k = {k}$", ha="right", va="center", fontsize=9)
        bound = dl.sphere.lemma4_bound(x, 1.0, order) / x**2
        ax.plot(x, bound, "--", color=COLORS["paper"], label="Lemma 4's bound")
        failure = lemma4_failure(order)
        ax.axvline(failure, color=COLORS["accent"], ls=":", label=f"fails from {failure:.2f}")
        ax.axvspan(min(low, 1), 1, color=COLORS["data"], alpha=0.15, lw=0)
        ax.set(xscale="log", yscale="log", xlabel=r"$\nu R$", ylabel=r"$E_k\,/\,\nu^2$")
        ax.set_xlim(low * (low / high) ** 0.12, high)  # with room for the curves' labels
        ax.set_ylim(faintest / 3, max(10, 3 * bound.max()))
        ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 3, 5)))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.set_xticks([], minor=True)
        ax.legend(loc="lower right", frameon=True, framealpha=1, edgecolor="none")
        return figure

    explore(
        draw,
        alt="The energies of the harmonics against nu R, each far below the last. The bound runs "
        "just under the lowest, and crosses it beyond nu R = 1.",
        order=Control("highest harmonic N", orders, np.median(orders), free=True),
    )


def rate_study() -> pd.DataFrame:
    """Both sides of the inequality that ends Theorem 3's proof, over fits of S4."""
    scenario = SCENARIOS["S4"]
    nodes, weights = gauss_legendre([-PROOF_WINDOW, PROOF_WINDOW], 6)
    t = np.stack(np.meshgrid(nodes, nodes), axis=-1)
    truth = signal_characteristic(t, scenario.radius, scenario.density)

    def errors(rng: np.random.Generator, n: int) -> dict[str, float]:
        fit = dl.sphere.minimum_contrast(scenario.simulate(n, rng=rng), radius_bounds=PROOF_BOUNDS)
        squares = np.abs(signal_characteristic(t, fit.radius, fit.minimiser) - truth) ** 2
        return {"psi": weights @ squares @ weights, "radius": (fit.radius - scenario.radius) ** 2}

    cases = {"n": [1000, 10_000, 100_000]}
    table = dl.montecarlo.run(errors, cases=cases, replicates=RATE_SAMPLES, rng=0, progress=False)
    factor = dl.sphere.radius_error_factor(PROOF_WINDOW, PROOF_BOUNDS, 2)
    return table.assign(bound=factor * table["psi"])


def slope(study: pd.DataFrame, column: str) -> tuple[float, float]:
    """The slope of the log of a mean against log n, and its standard error."""
    groups = study.groupby("n")[column]
    mean = groups.mean()
    x = np.log(mean.index.to_numpy())
    weights = (x - x.mean()) / np.sum((x - x.mean()) ** 2)
    return float(weights @ np.log(mean)), float(np.linalg.norm(weights * groups.sem() / mean))


def rates(study: pd.DataFrame) -> None:
    _, ax = panels()
    lines = {
        "bound": (r"$K \int |\Psi_{\hat f, \hat R} - \Psi_{f^\star, R^\star}|^2$", "accent", 1.06),
        "radius": (r"$(\hat R - R^\star)^2$", "paper", 0.94),
    }
    for column, (label, role, shift) in lines.items():
        groups = study.groupby("n")[column]
        color = COLORS[role]
        mean = groups.mean()
        ax.plot(study["n"] * shift, study[column], ".", color=color, alpha=0.3)
        ax.errorbar(mean.index, mean, groups.sem(), fmt="o-", color=color, label=label)
    ax.plot(mean.index, 30 / mean.index, ":", color=COLORS["truth"], label="slope −1")
    ax.set(xscale="log", yscale="log", xlabel="sample size $n$", ylabel="squared error")
    ax.figure.legend(loc="outside upper center", ncols=3)


def sphere(points: Array, fit: MinimumContrast, radius: float) -> None:
    geometric = dl.sphere.geometric_fit(points)
    _, (left, right) = panels(1, 2, height=3.4)
    near = points[np.abs(points[:, 1] - fit.center[1]) < radius / 7.5]
    circle = on_circle(np.linspace(0, 2 * np.pi, 361))
    left.plot(*near[:, ::2].T, ".", color=COLORS["data"], ms=2)
    left.plot(*(fit.center[::2] + fit.radius * circle).T, color=COLORS["paper"])
    left.set(aspect="equal", xlabel="first coordinate", ylabel="third coordinate")
    distances = np.linalg.norm(points - fit.center, axis=1)
    right.hist(distances, radius * np.linspace(1 / 2, 5 / 3, 57), color=COLORS["data"], alpha=0.5)
    right.axvline(fit.radius, color=COLORS["paper"], lw=2, label="contrast")
    right.axvline(geometric.radius, color=COLORS["naive"], lw=2, label="geometric")
    right.axvline(radius, color=COLORS["truth"], ls="--", lw=1, label="truth")
    right.set(xlabel="distance from the fitted centre", ylabel="points")
    right.legend(loc="upper right", handlelength=1.2)


def dimension_study() -> pd.DataFrame:
    """Errors of three radii under skewed noise that differs between the coordinates."""

    def errors(rng: np.random.Generator, d: int) -> dict[str, float]:
        noise = tuple(Noise.exponential(sd) for sd in np.linspace(0.3, 0.8, d))
        y = Scenario("a sphere", noise).simulate(10_000, rng=rng)
        order = 3 if d == 5 else None  # one degree more takes about three times as long there
        return {
            "geometric": dl.sphere.geometric_fit(y).radius - 3,
            "Hyper": dl.sphere.hyper_fit(y).radius - 3,
            "minimum contrast": dl.sphere.minimum_contrast(y, order=order).radius - 3,
        }

    cases = {"d": [2, 3, 4, 5]}
    table = dl.montecarlo.run(errors, cases=cases, replicates=SPHERE_SAMPLES, rng=0, progress=False)
    return table.drop(columns="replicate")


def dimension_table(study: pd.DataFrame) -> pd.DataFrame:
    groups = study.groupby("d")
    table = groups.mean().map("{:z.3f}".format) + groups.sem().map(" ± {:.3f}".format)
    table["harmonics to degree 6"] = [len(degrees(d, 6)) for d in table.index]
    return table
