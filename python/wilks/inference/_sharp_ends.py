"""Ends of the support that several parameters move together, as do those of the GEV.

If the density falls more steeply than the distance to such an end, the extreme rows locate it faster than
the root of their number. A null that bears on that end then has no chi-square distribution.
"""

from __future__ import annotations

from math import inf, log
from typing import TYPE_CHECKING, Any

import numpy as np

from .._blueprint import Blueprint
from .._columns import Array
from .._expr import Expr, Value, Values
from .._law import Law
from .._row_source import FittedRows
from ..composed.base import compute

if TYPE_CHECKING:
    from ._null import Null

_ROWS_PROBED = 200
_STEP = 0.01  # of a standard error


def pins_sharp_end(null: Null) -> bool:
    blueprint = null.space.blueprint
    if blueprint is None or not blueprint.law.has_moving_end or blueprint.law.discrete:
        return False
    if "exact" not in blueprint.structure.scheme.kinds:  # bins never come near an end
        return False
    law, source = blueprint.law, null.fit.source
    rows = FittedRows(source.problem) if source.rows_in_memory < inf else None
    with np.errstate(all="ignore"):
        slots = _slots_at(null, blueprint, null.point, rows)
        few = {
            name: slot[:: len(slot) // _ROWS_PROBED + 1] if np.ndim(slot) else slot
            for name, slot in slots.items()
        }
        sides = [side for side in (0.0, 1.0) if np.any(compute(_power, law, few, side) < 0.99)]
        if not sides:
            return False

        def ends(point: Array) -> Array:
            slots = _slots_at(null, blueprint, point, rows)
            return np.hstack([compute(_end, law, slots, side) for side in sides])

        scales = null.scales
        moves = np.column_stack(
            [ends(null.point + h) - ends(null.point - h) for h in np.diag(_STEP * scales)]
        )
    moves = np.where(np.isfinite(moves), moves, 0)
    if rows is None and blueprint.regressed:  # without the rows, any coefficient may move it
        moves = np.vstack([moves, np.diag([float(":" in name) for name in null.space.shapes])[moves[0] != 0]])
    own, stated = null.normals()
    known = _basis(np.vstack([_basis(own), _basis(moves)]))
    asked = _basis(stated - stated @ _basis(own).T @ _basis(own))
    return len(asked) > 0 and bool(
        np.linalg.svd(asked - asked @ known.T @ known, compute_uv=False)[-1] < 1e-4
    )


def _slots_at(null: Null, blueprint: Blueprint, point: Array, rows: FittedRows | None) -> Values:
    """Without rows, each predictor is taken where its coefficients weigh alike, and any other column is 1."""
    named = dict(zip(null.space.shapes, point.tolist(), strict=True))
    # A mixture's fractions move no end, and at this point they may be 0 or not add up to 1.
    plain = {
        name: value for name, value in named.items() if ":" not in name and not name.endswith(".fraction")
    }
    values: dict[str, Any] = {name: 0.5 for name in blueprint.free if name.endswith(".share")}
    values |= blueprint.law.unreport(plain)
    for slot in blueprint.regressed:
        values[slot] = np.array([value for name, value in named.items() if name.startswith(f"{slot}:")])
    if rows is not None:
        values = rows.filled(blueprint.law, values)
    else:
        values |= {
            slot: one.link.parameter_at(values[slot].mean()) for slot, one in blueprint.regressed.items()
        }
    slots = null.fit.source.model.slots
    return {name: values.get(name, slot if type(slot) is float else 1.0) for name, slot in slots.items()}


def _end(law: Law, p: Values, is_upper: Expr) -> Value:
    lower, upper = law.support(p)
    return np.where(is_upper > 0, upper, lower)


def _power(law: Law, p: Values, is_upper: Expr) -> Value:
    """That of the distance to an end, which the density is proportional to. NaN if the end is infinite."""
    end = _end(law, p, is_upper)
    width = law.quantile(is_upper.trace.lift(0.5), p, upper=False) - end
    far, near = (law.logpdf(end + share * width, p) for share in (1e-3, 1e-5))
    return (far - near) / log(100)


def _basis(vectors: Array) -> Array:
    """Orthonormal rows that span these."""
    if not len(vectors):
        return vectors
    _, lengths, basis = np.linalg.svd(vectors, full_matrices=False)
    return np.asarray(basis[lengths > 1e-5 * lengths[0]])
