"""The script that measures each rule's worth is too slow for CI, so check that it still runs."""

import numpy as np
import pytest

from deconvlib import fit_sphere
from tests.benchmarks import sphere_rules as rules

CASES = rules.VALID | rules.INVALID | rules.EITHER


@pytest.mark.parametrize("path", rules.RULES)
def test_the_fit_runs_without_each_rule(rng, path):
    stand_in, cases = rules.RULES[path]
    with rules.changed(path, lambda _: stand_in):
        assert fit_sphere(CASES[cases.split(", ")[0]](rng)).radius > 0


@pytest.mark.parametrize("path", rules.CONSTANTS)
def test_each_listed_constant_exists(path):
    found = []
    with rules.changed(path, found.append):
        assert np.isfinite(found[0]).all()
    assert set(rules.CONSTANTS[path].split(", ")) <= set(CASES)
