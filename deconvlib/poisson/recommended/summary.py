"""Put the fit's decisions into words.

Each step of a fit notes what it found, as counts. So the findings of many stretches or chromosomes
add up to those of the whole.
"""

from collections import Counter
from collections.abc import Iterator

SEE = "See book/intensity-likelihood.html#intensity-likelihood"


def decisions(found: Counter[str]) -> Iterator[str]:
    """A line for each decision, with its evidence and its section of the book."""

    def share(name: str) -> str:
        return f"{100 * found[name] / found['events']:.3g}% of the events"

    evidence = (
        f"{found['repeated']:,} intervals repeat, {found['irregular']:,} of them at irregular "
        f"places; a grid or chance accounts for {found['explained']:,}"
    )
    why = "as told" if found["told"] else "repeats= overrules this"
    repeats = "too few to matter"
    if found["grouped"]:
        repeats = "only the groups that were given count as independent"
    elif found["copies"]:
        repeats = f"{share('copies')} are taken as copies of another ({evidence}; {why})"
    elif found["repeated"]:
        repeats = f"taken as separate events ({evidence}; {why})"
    yield f"Repeats: {repeats}. {SEE}-repeats"
    for change in filter(found.get, ["wider", "narrower"]):
        yield (
            f"Ends: for {share(change)} the intervals are taken as one step {change} than "
            "written, since some then end where others begin; recount=False overrules this. "
            f"{SEE}-repeats"
        )
    if found["converted"]:
        yield (
            f"Digits: {share('converted')} fill the last digits unevenly, as after a change of "
            f"unit, and are moved to an even grid; recount=False overrules this. {SEE}-repeats"
        )
    if found["rounded"]:
        rounding = f"{share('rounded')} are tied, and are spread over the step between positions"
        yield f"Rounding: {rounding}. {SEE}-repeats"
    if found["met"]:
        yield (
            f"Classes: for {share('met')} an end is moved by part of a step, to meet the class "
            f"or the rounded value beside it. {SEE}-repeats"
        )
    if found["heaped"]:
        yield (
            f"Heaping: {share('heaped')} are spread over classes round evenly spaced heaps; "
            f"a half_width of half the finest step keeps the heaps. {SEE}-repeats"
        )
    if found["by width"]:
        yield f"Widths: for {share('by width')} they depend on position. {SEE}-own-widths"
    added = f", {found['added']:,} of them added for structure that the first fit missed"
    yield f"Knots: {found['knots']:,}{added if found['added'] else ''}. {SEE}-check"
    residuals = "no structure is left in the residuals"
    if found["unexplained"]:
        residuals = (
            f"around {share('unexplained')} there is structure that the curve does not show, "
            "such as a cycle or clusters, and the band is widened for it"
        )
    yield f"Check: {residuals}. {SEE}-check"
