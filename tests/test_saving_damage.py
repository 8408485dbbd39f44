"""A dict that has changed, or that asks for too much work, is refused quickly."""

import copy
import json
import subprocess
import sys

import numpy as np
import pytest
from saved_cases import CASES, case, regression, sample
from test_fuzzing import places_in

import wilks as wk
from wilks.saving._records import KEYS


def stored(name):
    return json.loads(sample(name, "json").read_text())["saved"]


def edited(name):
    return stored(name) | {"checksum": None}


def changed(value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return value + "x"
    return value + 1 if isinstance(value, int) else float(np.nextafter(value, np.inf))


@pytest.mark.parametrize("name", ["plain", "formula", "curve", "mixture", "multivariate", "maximize"])
def test_a_change_of_any_value_is_found(name):
    saved = stored(name)
    for parent, key in list(places_in(saved)):
        if isinstance(before := parent[key], str | int | float):
            parent[key] = changed(before)
            with pytest.raises(ValueError, match=r"damaged|no saved fit|upgrade"):
                wk.from_dict(saved)
            parent[key] = before
    wk.from_dict(saved)


@pytest.mark.parametrize("name", CASES)
def test_the_checksum_covers_every_key(name):
    assert case(name)[0].to_dict().keys() - set(KEYS) == {"checksum"}


def test_further_keys_and_edits_on_purpose_are_allowed():
    assert wk.from_dict(stored("plain") | {"_id": b"12", "owner": "me"}).status == "converged"
    with pytest.raises(ValueError, match="set its 'checksum' to None"):
        wk.from_dict(stored("plain") | {"title": "mine"})
    assert wk.from_dict(edited("plain") | {"title": "mine"}).summary().startswith("mine")


def test_the_steps_of_all_functions_count_together():
    saved, own = edited("mixture"), edited("own family")["model"]["law"]
    own["formulas"]["logpdf"]["steps"] += [["constant", 1.0]] * 55_000
    for component in saved["model"]["law"]["components"]:
        component["of"] = own
    with pytest.raises(ValueError, match="past 200,000 steps"):
        wk.from_dict(saved)


def test_mixtures_of_mixtures_cannot_multiply():
    saved = edited("mixture")
    law = saved["model"]["law"]
    leaf = law["components"][1] | {"fraction": 0.01, "share": None, "free": []}
    for _ in range(2):
        law["components"] = [leaf | {"name": str(k), "like": str(k)} for k in range(100)]
        leaf = leaf | {"of": copy.copy(law)}
    with pytest.raises(ValueError, match="past 200,000 steps"):
        wk.from_dict(saved)


def test_integrals_nest_only_twice():
    saved = edited("own family")
    steps = [["constant", 0.0], ["input", 0], ["variable", 2]]
    steps += [["log_mass", 0, 1, 2 + k, 2 - k, False] for k in range(3)]
    saved["model"]["law"]["formulas"]["logpdf"] |= {"steps": steps, "results": [5]}
    with pytest.raises(ValueError, match="at most 2 integrals"):
        wk.from_dict(saved)


@pytest.mark.parametrize(
    ("key", "extra", "message"),
    [
        ("terms", [[1] * 9], "1 to 8 items"),
        ("terms", [[1] * 8] * 8, "pairs of subsets"),
        ("factors", [{"kind": "number", "text": "1" * 90_000, "levels": None}] * 6, "characters"),
        ("factors", [{"kind": "column", "text": "x", "levels": [0] * 110_000}] * 2, "200,000 levels"),
    ],
)
def test_the_work_of_formulas_has_limits(key, extra, message):
    saved = edited("formula")
    saved["model"]["slots"]["scale"]["formula"][key] += extra
    with pytest.raises(ValueError, match=message):
        wk.from_dict(saved)


def test_a_factor_has_a_limit_of_knots():
    saved = regression("bs(x, df=4)").to_dict()
    factors = saved["model"]["slots"]["scale"]["formula"]["factors"]
    factors[1]["learnt"][0]["knots"] = [1.0] * 1000
    factors += factors[1:] * 5
    with pytest.raises(ValueError, match="5,000 knots"):
        wk.from_dict(saved)


def test_a_number_does_not_stand_for_a_huge_matrix():
    saved = edited("multivariate")
    slots = saved["model"]["slots"]
    slots["mean"]["value"], slots["cov"]["value"] = [0.0] * 10**6, 1.0
    with pytest.raises(ValueError, match="of 2 dimensions"):
        wk.from_dict(saved)


def test_values_that_are_read_one_by_one_have_a_limit():
    with pytest.raises(ValueError, match="outside lists of numbers"):
        wk.from_dict(edited("plain") | {"edges": [None] * 2_000_001})


def test_no_text_of_a_dict_is_run():
    """In a process of its own, since an audit hook stays."""
    script = """
import json, sys, wilks as wk
from saved_cases import NEW, sample
def use():
    for name in ("formula", "splines", "gaps", "curve"):
        wk.from_dict(json.loads(sample(name, "json").read_text())["saved"]).predict(NEW).mean()
use()  # imports run code
run = []
sys.addaudithook(lambda event, args: event == "exec" and run.append(args))
use()
assert not run, run
"""
    path = f"import sys; sys.path[:0] = {sys.path!r}"
    subprocess.run([sys.executable, "-c", path + script], check=True)
