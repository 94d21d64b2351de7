"""Figures for "Uniform noise, and why Fourier division fails"."""

import numpy as np
from matplotlib.figure import Figure
from scipy import integrate

import deconvlib as dl
from chapter_figures import panels
from deconvlib._arrays import Array
from deconvlib.style import COLORS
from deconvlib.widgets import Control, explore

TRUTH = dl.poisson.INTENSITIES["bisym"]


def blur_widget() -> None:
    """The same events and the same relative errors, under wider and wider noise."""
    n, grid, edges = 2000, np.linspace(-0.5, 1.5, 801), np.linspace(-0.5, 1.5, 41)
    x, unit = dl.poisson.simulate(TRUTH, 1.0, n=n, rng=0)
    errors, shown, rows = unit - x, np.argsort(x[:10]), np.arange(10)

    def draw(a: float) -> Figure:
        figure, (top, ax) = panels(2, 1, height=4.2, sharex=True, height_ratios=(1, 1.7))
        y = x + a * errors
        top.hlines(rows, y[shown] - a, y[shown] + a, color=COLORS["data"], label="interval")
        top.plot(y[shown], rows, "|", color=COLORS["data"], mew=2, label="midpoint $Y_i$")
        top.plot(x[shown], rows, ".", color=COLORS["truth"], label="event $X_i$")
        top.set(yticks=[], ylabel="ten events", ylim=(-1, 10))
        top.legend(loc="upper left")
        heights = np.histogram(y, edges)[0] / (n * np.diff(edges))
        ax.stairs(heights, edges, fill=True, color=COLORS["data"], alpha=0.35, label="all $Y_i$")
        ax.plot(grid, TRUTH(grid), color=COLORS["truth"], label="$f_X$")
        ax.plot(grid, TRUTH.blurred(grid, a), "--", color=COLORS["naive"], lw=2, label="$f_Y$")
        ax.set(xlabel="position", ylabel="intensity", xlim=(-0.8, 1.8), ylim=(0, 1.7))
        ax.legend(loc="upper left")
        return figure

    explore(
        draw,
        alt="Ten intervals, each holding one event, above a histogram of all the midpoints. "
        "As the intervals widen, the two humps of the true intensity merge into one.",
        a=Control("half-width a", [0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45], 0.2),
    )


def noise_transform(xi: Array, a: float) -> Array:
    """sin(a xi) / (a xi)."""
    return np.sinc(a * xi / np.pi)


def true_transform(xi: Array) -> Array:
    """The Fourier transform of the two humps."""
    x = (np.arange(1000) + 0.5) / 1000
    return np.exp(1j * np.outer(xi, x)) @ TRUTH(x) / x.size


def sinc(a: float, n: float) -> None:
    """The noise's transform, and the error of dividing by it."""
    _, (left, right) = panels(1, 2, sharex=True)
    xi = np.linspace(0, 3.4 * np.pi / a, 3000)
    left.axhline(0, color=COLORS["data"], lw=0.6)
    left.plot(xi, noise_transform(xi, a), color=COLORS["accent"], label="uniform noise")
    gaussian = np.exp(-((a * xi) ** 2) / 6)
    left.plot(xi, gaussian, "--", color=COLORS["gaussian"], label="Gaussian noise")
    left.plot(np.pi / a * np.arange(1, 4), np.zeros(3), "o", color=COLORS["accent"], mfc="white")
    left.set(xlabel=r"frequency $\xi$", ylabel="transform of the noise")
    left.legend()
    error = 1 / (np.sqrt(n) * np.abs(noise_transform(xi, a)))
    right.semilogy(xi, np.abs(true_transform(xi)), color=COLORS["truth"], label="$|f_X^*|$")
    right.semilogy(xi, error, color=COLORS["accent"], label="standard error")
    right.set(xlabel=r"frequency $\xi$", ylabel="size", ylim=(5e-4, 3))
    right.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)


class Division:
    """Fourier division on a grid of frequencies that misses each zero by `gap` grid steps."""

    GAPS = (0.02, 0.1, 0.5)

    def __init__(self, y: Array, a: float, n: float) -> None:
        self.a, self.ratios = a, {}
        for gap in self.GAPS:
            xi = np.r_[0, (np.arange(52) + gap) * np.pi / (16 * a)]
            observed = np.exp(1j * np.outer(xi, y)).sum(axis=1) / n
            self.ratios[gap] = xi, observed / noise_transform(xi, a)

    def __call__(self, x: Array, cutoff: float, gap: float) -> Array:
        """The inverse transform of the ratio up to `cutoff`, by the trapezium rule."""
        xi, ratio = self.ratios[gap]
        kept = xi <= cutoff
        waves = (np.exp(-1j * np.outer(x, xi[kept])) * ratio[kept]).real
        return integrate.trapezoid(waves, xi[kept]) / np.pi


def division_widget(division: Division) -> None:
    """Raise the cut-off past the first zero."""
    x, fine = np.linspace(-0.5, 1.5, 601), np.linspace(0, 42, 400)
    truth = np.abs(true_transform(fine))

    def draw(cutoff: float, gap: float) -> Figure:
        figure, (left, right) = panels(1, 2, width_ratios=(2, 3))
        xi, ratio = division.ratios[gap]
        left.axvspan(0, cutoff, color=COLORS["data"], alpha=0.2, lw=0)
        left.vlines(np.pi / division.a * np.r_[1, 2], 0, 9, color=COLORS["data"], ls=":")
        left.plot(fine, np.sqrt(truth), color=COLORS["truth"])
        left.plot(xi, np.sqrt(np.abs(ratio)), ".", color=COLORS["accent"])
        ticks = np.array([0, 0.1, 1, 4, 9])
        left.set_yticks(np.sqrt(ticks), [f"{tick:g}" for tick in ticks])
        left.set(xlabel=r"frequency $\xi$", ylabel="modulus (square-root scale)")
        left.set(xlim=(0, 42), ylim=(0, 3.6))
        right.plot(x, TRUTH(x), color=COLORS["truth"], label="$f_X$")
        right.plot(x, division(x, cutoff, gap), color=COLORS["accent"], label="Fourier division")
        right.set(xlabel="position", ylabel="intensity", ylim=(-2, 3.6))
        right.legend(loc="upper center", ncols=2)
        return figure

    explore(
        draw,
        alt="The divided transform has spikes at the zeros of the sinc. Once the cut-off passes "
        "a spike, a large wave runs through the whole reconstruction.",
        cutoff=Control("cut-off W", [6, 10, 14, 18, 24, 30], 18),
        gap=Control("gap to the zero, in grid steps", Division.GAPS, 0.02),
    )


def hidden_wave(a: float = 0.1) -> None:
    """Two intensities whose blurred versions differ only near the ends."""
    _, (left, right) = panels(1, 2, height=2.8, sharex=True, sharey=True)
    x = np.linspace(-0.25, 1.25, 1501)
    for size, name, color, line in ((0, "flat", "truth", "-"), (0.8, "rippled", "accent", "--")):
        ends = np.clip([x - a, x + a], 0, 1)
        cumulative = ends - size * a / np.pi * np.cos(np.pi * ends / a)
        f = (1 + size * np.sin(np.pi * x / a)) * ((x > 0) & (x < 1))
        left.plot(x, f, line, color=COLORS[color])
        right.plot(x, np.diff(cumulative, axis=0)[0] / (2 * a), line, c=COLORS[color], label=name)
    left.set(xlabel="position", ylabel="intensity", title="Before the noise: $f_X$")
    right.set(xlabel="position", title="After the noise: $f_Y$")
    right.legend(loc="upper center", ncols=2)
