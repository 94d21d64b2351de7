"""The CTCF fragments, as commands beside MACS3's: sharpness, position and time."""

import compileall
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal

import deconvlib as dl
from tests.benchmarks.genomes import simulated_fragments
from tests.benchmarks.goals import goals
from tests.benchmarks.timings import against

LENGTH = dl.datasets.CHROMOSOME_LENGTHS["chr22"]
OFFSETS = np.arange(-1000, 1001)
SEARCH = 300  # bp on either side of a motif, in which a top or a summit is sought
FEWEST = 30  # fragments over a motif, for it to count as bound
JITTER = 10  # bp by which the ends of a copied fragment move, so that it is no duplicate


def macs3_command():
    if (command := shutil.which("macs3")) is None:
        raise SystemExit("this section needs the macs3 command on the path: pip install MACS3")
    return command


def saved(fragments, path):
    fragments.to_csv(path, sep="\t", header=False, index=False)
    return path


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def our_track(path):
    track = path.with_suffix(".bedGraph")
    run(sys.executable, "-m", "deconvlib", "intensity", path, "-o", track)
    return track


def callpeak(path, *options):
    """Call the peaks of a file, and return the folder of results."""
    folder = path.with_suffix(".macs3")
    arguments = ["-t", path, "-f", "BEDPE", "-g", LENGTH, "-n", "ctcf", "--outdir", folder]
    run(macs3_command(), "callpeak", *arguments, *options)
    return folder


def around(track, middles):
    """A row for each motif, with the bedGraph's value at each offset from its middle base."""
    _, start, end, value = pd.read_csv(track, sep="\t", header=None).T.to_numpy()
    bases = middles[:, None] + OFFSETS
    line = np.searchsorted(start.astype(int), bases, side="right") - 1
    return np.where((line >= 0) & (bases < end[line]), value[line], 0).astype(float)


def distance_and_width(curve):
    """How far the top is from the motif, taking the middle of a flat top, and its width."""
    near = np.where(np.abs(OFFSETS) <= SEARCH, curve, -np.inf)
    highest = np.flatnonzero(near == near.max())
    top = highest[[highest.size // 2]]
    from_zero = curve[top], np.array([0]), np.array([curve.size - 1])
    return abs(OFFSETS[top[0]]), signal.peak_widths(curve, top, 0.5, from_zero)[0][0]


def summit_distances(folder, middles):
    """From each motif to the nearest summit. One that is out of reach is infinitely far."""
    summits = pd.read_csv(folder / "ctcf_summits.bed", sep="\t", header=None)[1].to_numpy()
    nearest = np.abs(middles[:, None] - summits).min(axis=1)
    return np.where(nearest <= SEARCH, nearest, np.inf)


def accuracy():
    fragments = dl.datasets.ctcf_fragments()
    motifs = dl.datasets.ctcf_motifs()
    pairs = dl.genome.offsets_around(fragments, motifs, reach=1000)
    counts = pairs.query("abs(offset) < half_width")["anchor"].value_counts()
    bound = motifs.loc[counts.index[counts >= FEWEST]]
    middles = ((bound["start"] + bound["end"]) // 2).to_numpy()

    with tempfile.TemporaryDirectory() as name:
        path = saved(fragments, Path(name, "ctcf.bed"))
        folder = callpeak(path, "--bdg")
        ours, pileup = (
            np.transpose([distance_and_width(curve) for curve in around(track, middles)])
            for track in (our_track(path), folder / "ctcf_treat_pileup.bdg")
        )
        summits = summit_distances(folder, middles)
        refined = summit_distances(callpeak(path, "--call-summits"), middles)

    methods = {
        "`deconvlib intensity`, top of the track": ours,
        "MACS3, top of the pileup": pileup,
        "MACS3, nearest summit": (summits, None),
        "The same with `--call-summits`": (refined, None),
    }
    table = pd.DataFrame(
        {
            f"at {len(bound)} bound motifs": method,
            "width (bp)": "" if widths is None else np.median(widths),
            "distance (bp)": np.median(distances),
            "share within 20 bp": np.mean(distances <= 20),
        }
        for method, (distances, widths) in methods.items()
    )
    profile = dl.genome.profile_around(fragments, motifs, reach=1000)
    pooled_width = distance_and_width(profile["intensity"].to_numpy())[1]
    return [
        goals(
            ("CTCF profile: width at half height, bp", pooled_width, "at most", 50),
            ("CTCF track: width at half height, bp", np.median(ours[1]), "at most", 130),
            ("CTCF track: distance to the motif, bp", np.median(ours[0]), "at most", 15),
        ),
        table,
    ]


def end_to_end(fragments, copies):
    """One chromosome that many times as long."""
    return pd.concat(
        fragments.assign(start=fragments["start"] + shift, end=fragments["end"] + shift)
        for shift in LENGTH * np.arange(copies)
    )


def deeper(fragments, copies):
    """The same sites, with that many times the fragments at each."""
    table = pd.concat([fragments] * copies)
    table[["start", "end"]] += np.random.default_rng(0).integers(
        -JITTER, JITTER + 1, (len(table), 2)
    )
    return table.sort_values("start")


def speed():
    compileall.compile_dir(Path(dl.__file__).parent, quiet=1)  # as pip has done for the peer
    fragments = dl.datasets.ctcf_fragments()
    peer = run(macs3_command(), "--version").strip()
    with tempfile.TemporaryDirectory() as name:
        path = saved(fragments, Path(name, "ctcf.bed"))
        long = saved(end_to_end(fragments, 10), Path(name, "long.bed"))
        deep = saved(deeper(fragments, 10), Path(name, "deep.bed"))
        simulated = simulated_fragments(np.random.default_rng(0), LENGTH, 500_000)
        usual = saved(simulated.assign(chrom="chr22")[[*fragments]], Path(name, "usual.bed"))
        files = {
            "The CTCF track, as a command": (path, 21),
            "Ten copies, end to end": (long, 3),
            "Ten copies, at the same sites": (deep, 3),
            "500,000 simulated fragments": (usual, 3),
        }
        rows = [
            against(what, partial(our_track, file), peer, partial(callpeak, file), 2, repeats)
            for what, (file, repeats) in files.items()
        ]
    return [goals(*rows)]
