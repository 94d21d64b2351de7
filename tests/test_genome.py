import joblib
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client
from scipy import stats

from deconvlib import datasets, genome
from tests.benchmarks import peaks


def table(rows):
    return pd.DataFrame(rows, columns=["chrom", "start", "end", "strand"])


def test_offsets_are_all_pairs_signed_by_strand():
    motifs, sites = datasets.g4_motifs()[:900], datasets.start_sites()[:80]
    slow = {
        (
            i,
            j,
            (m.start + m.end - s.start - s.end) / 2 * (-1 if s.strand == "-" else 1),
            (m.end - m.start) / 2,
        )
        for i, m in enumerate(motifs.itertuples())
        for j, s in enumerate(sites.itertuples())
        if abs(m.start + m.end - s.start - s.end) <= 2 * 30_000
    }
    pairs = genome.offsets_around(motifs, sites, reach=30_000)[
        ["interval", "anchor", "offset", "half_width"]
    ]
    assert set(pairs.itertuples(index=False, name=None)) == slow and len(pairs) == len(slow) > 500


def test_summits_are_exact_unless_ignored():
    peaks, site = (
        table([("1", 100, 200, ".")] * 2).assign(summit=[110, np.nan]),
        table([("1", 99, 100, "-")]),
    )
    assert genome.offsets_around(peaks, site, reach=99).values[:, :2].tolist() == [
        [-11, 0],
        [-50.5, 50],
    ]
    assert genome.offsets_around(peaks, site, reach=99, summits=False)["half_width"].tolist() == [
        50,
        50,
    ]


def test_profile_is_per_kb_per_anchor(rng):
    start = rng.integers(0, 10**7, 30_000)
    peaks = pd.DataFrame({"chrom": "1", "start": start, "end": start + 400})
    sites = table(
        [(chrom, k, k + 1, "+") for chrom in "12" for k in range(10**4, 10**7 - 10**4, 10**4)]
    )
    profile = genome.profile_around(peaks, sites, reach=2000)
    np.testing.assert_allclose(profile[["intensity", "midpoints"]], 3, rtol=0.08)


def test_names_that_match_nothing_are_listed():
    peaks = table([("chr16", 1, 5, ".")])
    with pytest.raises(ValueError, match="'chr16' and the anchors on '16'"):
        genome.offsets_around(peaks, table([("16", 1, 2, "+")]), reach=10)
    with pytest.raises(ValueError, match="'chr16', only for '16'"):
        genome.fit_chromosomes(peaks, lengths={"16": 9})
    with pytest.raises(ValueError, match="past the end"):
        genome.fit_chromosomes(peaks, lengths={"chr16": 4})


def test_too_many_pairs_are_refused():
    crowd = table([("1", 1, 2, "+")] * 8000)
    with pytest.raises(ValueError, match="the limit"):
        genome.offsets_around(crowd, crowd, reach=10)


def fragments(chrom, sites, rng, width=250):
    start = np.round(sites - rng.uniform(0, width, len(sites))).clip(0)
    return pd.DataFrame(
        {"chrom": chrom, "start": start.astype(int), "end": start.astype(int) + width}
    )


def test_a_chromosome_is_as_sharp_as_a_local_fit(rng):
    sites = rng.uniform(1e4, 5e7, 40)
    bound = np.repeat(sites, 60) + rng.normal(0, 15, 2400)
    table = fragments("1", np.r_[bound, rng.uniform(0, 5e7, 3000)], rng)
    fit, x = genome.fit_chromosomes(table)["1"], np.arange(-500, 500)
    curves = np.array([fit(site + x) for site in sites])
    assert fit.converged
    assert np.median(np.abs(x[curves.argmax(axis=1)])) < 10
    assert np.median(np.sum(curves > curves.max(axis=1, keepdims=True) / 2, axis=1)) < 70


def test_the_band_of_a_track_holds_the_flanks_of_its_peaks(rng):
    # The mean over 150 peaks has a standard error of about 0.01. Staircases cover 0.81.
    assert peaks.judged(rng, peaks.SHAPES["Laplace, scale 25"])["coverage"] > 0.92


def test_each_scaffold_gets_the_fit_that_it_gets_alone(rng):
    parts = [fragments(f"s{k}", rng.normal(5000, 900, 1 + 9 * k), rng) for k in range(8)]
    parts[5] = pd.concat([parts[5]] * 4)
    together, x = genome.fit_chromosomes(pd.concat(parts)), np.linspace(0, 5000, 30)
    for part in parts[::-2]:
        ((chrom, alone),) = genome.fit_chromosomes(part).items()
        # Far from any event the band spans hundreds of powers of ten, so its width is the unit.
        ours, own = (np.log(np.add(fit.band(x), 1e-300)) for fit in (together[chrom], alone))
        width = own[1] - own[0]
        np.testing.assert_allclose(ours / width, own / width, rtol=0, atol=1e-5)


@pytest.mark.parametrize(
    ("widths", "events", "grain"),
    [([1000], 200_000, 1), ([1000], 200_000, 1000), ([300, 900, 2000], 200_000, 1), ([4], 1e5, 1)],
    ids=["equal", "regions on the bins' edges", "unequal", "sparse, in stretches"],
)
def test_counts_in_bins_stay_level_beside_excluded_regions(rng, widths, events, grain):
    length = 200_000
    edges = np.cumsum([0, *rng.choice(widths, length // min(widths))])
    edges = edges[edges <= length]
    counts = rng.poisson(np.diff(edges) * events / length)
    bins = pd.DataFrame({"chrom": "1", "start": edges[:-1], "end": edges[1:], "count": counts})
    starts = rng.integers(0, 190_000, 8) // grain * grain
    ends = starts + grain * np.ceil(rng.integers(50, 2000, 8) / grain).astype(int)
    exclude = pd.DataFrame({"chrom": "1", "start": starts, "end": ends})
    values = genome.fit_chromosomes(bins, exclude=exclude)["1"](np.arange(0, edges[-1], 10))
    np.testing.assert_allclose(values[~np.isnan(values)], events / length, rtol=0.2)


@pytest.mark.parametrize("share", [1, 0.7])
def test_tied_summits_do_not_pass_for_widths_that_depend_on_position(rng, share):
    x = np.append(rng.uniform(1000, 10**6, 5000), rng.normal(5 * 10**5, 30, 5000))
    peaks = fragments("1", x, rng, width=200)
    summits = np.clip(x.astype(int), peaks["start"], peaks["end"] - 1)
    peaks["summit"] = summits.where(rng.random(x.size) < share)
    summary = genome.fit_chromosomes(peaks)["1"].summary()
    assert "Rounding" in summary and "depend on position" not in summary


def test_a_track_stays_level_beside_an_excluded_region(rng):
    peaks = fragments("1", rng.uniform(0, 10**5, 20_000), rng, width=2000)
    exclude = table([("1", 40_000, 55_000, "."), ("1", 50_000, 60_000, "."), ("2", 0, 9, ".")])
    fit = genome.fit_chromosomes(peaks, exclude=exclude)["1"]
    assert fit.excluded.tolist() == [[40_000, 60_000]]
    assert fit.count == np.sum((peaks["end"] <= 40_000) | (peaks["start"] >= 60_000))
    np.testing.assert_allclose(fit([35_000, 39_900, 40_000, 60_000, 61_000]), 0.2, rtol=0.06)
    assert np.isnan([fit(50_000), *fit.band(50_000)]).all()
    assert fit.mass(60_000, 80_000)[0] == pytest.approx(4000, rel=0.05)
    with pytest.raises(ValueError, match="was excluded"):
        fit.mass(0, 41_000)


@pytest.mark.parametrize("strand", "+-")
def test_a_profile_counts_an_anchor_only_where_it_could_be_seen(rng, strand):
    peaks = fragments("1", rng.uniform(0, 10**6, 40_000), rng)
    places = range(10**4, 10**6 - 10**4, 5000)
    sites = table([("1", k, k + 1, strand) for k in places])
    exclude = table([("1", k + d, k + d + 300, ".") for k in places[::2] for d in (100, 450)])
    profile = genome.profile_around(peaks, sites, reach=1000, exclude=exclude)
    np.testing.assert_allclose(profile[["intensity", "midpoints"]], 40, rtol=0.07)


def test_a_profile_is_unknown_where_no_anchor_could_be_seen(rng):
    peaks = fragments("1", rng.uniform(0, 10**4, 1000), rng)
    site, exclude = table([("1", 5000, 5001, "-")]), table([("1", 5200, 9000, ".")])
    profile = genome.profile_around(peaks, site, reach=1000, exclude=exclude)
    assert profile["intensity"].isna().equals(profile["offset"] < -199.5)


def test_a_profile_is_the_same_on_the_reversed_genome(rng):
    peaks = fragments("1", rng.uniform(1000, 10**5, 2000), rng, width=200)
    sites = table([("1", k, k + 1, rng.choice(["+", "-"])) for k in rng.integers(0, 10**5, 40)])

    def flipped(rows):
        return rows.assign(start=10**6 - rows["end"], end=10**6 - rows["start"])

    turned = flipped(sites).replace({"strand": {"+": "-", "-": "+"}})
    profile = genome.profile_around(peaks, sites, reach=500)
    other = genome.profile_around(flipped(peaks), turned, reach=500)
    np.testing.assert_allclose(other, profile, rtol=1e-4)


def test_a_profile_of_bins_stays_level_where_some_anchors_are_excluded(rng):
    starts = np.arange(0, 10**6, 200)
    counts = rng.poisson(100, starts.size)
    bins = pd.DataFrame({"chrom": "1", "start": starts, "end": starts + 200, "count": counts})
    places = np.arange(5000, 990_000, 5000)
    sites = table([("1", k, k, "+") for k in places])
    exclude = table([("1", k + 130, k + 470, ".") for k in places[::2]])
    profile = genome.profile_around(bins, sites, reach=1000, exclude=exclude)
    np.testing.assert_allclose(profile[["intensity", "midpoints"]], 500, rtol=0.05)


def test_exclusions_that_make_no_sense_are_named():
    peaks = table([("chr1", 10, 50, ".")])
    with pytest.raises(ValueError, match="'chr1' and the excluded regions on '1'"):
        genome.fit_chromosomes(peaks, exclude=table([("1", 0, 5, ".")]))
    with pytest.raises(ValueError, match="every interval overlaps"):
        genome.fit_chromosomes(peaks, exclude=table([("chr1", 0, 11, ".")]))


def test_midpoints_are_exact_on_request(rng):
    sites = table([("1", k, k + 1, "+") for k in range(10**4, 10**6, 10**4)])
    middle = np.repeat(sites["start"], 20).to_numpy() + rng.normal(0, 30, 20 * len(sites)).round()
    peaks = pd.DataFrame({"chrom": "1", "start": middle - 200, "end": middle + 200}).astype(
        {"start": int, "end": int}
    )
    profile = genome.profile_around(
        peaks.assign(summit=peaks["start"]), sites, reach=500, midpoints=True
    )
    assert profile["intensity"].equals(profile["midpoints"])
    assert profile["low"][1000] < 20_000 / (30 * np.sqrt(2 * np.pi)) < profile["high"][1000]
    fit = genome.fit_chromosomes(peaks[:200], midpoints=True)["1"]
    assert fit(20_000) > 50 * fit(20_150)


def test_a_busy_locus_leaves_no_ripple_in_a_profile(rng):
    hot = np.repeat(rng.uniform(5e5, 5.02e5, 12), 300) + rng.normal(0, 5, 3600)
    peaks = fragments("1", np.r_[rng.uniform(0, 2e6, 20_000), hot], rng, width=100)
    sites = table([("1", k, k + 1, "+") for k in range(3000, 2 * 10**6 - 3000, 1500)])
    profile = genome.profile_around(peaks, sites, reach=1000)
    assert profile["low"].max() < 12 and profile["high"].min() > 10
    assert np.ptp(profile["intensity"]) < 2


@pytest.fixture
def short_stretches(monkeypatch):
    monkeypatch.setattr(genome.tracks, "_ROWS", 2500)


@pytest.mark.parametrize("width", [20, 2000])
def test_seams_do_not_show(rng, short_stretches, width):
    places = 10**6 * rng.beta(1.5, 1.5, 10_000)
    peaks = fragments("1", places, rng, width)
    fit = genome.fit_chromosomes(peaks, workers=1)["1"]
    assert fit._fades.shape == (3, 2)
    x = np.linspace(1e5, 9e5, 80_001)
    truth = 0.01 * stats.beta.pdf(x / 1e6, 1.5, 1.5)
    np.testing.assert_allclose(fit(x), truth, rtol=0.15)
    assert np.abs(np.diff(np.log([fit(x), *fit.band(x)]))).max() < 1e-3
    estimate, low, high = fit.mass(0, fit.window[1])
    assert estimate == pytest.approx(10_000, rel=0.01)
    assert high - low == pytest.approx(2 * 1.96 * 100, rel=0.25)


def test_the_workers_change_nothing(rng, short_stretches):
    peaks = pd.concat(fragments(chrom, rng.uniform(0, 10**6, 5000), rng) for chrom in "21")
    alone, shared = (genome.fit_chromosomes(peaks, workers=count) for count in (1, 2))
    x = np.linspace(0, 10**6, 50)
    assert list(shared) == ["1", "2"]
    assert all(np.array_equal(alone[chrom].band(x), shared[chrom].band(x)) for chrom in "12")


def test_a_column_of_counts_stands_for_repeated_rows(rng):
    bins = table([("1", k, k + 100, ".") for k in range(0, 5000, 100)])
    counted = bins.assign(count=rng.poisson(np.where(bins["start"] == 2000, 300, 3)) + 1)
    counted.loc[7, "count"] = 0
    repeated = bins.loc[bins.index.repeat(counted["count"])]
    x = np.linspace(0, 5000, 40)
    first, second = (genome.fit_chromosomes(rows)["1"] for rows in (counted, repeated))
    assert first.count == len(repeated) and first(2050) > 20 * first(4000)
    np.testing.assert_allclose(first.band(x), second.band(x), rtol=1e-6)
    first, second = (
        genome.profile_around(rows, bins[20:21], reach=999) for rows in (counted, repeated)
    )
    np.testing.assert_allclose(first, second, rtol=1e-6)


def test_a_dask_cluster_gives_the_same_fit(rng, short_stretches):
    peaks = fragments("1", rng.uniform(0, 10**6, 5000), rng)
    client = Client(processes=False, n_workers=1, dashboard_address=None)
    with client, joblib.parallel_config(backend="dask"):
        there = genome.fit_chromosomes(peaks)["1"]
    assert there(5e5) == genome.fit_chromosomes(peaks, workers=1)["1"](5e5)
