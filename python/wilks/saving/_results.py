"""The results of inference in a pickle: the arguments that make each again, under names that never change."""

from __future__ import annotations

from typing import Any

from .._comparison import Comparison
from .._distances import Distances
from .._natural import Likelihood
from ..inference._outcome import HypothesisTest
from ..inference.derive import Derived
from ..inference.goodness import GoodnessOfFit
from ..inference.intervals import Interval
from ..inference.profiles import Profile, Region
from ..inference.resampling import Bootstrap
from ._plain import Node

# With the attributes that hold its constructor's arguments.
_KINDS: dict[str, tuple[type, str]] = {
    "Bootstrap": (Bootstrap, "fit kind values _scores statuses"),
    "Comparison": (Comparison, "_fits failures discrete _remark"),
    "GoodnessOfFit": (GoodnessOfFit, "statistics pvalues null_distribution statuses title"),
    "HypothesisTest": (HypothesisTest, "kind statistic df pvalue null reference boundary replicates failed"),
    "Interval": (Interval, "reach"),
    "Profile": (Profile, "name values loglik estimate maximum interval level"),
    "Region": (Region, "names x y estimate level is_open"),
}
_DISTANCES = ("statistics", "pvalues", "null_distribution")
_INSTEAD = {
    Likelihood: "pickle the model and the data, and call wilks.likelihood where they are loaded",
    Derived: "store its value, se or confint(), or pickle the fit and call derive again",
}


def write_result(result: Any) -> dict[str, Any]:
    for own, instead in _INSTEAD.items():
        if isinstance(result, own):
            raise TypeError(f"a {own.__name__} holds compiled code, and cannot be pickled: {instead}")
    kind = next(kind for kind, (own, _) in _KINDS.items() if isinstance(result, own))
    arguments = {name.lstrip("_"): getattr(result, name) for name in _KINDS[kind][1].split()}
    if isinstance(result, Interval):
        arguments["ends"] = tuple(result)
    elif isinstance(result, GoodnessOfFit):
        arguments |= {name: tuple(arguments[name]) for name in _DISTANCES}
    return {"kind": kind, "arguments": arguments}


def read_result(node: Node) -> Any:
    own, arguments = _KINDS[node["kind"].one_of(_KINDS)][0], dict(node["arguments"].value)
    if own is GoodnessOfFit:
        arguments |= {name: Distances(*arguments[name]) for name in _DISTANCES}
    return own(**arguments)
