"""Measure speed and accuracy beside the peers: ``python -m tests.benchmarks [SECTION ...]``.

Each section is printed, and replaces its own file in results/, which the book shows.
"""

import argparse
import os
import platform
import re
from datetime import date
from importlib.metadata import version
from pathlib import Path

import joblib

from tests.benchmarks import (
    censoring,
    conversions,
    departures,
    fragments,
    genomes,
    hard_spheres,
    heaps,
    intensities,
    laboratories,
    open_intervals,
    peaks,
    random_shapes,
    reading,
    rings,
    root_n,
    sphere_rules,
    spheres,
    timings,
)

RESULTS = Path(__file__).with_name("results")
SECTIONS = {
    "speed": timings.report,
    "reading": reading.report,
    "intensity-speed": genomes.speed,
    "intensity-costs": genomes.costs,
    "sphere-speed": rings.speed,
    "laboratories": laboratories.redraws,
    "exactness": intensities.exactness,
    "scenarios": intensities.scenarios,
    "shapes": intensities.shapes,
    "random-shapes": random_shapes.random_shapes,
    "designs": departures.designs,
    "censoring": censoring.report,
    "open-intervals": open_intervals.report,
    "heaps": heaps.report,
    "conversions": conversions.report,
    "resolution": departures.resolution,
    "peaks": peaks.report,
    "experiment": genomes.experiment,
    "masses": departures.masses,
    "contrast": spheres.contrast,
    "reference": spheres.reference,
    "random-spheres": hard_spheres.families,
    "random-models": hard_spheres.random_models,
    "sphere-traps": hard_spheres.traps,
    "uneven-noise": hard_spheres.uneven_noise,
    "sphere-rules": sphere_rules.report,
    "hard-spheres": hard_spheres.hard_cases,
    "root-n": root_n.rate,
    "root-n-hard": root_n.hard_cases,
    "many-rings": rings.coverage,
    # These need the macs3 command.
    "fragments": fragments.accuracy,
    "fragments-speed": fragments.speed,
    # These need the files of DECONVLIB_OUTSIDE.
    "yeast": genomes.yeast,
    "real-spheres": hard_spheres.real_files,
}


def markdown(table):
    def cell(value):
        if isinstance(value, float):
            return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
        return str(value)

    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    return "\n".join("| " + " | ".join(map(cell, row)) + " |" for row in rows)


def machine():
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    packages = ", ".join(f"{p} {version(p)}" for p in ("numpy", "numba", "KDEpy", "circle-fit"))
    return (
        f"Measured on {date.today()} with {os.cpu_count()} cores of "
        f"{name[1] if name else platform.machine()}, "
        f"Python {platform.python_version()}, {packages}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--workers", type=int, default=-1)
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    for name in arguments.sections or SECTIONS:
        with joblib.parallel_config(n_jobs=arguments.workers):
            text = "\n\n".join(map(markdown, SECTIONS[name]()))
        text += f"\n\n{machine()}" if name == "speed" else ""
        print(f"{name}\n\n{text}\n", flush=True)
        (RESULTS / f"{name}.md").write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
