"""Figures for "The minimax rate"."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from scipy import stats

import deconvlib as dl
from chapter_figures import WIDTH, panels
from deconvlib.poisson import Intensity, Scenario
from deconvlib.style import COLORS
from deconvlib.widgets import Control, explore

SHAPES = {
    "step": Intensity("step", ((1.0, stats.uniform(3, 4)),), (0, 10)),
    "cusp": dl.poisson.INTENSITIES["laplace"],
    "bell": Intensity("bell", ((1.0, stats.norm(5, 1)),), (0, 10)),
}
SMOOTHNESS = {"step": 0.5, "cusp": 1.5, "bell": np.inf}
SIZES = 10.0 ** np.arange(3, 9)
HALF_WIDTH = 1.0

Terms = dict[tuple[str, int], pd.DataFrame]


def _shade(strength: float) -> np.ndarray:
    return 1 - strength * (1 - np.array(to_rgb(COLORS["paper"])))


def risk_terms() -> Terms:
    """Squared bias and variance at n = 1, for each shape and order. The variance scales as 1/n."""
    h = np.geomspace(0.03, 4, 90)
    return {
        (name, order): dl.poisson.exact_risk(
            h, Scenario(shape, HALF_WIDTH, 1), kernel=dl.poisson.kernel_of_order(order)
        )
        for name, shape in SHAPES.items()
        for order in (1, 3)
    }


def least_risk(terms: pd.DataFrame, sizes: np.ndarray = SIZES) -> np.ndarray:
    """The oracle's risk at each n."""
    return np.array([(terms["squared_bias"] + terms["variance"] / n).min() for n in sizes])


def exponent(name: str, order: int) -> float:
    """The power of 1/n that the theory predicts."""
    beta = min(SMOOTHNESS[name], order + 1)
    return 2 * beta / (2 * beta + 3)


def balance_widget(terms: Terms) -> None:
    """The risk's two terms as n grows, beside an estimate at the best bandwidth."""
    x = np.linspace(0, 10, 1201)

    def draw(shape: str, n: float) -> Figure:
        table, scenario = terms[shape, 1], Scenario(SHAPES[shape], HALF_WIDTH, n)
        risk = table["squared_bias"] + table["variance"] / n
        h, y = risk.idxmin(), scenario.simulate(rng=0)[1]
        fit = dl.poisson.kernel_intensity(y, HALF_WIDTH, window=(0, 10), n=n, bandwidth=h)
        figure, (left, right) = panels(1, 2, height=3.3)
        left.plot(x, fit(x), color=COLORS["oracle"], label="estimate")
        left.plot(x, scenario.intensity(x), color=COLORS["truth"], lw=1, label="truth")
        top = 1.35 * scenario.intensity(x).max() + 0.1
        left.set(xlabel="position", ylabel="intensity", ylim=(-0.2, top))
        left.set_title(f"best bandwidth {h:.2f}")
        left.legend(loc="upper center", ncols=2)
        right.loglog(table["squared_bias"], "--", color=COLORS["accent"], label="squared bias")
        right.loglog(table["variance"] / n, ":", color=COLORS["data"], label="variance")
        right.loglog(risk, color=COLORS["paper"], label="risk")
        right.plot(h, risk.min(), "o", color=COLORS["oracle"])
        right.set(xlabel="bandwidth h", ylabel="squared error", xlim=(0.05, 3), ylim=(1e-5, 100))
        right.set_xticks([0.1, 0.3, 1, 3], ["0.1", "0.3", "1", "3"])
        right.minorticks_off()
        right.set_title(f"least risk {risk.min():.2g}")
        right.legend(loc="upper right")
        return figure

    explore(
        draw,
        alt="Left, an estimate over the true intensity. Right, on logarithmic axes, a rising "
        "squared bias, a falling variance, and their sum with its minimum marked.",
        shape=Control("intensity", list(SHAPES), "cusp"),
        n=Control("expected events n", SIZES[:4], 1e4),
    )


def kernels() -> None:
    """Kernels of three orders, and their squared bias on the bell."""
    _, (left, right) = panels(1, 2)
    u, h = np.linspace(-1.1, 1.1, 441), np.geomspace(0.3, 3, 15)
    for order, strength in [(1, 1.0), (3, 0.65), (5, 0.35)]:
        kernel, color = dl.poisson.kernel_of_order(order), _shade(strength)
        risk = dl.poisson.exact_risk(h, Scenario(SHAPES["bell"], HALF_WIDTH, 1), kernel=kernel)
        left.plot(u, kernel(u), color=color, label=f"order {order}")
        right.loglog(risk["squared_bias"], color=color, label=f"slope {2 * order + 2}")
    left.axhline(0, color=COLORS["data"], lw=0.5)
    left.set(xlabel="u", ylabel="kernel K(u)")
    right.set(xlabel="bandwidth h", ylabel="squared bias on the bell")
    right.set_xticks([0.3, 1, 3], ["0.3", "1", "3"])
    right.minorticks_off()
    left.legend(loc="upper left", handlelength=1)
    right.legend()


def bumps_widget() -> None:
    """Two of the lower bound's intensities, before and after the noise."""
    a, x, frequency = 0.1, np.linspace(-0.2, 1.2, 1401), np.geomspace(5, 700, 1500)
    base = 1 / (1 + x**2)
    blurred_base = (np.arctan(x + a) - np.arctan(x - a)) / (2 * a)

    def draw(level: int) -> Figure:
        first = np.random.default_rng(level).permutation(2**level) % 2 == 0
        second = np.roll(first, 1)
        figure, axes = plt.subplot_mosaic(
            "xy;ff", figsize=(WIDTH, 4.6), height_ratios=[2, 1], layout="constrained"
        )
        for key, width, floor in [("x", 0, base), ("y", a, blurred_base)]:
            bumps = [
                dl.poisson.meyer_wavelet(x, level=level, shift=k, half_width=width)
                for k in range(2**level)
            ]
            one, other = floor + 0.15 / 2 ** (level / 2) * np.array([first, second]) @ bumps
            axes[key].plot(x, one, color=COLORS["truth"], lw=1)
            axes[key].plot(x, other, color=COLORS["accent"], lw=1)
            distance = np.sqrt(np.sum((one - other) ** 2) * (x[1] - x[0]))
            when = "after" if width else "before"
            axes[key].set_title(f"{when} the noise: distance {distance:.3f}")
            axes[key].set(xlabel="position", ylabel=f"intensity $f_{key.upper()}$", ylim=(0.2, 1.3))
        ax, low = axes["f"], 2**level * 2 * np.pi / 3
        ax.semilogx(frequency, np.abs(np.sinc(a * frequency / np.pi)), color=COLORS["data"])
        ax.axvspan(low, 4 * low, color=COLORS["accent"], alpha=0.3)
        ax.set(xlabel="frequency ξ", ylabel="share let through", xlim=(5, 700), ylim=(0, 1))
        ax.set_xticks([10, 30, 100, 300], ["10", "30", "100", "300"])
        ax.set_title("shaded: the bumps' frequencies")
        return figure

    explore(
        draw,
        alt="Two wiggly intensities that differ clearly, and their blurred versions, which nearly "
        "coincide. Below, the band of frequencies in the wiggles, over the noise's damping.",
        level=Control("level j", [2, 3, 4, 5, 6], 4),
    )


def slopes(terms: Terms) -> pd.DataFrame:
    """The predicted exponents, and those of the exact oracle risk over two ranges of n."""
    rows = []
    for (name, order), table in terms.items():
        risk = np.log10(least_risk(table))
        rows.append((name, order, exponent(name, order), *(risk[[0, 3]] - risk[[2, 5]]) / 2))
    columns = ["intensity", "order", "predicted", "n = 1e3 to 1e5", "n = 1e6 to 1e8"]
    return pd.DataFrame(rows, columns=columns).set_index(["intensity", "order"])


def simulated_risks(replicates: int) -> pd.DataFrame:
    """The squared error of the default rule, with Epanechnikov's kernel, up to a million events."""

    def experiment(rng: np.random.Generator, shape: str, n: float) -> dict[str, float]:
        y = Scenario(SHAPES[shape], HALF_WIDTH, n).simulate(rng)[1]
        fit = dl.poisson.kernel_intensity(y, HALF_WIDTH, window=(0, 10), n=n)
        return {"loss": dl.poisson.l2_error(fit, SHAPES[shape]) ** 2}

    cases = {"shape": SHAPES, "n": SIZES[:4]}
    table = dl.montecarlo.run(experiment, cases=cases, replicates=replicates, rng=0, progress=False)
    return table.groupby(["shape", "n"])["loss"].agg(["mean", "sem"])


def fitted_exponent(risks: pd.DataFrame) -> tuple[float, float]:
    """Minus the least-squares slope of log risk on log n, and its Monte Carlo standard error."""
    centred = np.log(risks.index.to_numpy()) - np.log(risks.index.to_numpy()).mean()
    weights = centred / (centred @ centred)
    return -weights @ np.log(risks["mean"]), np.linalg.norm(weights * risks["sem"] / risks["mean"])


def rates(terms: Terms, simulated: pd.DataFrame) -> None:
    """Risk against n, for the oracle and the default rule."""
    figure, axes = panels(1, 3, height=3.6, sharey=True)
    for ax, name in zip(axes, SHAPES, strict=True):
        risk, points = least_risk(terms[name, 1]), simulated.loc[name]
        line = risk[-1] * (SIZES / SIZES[-1]) ** -exponent(name, 1)
        ax.loglog(SIZES, risk, color=COLORS["oracle"], lw=3, label="oracle, order 1")
        ax.loglog(SIZES, line, ":", color=COLORS["truth"], label="predicted slope")
        higher = least_risk(terms[name, 3])
        ax.loglog(SIZES, higher, "--", color=COLORS["oracle"], lw=1, label="oracle, order 3")
        style = {"fmt": "o", "ms": 4, "color": COLORS["accent"], "label": "default rule"}
        ax.errorbar(points.index, points["mean"], points["sem"], **style)
        ax.set(title=name, xlabel="expected events n")
        ax.minorticks_off()
    axes[0].set_ylabel("risk")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
