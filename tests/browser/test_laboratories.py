"""The laboratories in the built book: their numbers against the library's, and their controls."""

import importlib
import re
import sys
from urllib.parse import parse_qs, urlencode, urlsplit

import numpy as np
import pytest
from scipy import optimize, stats

import deconvlib as dl
from deconvlib.style import COLORS
from tests.browser.site import ROOT, SITE

pytestmark = pytest.mark.browser
NAMES = ["uniform", "circle"]
AGREEMENT = 1e-6
PHONE = {"width": 390, "has_touch": True, "is_mobile": True}


class Laboratory:
    def __init__(self, page):
        self.page = page
        self.root = page.locator(".laboratory")
        self.root.wait_for()

    def run(self, code, given=None):
        """Run `code` on the bench, once any frame that was asked for has been drawn."""
        return self.root.evaluate(
            f"async ({{bench}}, given) => {{ await new Promise(requestAnimationFrame); {code} }}",
            given,
        )

    @property
    def settings(self):
        return self.run("return bench.settings")

    @property
    def results(self):
        return self.run("return bench.experiment.results()")

    @property
    def pictures(self):
        return self.run("return [...bench.root.querySelectorAll('canvas')].map(c => c.toDataURL())")

    def start(self, samples=1, **settings):
        self.press("Reset")
        self.run("bench.set(given)", settings)
        assert self.root.get_by_role("status").inner_text() == ""
        self.run("for (let i = 1; i < given; i++) bench.step()", samples)
        return self.results

    def press(self, name):
        self.root.get_by_role("button", name=name, exact=True).click()

    def place(self, plot, across, down):
        """The point at these shares of a plot's width and height."""
        canvas = self.root.locator(f".lab-{plot}")
        canvas.evaluate("c => c.scrollIntoView({block: 'center', behavior: 'instant'})")
        box = canvas.bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def swipe(self, start, end):
        fingers = self.page.context.new_cdp_session(self.page)
        for step, (x, y) in enumerate(np.linspace(start, end, 8)):
            kind = "touchMove" if step else "touchStart"
            fingers.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]}
            )
        fingers.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()


def shared(browser, name):
    """One page for all the tests that begin with `start`, since a page is slow to load."""
    page = browser.new_page(offline=True)
    errors = []
    page.on("pageerror", lambda error: errors.append(error.message))
    page.goto((SITE / f"book/{name}-lab.html").as_uri())
    page.evaluate("async () => { await window.MathJax.startup.promise }")
    yield Laboratory(page)
    page.close()
    assert errors == []


@pytest.fixture(scope="module")
def uniform(browser):
    yield from shared(browser, "uniform")


@pytest.fixture(scope="module")
def circle(browser):
    yield from shared(browser, "circle")


@pytest.fixture
def fresh(visit):
    return lambda name, query="", **device: Laboratory(
        visit(f"book/{name}-lab", query=query, **device)
    )


@pytest.fixture(scope="module")
def figures():
    sys.path.insert(0, str(ROOT / "book"))
    yield importlib.import_module("chapter_figures.laboratories")
    sys.path.remove(str(ROOT / "book"))


def assert_agree(found, expected):
    np.testing.assert_allclose(found, expected, rtol=AGREEMENT, atol=1e-9)


def points_of(results):
    return np.c_[results["sample"]["x"], results["sample"]["y"]]


def literal_bias(knots, heights, h):
    """Both integrals piece by piece. The library's table of a drawing is good to 1e-5 only."""

    def rule(breaks):
        nodes, weights = np.polynomial.legendre.leggauss(5)
        halves = np.diff(breaks)[:, None] / 2
        return (breaks[:-1, None] + halves * (1 + nodes)).ravel(), (halves * weights).ravel()

    def bias(x):
        z, dz = rule(np.clip(knots, x - h, x + h))
        mean = dl.poisson.EPANECHNIKOV((x - z) / h) / h * np.interp(z, knots, heights) @ dz
        return mean - np.interp(x, knots, heights)

    x, dx = rule(np.unique(np.clip(np.add.outer([-h, 0, h], knots), 0, 1)))
    return np.vectorize(bias)(x) ** 2 @ dx


JAGGED = np.random.default_rng(0).choice([0, 0, 0.5, 4], 41).tolist()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"shape": "wave", "a": 0.1, "h": 0.1},
        {"shape": "flat", "a": 0.02, "h": 0.5, "n": 10_000},
        {"shape": "steps", "a": 0.3, "h": 0.02, "n": 10},
        {"shape": "drawn", "drawing": JAGGED, "a": 0.0731, "h": 0.113, "seed": 999_999_999},
    ],
)
def test_part_one_gives_the_numbers_of_the_library(uniform, figures, settings):
    results = uniform.start(**settings)
    a, h, n = (uniform.settings[name] for name in "ahn")
    x = np.array(results["grid"])
    y = np.array(results["sample"]["y"])
    truth = figures.drawn_intensity(results["heights"])

    assert_agree(results["paper"], dl.poisson.kernel_intensity(y, a, n=n, bandwidth=h)(x))
    # The library's plain estimate bins the events, so we sum its kernel ourselves.
    plain = dl.poisson.EPANECHNIKOV((x[:, None] - y) / h).sum(axis=1) / (n * h)
    assert_agree(results["plain"], plain)
    variance = dl.poisson.lemma1_variance(h, a, length=1, n=n, mass=truth.mass)
    assert_agree(results["theory"]["variance"], variance)
    assert_agree(results["theory"]["bias"], literal_bias(figures.KNOTS, results["heights"], h))


@pytest.mark.parametrize("shape", ["twin peaks", "hump", "wave"])
def test_the_solutions_use_the_shapes_of_the_menu(uniform, figures, shape):
    heights = uniform.start(shape=shape)["heights"]
    np.testing.assert_allclose(heights, figures.intensity(shape)(figures.KNOTS), atol=1e-5)


def test_events_follow_the_drawing_and_the_noise_is_uniform(uniform, figures):
    sample = uniform.start(shape="drawn", drawing=JAGGED, n=10_000, a=0.1)["sample"]
    truth = figures.drawn_intensity(JAGGED)
    x = np.array(sample["x"])
    noise = sample["y"] - x
    assert abs(x.size - 10_000 * truth.mass) < 4 * np.sqrt(x.size)
    assert stats.kstest(truth.cumulative(x) / truth.mass, "uniform").pvalue > 1e-3
    assert stats.kstest(noise, stats.uniform(-0.1, 0.2).cdf).pvalue > 1e-3
    assert stats.pearsonr(x, noise).pvalue > 1e-3


def test_neighbouring_seeds_give_independent_poisson_counts(uniform):
    uniform.start(n=10)
    counts = uniform.run(
        """return Array.from({length: 900}, () => {
        const count = bench.experiment.results().sample.y.length;
        bench.step();
        return count; })"""
    )
    counts = np.array(counts)
    assert abs(counts.mean() - 10) < 4 * np.sqrt(10 / 900)
    assert abs(counts.var() - 10) < 4 * np.sqrt((10 + 2 * 10**2) / 900)
    assert stats.pearsonr(counts[:-1], counts[1:]).pvalue > 1e-3


@pytest.mark.parametrize(("h", "lemma_holds"), [(0.05, True), (0.07, False), (0.5, False)])
def test_the_variance_settles_on_lemma_1_only_within_its_condition(
    uniform, figures, h, lemma_holds
):
    results = uniform.start(samples=400, shape="twin peaks", a=0.05, h=h, n=500)
    scenario = dl.poisson.Scenario(figures.intensity("twin peaks"), 0.05, 500)
    exact = dl.poisson.exact_risk(h, scenario).iloc[0]
    measured = results["measured"]
    for name, value in zip(("bias", "variance", "risk"), exact, strict=True):
        assert abs(measured[name]["value"] - value) < 4 * measured[name]["error"]
        assert measured[name]["error"] < 0.07 * exact["risk"]
    gap = measured["variance"]["value"] - results["theory"]["variance"]
    assert (abs(gap) < 4 * measured["variance"]["error"]) == lemma_holds


def test_the_pile_measures_its_curves_with_jackknife_errors(uniform):
    curves = [uniform.start()["paper"]]
    for _ in range(5):
        uniform.press("New sample")
        curves.append(uniform.results["paper"])
    results = uniform.results
    errors = curves - np.interp(results["grid"], np.linspace(0, 1, 41), results["heights"])

    def measure(rows):
        variance = rows.var(axis=0, ddof=1).mean()
        return np.mean(rows.mean(axis=0) ** 2) - variance / len(rows), variance

    left_out = np.array([measure(np.delete(errors, k, axis=0)) for k in range(6)])
    found = [results["measured"][name] for name in ("bias", "variance")]
    assert_agree(results["average"], np.mean(curves, axis=0))
    assert_agree([figure["value"] for figure in found], measure(errors))
    assert_agree([figure["error"] for figure in found], np.sqrt(5 * left_out.var(axis=0)))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"sd1": 0, "sd2": 0, "n": 100},
        {"law1": "skewed", "law2": "coin toss", "sd1": 1.5, "sd2": 0.4, "n": 10_000},
        {"law1": "Laplace", "law2": "uniform", "rho": -0.6},
        {"sd1": 1.4, "sd2": 1.4, "rho": 0.9},
        {"sd1": 0.3, "sd2": 0.3, "outliers": [7, 7, -4, 6.5], "seed": 5},
    ],
)
def test_part_two_gives_the_numbers_of_the_library(circle, settings):
    results = circle.start(**settings)
    y = points_of(results)
    paper = results["fits"]["paper"]
    squares = results["fits"]["naive"]

    fit = dl.sphere.minimum_contrast(y, density=dl.sphere.uniform, nu=1, radius_bounds=(1, 5))
    assert_agree(paper["radius"], fit.radius)
    assert_agree(paper["centre"], fit.center)
    assert_agree(paper["profile"], dl.sphere.Contrast.of_sample(y, nu=1)(results["candidates"]))
    geometric = dl.sphere.geometric_fit(y)
    assert_agree(squares["radius"], geometric.radius)
    np.testing.assert_allclose(squares["centre"], geometric.center, atol=AGREEMENT)


def test_least_squares_finds_the_better_of_two_minima(circle):
    inner_was_worse = 0
    for seed in range(10):
        results = circle.start(n=200, sd1=1, sd2=1, rho=-0.9, outliers=[7, 7] * 5, seed=seed)
        y = points_of(results)

        def misfit(center, y=y):
            return np.linalg.norm(y - center, axis=1).var()

        inner, outer = (optimize.minimize(misfit, start).fun for start in ([0, 0], [4, 4]))
        inner_was_worse += inner > outer + 1e-3
        assert misfit(results["fits"]["naive"]["centre"]) < min(inner, outer) + 1e-9
    assert inner_was_worse > 0


@pytest.mark.parametrize(
    ("law", "expected"),
    [
        ("Gaussian", stats.norm()),
        ("uniform", stats.uniform(-np.sqrt(3), np.sqrt(12))),
        ("Laplace", stats.laplace(0, np.sqrt(0.5))),
        ("skewed", stats.expon(-1)),
        ("coin toss", None),
    ],
)
def test_the_noise_has_the_chosen_law_size_and_correlation(circle, law, expected):
    n = 10_000
    signal = points_of(circle.start(n=n, sd1=0, sd2=0))
    noisy = points_of(circle.start(n=n, law1=law, law2=law, sd1=0.5, sd2=1.5, rho=0.6))
    first, second = ((noisy - signal) / [0.5, 1.5]).T
    own = (second - 0.6 * first) / 0.8

    assert_agree(np.hypot(*signal.T), 3)
    assert stats.kstest(np.arctan2(*signal.T), stats.uniform(-np.pi, 2 * np.pi).cdf).pvalue > 1e-3
    assert stats.pearsonr(first, own).pvalue > 1e-3
    for z in (first, own):
        if expected:
            assert stats.kstest(z, expected.cdf).pvalue > 1e-3
        else:
            assert np.allclose(abs(z), 1) and abs(z.mean()) < 4 / np.sqrt(n)


@pytest.mark.parametrize("rho", [0, 0.9])
def test_the_histograms_settle_on_the_limits_in_the_solutions(circle, figures, rho):
    radii = circle.start(samples=40, n=10_000, sd1=1.4, sd2=1.4, rho=rho)["radii"]
    limits = figures.limits(sd=1.4, rho=rho)
    for fit, name in (("paper", "paper"), ("naive", "least squares")):
        assert abs(np.mean(radii[fit]) - limits[name]) < 4 * stats.sem(radii[fit]) < 0.04


@pytest.mark.parametrize("name", NAMES)
def test_every_control_works_by_keyboard(request, name):
    lab = request.getfixturevalue(name)
    for control in lab.root.locator("input[type=range], select").all():
        lab.start()
        seen = []
        for key in ("Home", "ArrowDown" if control.get_attribute("type") is None else "ArrowUp"):
            control.press(key)
            seen.append(tuple(lab.pictures))
        control.press("End")
        assert len({*seen, tuple(lab.pictures)}) == 3
        assert not re.search("NaN|Infinity|undefined|Ignored", lab.root.inner_text())


@pytest.mark.parametrize("name", NAMES)
def test_play_piles_samples_up_and_a_change_clears_them(request, name):
    lab = request.getfixturevalue(name)
    lab.start()
    lab.press("Play")
    lab.page.wait_for_function("document.querySelector('.laboratory').bench.samples > 5")
    lab.press("Pause")
    count = lab.run("return bench.samples")
    lab.page.wait_for_timeout(300)
    assert lab.root.locator(".lab-counter").inner_text() == f"{count} samples"
    assert "±" in lab.root.locator("table").inner_text()

    typed = lab.root.get_by_label(re.compile(" n, typed"))
    typed.fill("1e9")
    typed.press("Enter")
    assert "Ignored n" in lab.root.get_by_role("status").inner_text()
    assert typed.input_value() == "2000" and lab.run("return bench.samples") == count
    typed.fill("321")
    typed.press("Enter")
    assert lab.settings["n"] == 321 and lab.run("return bench.samples") == 1


def test_the_address_follows_the_samples_while_they_run(uniform):
    uniform.start(samples=30, n=100)
    uniform.press("Play")
    uniform.page.wait_for_url(re.compile(r"seed=([4-9]\d|\d{3})&"))
    assert uniform.root.locator(".lab-play").inner_text() == "Pause"
    uniform.press("Pause")


def test_samples_without_events_are_not_held_against_lemma_1(uniform):
    uniform.start(samples=5, n=10, shape="drawn", drawing=[0.01] + [0] * 40)
    assert "No event" in uniform.root.locator(".lab-verdict").inner_text()


def test_the_table_holds_its_longest_numbers(circle):
    circle.start(samples=5, sd1=0, sd2=0, n=10_000, outliers=[7, 7] * 5)
    circle.run("bench.draw()")
    table, root = (part.bounding_box() for part in (circle.root.locator("table"), circle.root))
    assert table["x"] + table["width"] <= root["x"] + root["width"] + 1


@pytest.mark.parametrize("name", NAMES)
def test_each_question_has_a_button_that_sets_it_up(request, figures, name):
    lab = request.getfixturevalue(name)
    source = (ROOT / f"book/{name}-lab.md").read_text(encoding="utf-8")
    assert source.count("{exercise}") == len(figures.QUESTIONS[name])
    for number, changes in enumerate(figures.QUESTIONS[name], 1):
        lab.press(f"Set up question {number}")
        assert lab.settings == figures.DEFAULTS[name] | changes
    lab.press("Reset")
    assert lab.settings == figures.DEFAULTS[name]  # which the still shows


@pytest.mark.parametrize("by", ["drag", "swipe"])
def test_drawing_an_intensity(fresh, by):
    lab = fresh("uniform", "?shape=drawn", **(PHONE if by == "swipe" else {}))
    assert "no events" in lab.root.inner_text()
    start = lab.place("curves", 0.4, 0.6)
    scrolled = lab.page.evaluate("scrollY")
    getattr(lab, by)(start, lab.place("curves", 0.7, 0.25))

    heights = np.array(lab.results["heights"])
    stroke = heights[heights > 0]
    assert 10 < stroke.size < 20 and (np.diff(stroke) > 0).all()
    assert stroke[[0, -1]] == pytest.approx([1.1, 3.3], abs=0.15)
    assert len(lab.results["sample"]["y"]) > 1000
    assert lab.page.evaluate("scrollY") == scrolled


def test_drawing_by_keyboard(uniform):
    uniform.start(shape="flat")
    address = urlsplit(uniform.page.url).path
    for key in ("ArrowLeft", "ArrowUp", "ArrowUp", "Shift+ArrowRight", "ArrowRight", "ArrowDown"):
        uniform.root.get_by_role("application").press(key)
    assert uniform.results["heights"][18:23] == [1, 1.4, 1.4, 0.8, 1]
    assert urlsplit(uniform.page.url).path == address


def test_outliers_by_mouse_and_keyboard(circle):
    circle.start()
    circle.drag(circle.place("cloud", 0.5, 0.5), circle.place("cloud", 1.2, -0.1))
    assert circle.settings["outliers"] == [7, 7]
    assert (points_of(circle.results)[2000:] == np.full((40, 2), 7)).all()

    circle.root.get_by_role("button", name="Add outliers").press("Enter")
    circle.page.keyboard.press("ArrowDown")
    assert circle.settings["outliers"] == [7, 7, 4.5, 5.75]
    circle.page.keyboard.press("Delete")
    assert circle.settings["outliers"] == [7, 7]
    for _ in range(5):
        circle.press("Add outliers")
    assert len(circle.settings["outliers"]) == 10
    circle.press("Remove outliers")
    assert len(points_of(circle.results)) == 2000


def test_a_finger_taps_outliers_in_and_drags_them_but_can_still_scroll(fresh):
    lab = fresh("circle", **PHONE)
    start = lab.place("cloud", 0.8, 0.2)
    lab.page.touchscreen.tap(*start)
    lab.root.locator(".lab-clump:visible").wait_for()
    assert min(lab.settings["outliers"]) > 3
    lab.swipe(start, lab.place("cloud", 0.3, 0.7))
    dragged = lab.settings["outliers"]
    assert len(dragged) == 2 and max(dragged) < -3

    scrolled = lab.page.evaluate("scrollY")
    lab.swipe(lab.place("cloud", 0.8, 0.8), start)
    assert lab.settings["outliers"] == dragged and lab.page.evaluate("scrollY") > scrolled


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("uniform", {"shape": "drawn", "drawing": JAGGED, "h": 0.123}),
        ("circle", {"law2": "coin toss", "rho": -0.35, "outliers": [-6.5, 2]}),
    ],
)
def test_the_address_opens_on_the_same_sample(fresh, name, settings):
    teacher = fresh(name, "?other=kept#questions")
    sample = teacher.start(samples=3, **settings)["sample"]
    teacher.page.wait_for_url(re.compile("seed=2"))
    address = urlsplit(teacher.page.url)
    assert address.fragment == "questions" and parse_qs(address.query)["other"] == ["kept"]

    student = fresh(name, f"?{address.query}")
    assert student.settings == teacher.settings
    assert student.results["sample"] == sample


@pytest.mark.parametrize("name", NAMES)
def test_a_bad_address_is_named_and_ignored(fresh, figures, name):
    defaults = figures.DEFAULTS[name]
    lab = fresh(name, "?" + urlencode(dict.fromkeys(defaults, "<b id=bold>1</b>")))
    assert lab.settings == defaults
    assert lab.page.locator("#bold").count() == 0
    for text in ("NaN", "Infinity", "1e99", "-99", " ", "constructor", "1,2,3", "1," * 5000):
        lab.run("bench.set(given)", dict.fromkeys(defaults, text))
        assert lab.settings == defaults
        assert set(re.findall(r"Ignored (\w+)", lab.root.inner_text())) == set(defaults)


@pytest.mark.parametrize("name", NAMES)
def test_it_fits_a_small_screen_and_follows_the_theme(fresh, name):
    lab = fresh(name)
    lab.start(samples=5)
    header = lab.page.locator(".bd-header-article").bounding_box()["height"]
    assert lab.root.bounding_box()["height"] <= 720 - header

    def colour(role):
        return lab.run(f"return getComputedStyle(bench.root).getPropertyValue('--{role}')")

    for role in ("truth", "data", "paper", "naive", "accent"):
        assert colour(role) == COLORS[role]
    light = lab.pictures
    lab.page.evaluate("document.documentElement.dataset.theme = 'dark'")
    assert not set(light) & set(lab.pictures)
    assert colour("truth") == "#ffffff"
    card = "return getComputedStyle(bench.root.closest('.text_html')).backgroundColor"
    assert lab.run(card) == "rgba(0, 0, 0, 0)"

    lab.page.set_viewport_size({"width": 360, "height": 740})
    lab.start(samples=5, n=10_000, **({"h": 0.5, "shape": "hump"} if name == "uniform" else {}))
    assert lab.run("return bench.root.scrollWidth - bench.root.clientWidth") == 0


# What anywidget does with a widget's script, with a plain object for the kernel's side.
AS_ANYWIDGET = """async ([script, style, state]) => {
  document.head.append(Object.assign(document.createElement('style'), {textContent: style}));
  const file = URL.createObjectURL(new Blob([script], {type: 'text/javascript'}));
  const listeners = {};
  window.model = {
    get: (name) => state[name],
    set(name, value) { state[name] = value; listeners[`change:${name}`]?.(); },
    on: (event, listener) => { listeners[event] = listener; },
    save_changes() { window.saved = state.settings; },
  };
  (await import(file)).default.render({model, el: document.body});
}"""


@pytest.mark.parametrize("name", NAMES)
def test_the_widget_runs_the_same_code_and_shares_its_settings(request, browser, figures, name):
    widget = figures.widget(name, {"n": 300})
    page = browser.new_page()
    state = widget.get_state(["defaults", "questions", "settings"])
    page.evaluate(AS_ANYWIDGET, [widget._esm, widget._css, state])
    lab = Laboratory(page)
    assert lab.results == request.getfixturevalue(name).start(n=300)

    page.evaluate("model.set('settings', {n: 400})")
    lab.press("New sample")
    page.wait_for_function("window.saved?.seed === 1")
    assert page.evaluate("saved") == figures.DEFAULTS[name] | {"n": 400, "seed": 1}

    page.evaluate("model.set('settings', {n: -1, seed: 7})")
    page.wait_for_function("saved.seed === 7")
    assert "Ignored n" in lab.root.get_by_role("status").inner_text()
    page.close()


def test_a_misspelt_setting_is_refused(figures):
    with pytest.raises(ValueError, match="no setting is named sigma"):
        figures.circle_laboratory(sigma=1)
