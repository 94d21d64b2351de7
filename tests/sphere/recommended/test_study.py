"""Many rings: what counts, what is listed, and what the interval allows for."""

import joblib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import deconvlib as dl
from deconvlib.sphere import random_directions
from deconvlib.sphere.recommended import study as module


def ring(rng, radius=50, n=40, sd=2, degrees=360):
    angles = np.radians(rng.uniform(0, degrees, n))
    return rng.normal(radius * np.c_[np.cos(angles), np.sin(angles)], sd) + rng.uniform(0, 1e3, 2)


def stacked(clouds):
    clouds = clouds if isinstance(clouds, dict) else dict(enumerate(clouds))
    labels = [label for label, cloud in clouds.items() for _ in cloud]
    return np.vstack(list(clouds.values())), labels


def study_of(clouds, **options):
    return dl.fit_spheres(*stacked(clouds), **{"workers": 1, **options})


def covers(study, radius=50):
    low, high = study.radius_interval()
    return low < radius < high


@pytest.mark.parametrize("method", ["auto", "geometric"])
def test_each_row_is_the_fit_of_that_ring_alone(rng, method):
    clouds = {"b": ring(rng), "a": ring(rng, 52), 7: ring(rng, 49)}
    groups = np.arange(40) // 2
    study = study_of(clouds, groups=np.tile(groups, 3), method=method)
    assert study.table.index.tolist() == ["b", "a", 7]
    assert study.table["weight"].sum() == pytest.approx(1)
    assert study.radius == pytest.approx(study.table["weight"] @ study.table["radius"])
    for label, cloud in clouds.items():
        fit = dl.fit_sphere(cloud, groups=groups, method=method)
        row = study.table.loc[label, ["radius", "low", "high", "center_0", "center_1"]]
        assert row.tolist() == pytest.approx([fit.radius, *fit.radius_interval(), *fit.center])


def test_the_answer_follows_the_unit_and_not_the_order(rng):
    points, labels = stacked([ring(rng, rng.normal(50, 3), n=30 + i) for i in range(8)])
    order = rng.permutation(len(points))
    study = dl.fit_spheres(points, labels)
    moved = dl.fit_spheres(1e-9 * (points[order] - 77), np.array(labels)[order])
    assert 1e9 * np.array([*moved.radius_interval(), moved.spread]) == pytest.approx(
        [*study.radius_interval(), study.spread], rel=1e-5
    )


def test_the_spread_is_that_of_the_true_radii(rng):
    radii = rng.normal(50, 1, 150)
    study = study_of([ring(rng, radius, sd=5) for radius in radii])
    assert study.table["radius"].std() > 1.15 * radii.std()
    assert study.spread == pytest.approx(radii.std(), abs=0.2)  # three standard errors
    assert covers(study)


def test_junk_is_listed_and_moves_nothing(rng):
    good = {i: ring(rng) for i in range(6)}
    junk = {
        "two": rng.normal(size=(2, 2)),
        "line": np.c_[np.arange(9.0), np.arange(9.0)],
        "same": np.ones((5, 2)),
        "three": ring(rng, n=3),
        "blob": rng.normal(0, 30, (40, 2)),
        "giant": ring(rng, 863),
    }
    study = study_of({**junk, **good})
    causes = study.table["left_out"]
    assert "at least 3 points" in causes["two"] and "collinear" in causes["line"]
    assert "identical" in causes["same"] and causes["giant"] == "a wild radius"
    assert (
        (causes != "").tolist() == (study.table["weight"] == 0).tolist() == [True] * 6 + [False] * 6
    )
    assert study.radius == pytest.approx(study_of(good).radius)
    assert covers(study) and np.ptp(study.radius_interval()) < 2
    assert "6 of 12 rings" in repr(study)


def test_two_rings_give_an_interval_that_holds_both(rng):
    study = study_of([ring(rng, 50), ring(rng, 60)])
    assert covers(study, 50) and covers(study, 60) and study.radius_interval()[1] < np.inf
    assert study.spread == pytest.approx(10 / np.sqrt(2), rel=0.15)


@pytest.mark.parametrize("sizes", [[40], [40, 2], [3, 3, 3]])
def test_under_two_rings_say_nothing_of_a_population(rng, sizes):
    study = study_of([ring(rng, n=n) for n in sizes])
    assert np.isfinite(study.radius) and np.isnan(study.spread)
    assert study.radius_interval() == (0, np.inf)


def test_the_few_that_pass_among_blobs_are_not_believed(rng):
    blobs = [rng.normal(0, 30, (30, 2)) for _ in range(20)]
    study = study_of([*blobs, ring(rng), ring(rng), ring(rng)])
    assert study.radius_interval() == (0, np.inf)


def test_many_specks_do_not_outvote_the_rings(rng):
    study = study_of([ring(rng, n=n) for n in [3] * 20 + [40] * 6])
    assert covers(study) and np.ptp(study.radius_interval()) < 2


def test_exact_rings(rng):
    study = study_of([ring(rng, sd=0) for _ in range(5)])
    assert (study.table["weight"] > 0).all()
    assert study.radius_interval() == pytest.approx((50, 50), rel=1e-6)


def test_the_plain_geometric_fits_bias_is_not_averaged_away(rng):
    study = study_of([ring(rng, sd=9) for _ in range(100)], method="geometric")
    bias = 9**2 / (2 * 50)
    allowed = stats.norm.isf(1e-3 / 2) * study.table["radius"].sem()
    assert abs(study.radius - 50 - bias) < allowed < bias
    assert covers(study) and np.ptp(study.radius_interval()) < 5


def test_caps_that_share_a_bias_are_covered(rng):
    def cap():
        directions = random_directions(400, 3, rng=rng)
        return rng.normal(directions[directions[:, 2] > 0.5][:60], [0.03, 0.03, 0.09])

    study = study_of([cap() for _ in range(60)])
    assert covers(study, 1) and np.ptp(study.radius_interval()) < 0.4


def test_a_sphere_is_not_pooled_with_circles_in_space(rng):
    circles = [np.c_[ring(rng), np.zeros(40)] for _ in range(3)]
    ball = rng.normal(50 * random_directions(60, 3, rng=rng), 1)
    table = study_of([ball, *circles]).table
    assert table["left_out"].tolist() == ["a sphere among circles", "", "", ""]
    assert table["normal_2"].abs().tolist() == pytest.approx([np.nan, 1, 1, 1], nan_ok=True)


def test_a_ring_with_one_group_is_listed(rng):
    study = study_of([ring(rng) for _ in range(3)], groups=np.r_[np.zeros(40), np.arange(80)])
    assert study.table["left_out"].str.startswith("not fitted").tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["a"] * 39, {}, "must hold 40 labels"),
        (["a"] * 39 + [None], {}, "row 39 is missing"),
        (np.r_[np.nan, np.zeros(39)], {}, "row 0 is missing"),
        (pd.array(["a", pd.NA] * 20), {}, "row 1 is missing"),
        (np.ma.masked_equal(np.arange(40) // 20, 1), {}, "row 20 is missing"),
        (range(40), {}, "none of the 40 rings could be fitted; 0 was not fitted"),
        ([0, 1] * 20, {"groups": [1, 2]}, "groups must hold 40"),
        ([0, 1] * 20, {"method": "hyper"}, "method must be one of"),
    ],
)
def test_bad_input(rng, labels, options, message):
    with pytest.raises(ValueError, match=message):
        dl.fit_spheres(ring(rng), labels, **options)


def test_workers_join_a_long_run_only_and_change_nothing(rng, monkeypatch):
    clouds = [ring(rng) for _ in range(8)]
    asked = []

    class Threads(joblib.Parallel):
        def __init__(self, n_jobs, **options):
            asked.append(n_jobs)
            super().__init__(n_jobs, backend="threading", **options)

    monkeypatch.setattr(joblib, "Parallel", Threads)
    tables = []
    for each in (9, 8):
        monkeypatch.setattr(module, "_FOR_WORKERS", each)
        tables.append(study_of(clouds, workers=None).table)
    with joblib.parallel_config(n_jobs=1):
        study_of(clouds, workers=None)
    assert asked == [1, -1, 1]
    pd.testing.assert_frame_equal(*tables)


def test_the_plot_keeps_labels_as_text_and_a_wild_ring_off_its_scale(rng):
    clouds = {"$\\frac{": ring(rng), "a\nb": ring(rng, 53), "x" * 500: ring(rng, 863)}
    ax = study_of({**clouds, "speck": ring(rng, n=2)}).plot(label="ours")
    ax.figure.canvas.draw()
    names = [label.get_text() for label in ax.get_xticklabels()]
    assert names[:2] == ["$\\frac{", "a b"] and len(names[2]) < 20
    assert ax.get_ylim()[1] < 100 and "ours" in ax.get_legend_handles_labels()[1]
    plt.close(ax.figure)
