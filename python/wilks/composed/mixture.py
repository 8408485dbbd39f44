"""Finite mixtures: from what users write to the law."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import isclose
from numbers import Real

import numpy as np

from .._expr import Values
from .._family import Family
from .._law import Law
from .._model import Model
from .._problem import as_model
from .._renamed import Renamed
from .._slots import Param, Slot
from .base import Composed, refuse_atom
from .mixture_law import Component, MixtureLaw
from .ordering import centre


class Mixture(Composed):
    """A finite mixture. Its estimates are named ``0.mu``, ``0.fraction`` and so on.

    The search restarts from a fixed set of partitions of the data, and returns the best regular maximum. A
    component that has collapsed onto a few points is never part of an estimate.

    Parameters
    ----------
    components : list or dict of families or models
        All discrete or all continuous. Like components of a list are ordered by their means; those of a dict
        keep their names.
    fractions : list or dict, optional
        A number fixes a component's fraction, and None or no entry leaves it free. The first fraction may
        also be any other slot, such as a `Param`, if none is fixed.

    Examples
    --------
    >>> Mixture([Normal(0, 1), Normal(4, 1)], fractions=[0.75, 0.25]).mean()
    1.0
    >>> model = Mixture({"signal": Normal, "background": Exponential})
    """

    def __init__(
        self,
        components: Sequence[Model | type[Family]] | Mapping[str, Model | type[Family]],
        fractions: Sequence[Slot] | Mapping[str, Slot] | None = None,
    ) -> None:
        models = {name: as_model(model) for name, model in _by_name(components, "components").items()}
        _check_components(models)
        fixed, first_slot = _read_fractions(fractions, list(models))
        free = [name for name in models if name not in fixed]
        sticks = {name: f"{name}.{'share' if fixed or k else 'fraction'}" for k, name in enumerate(free[:-1])}

        parts = []
        slots: dict[str, Slot] = {}
        for name, model in models.items():
            law = Renamed(model.law, {}, f"{name}.")
            slots.update(law.to_outer(model.slots))
            peers = [] if name in fixed or first_slot is not None else free
            kind = next((peer for peer in peers if _are_alike(models[peer], model)), name)
            estimated = tuple(key for key, slot in model.slots.items() if isinstance(slot, Param))
            by_row = tuple(key for key, slot in model.slots.items() if isinstance(slot, str | np.ndarray))
            parts.append(Component(name, law, fixed.get(name), sticks.get(name), kind, estimated, by_row))
        if first_slot is not None:
            slots[sticks[free[0]]] = first_slot
        super().__init__(MixtureLaw(tuple(parts), is_list=not isinstance(components, Mapping)), slots)

    @property
    def components(self) -> dict[str, Model]:
        """Each component by its name, as a model of its own. `params` has their fractions."""
        assert isinstance(self.law, MixtureLaw)
        return {part.name: self.at(part.law, {}) for part in self.law.components}

    def at(self, law: Law, estimates: Values) -> Model:
        model = super().at(law, estimates)
        assert isinstance(self.law, MixtureLaw)
        if law == self.law or not isinstance(law, MixtureLaw):
            return model
        if not all(isinstance(slot, float) for slot in model.slots.values()):
            return model
        # At their limits, like components have become unlike; their laws must move with their values.
        parts = {part.name: part for part in law.components}
        moved = dict(parts)
        for group in self.law.groups:
            names = [part.name for part in group if part.name in parts]
            ordered = sorted(names, key=lambda name: float(centre(parts[name].law, model.slots)))
            moved |= {name: parts[other] for name, other in zip(names, ordered, strict=True)}
        fractions = dict(zip(parts, law.fractions(model.slots), strict=True))
        components = []
        slots: dict[str, Slot] = {}
        for name, part in moved.items():
            renamed = Renamed(part.law.inner, {}, f"{name}.")
            slots.update(zip(renamed.domains, map(model.slots.get, part.law.domains), strict=True))
            components.append(Component(name, renamed, fractions[part.name], None, name, (), ()))
        model.law, model.slots = MixtureLaw(tuple(components), law.is_list), slots
        return model


def _by_name(items: object, what: str) -> dict[str, Slot]:
    if isinstance(items, Mapping):
        return {str(name): item for name, item in items.items()}
    if isinstance(items, list | tuple | np.ndarray):
        return {str(k): item for k, item in enumerate(items)}
    raise TypeError(f"Mixture takes its {what} as a list or a dict, not as {type(items).__name__}")


def _check_components(models: Mapping[str, Model]) -> None:
    if len(models) < 2:
        raise ValueError("a Mixture needs at least two components")
    for name, model in models.items():
        refuse_atom("Mixture", model.law)
        if not name or "." in name or ":" in name:
            raise ValueError(f"a component's name must be a word without '.' or ':', not {name!r}")
        if clash := model.law.domains.keys() & {"fraction", "share"}:
            raise TypeError(f"Mixture adds the slot {clash.pop()!r}, which {model.law.name} has already")
    names = {model.law.discrete: model.law.name for model in models.values()}
    if len(names) > 1:
        raise TypeError(
            f"a Mixture cannot add the probabilities of {names[True]} to the density of {names[False]}; "
            "for extra zeros beside a density, use ZeroInflated"
        )


def _read_fractions(fractions: object, names: list[str]) -> tuple[dict[str, float], Slot]:
    """The fixed fractions, and what else fills the first."""
    given = {} if fractions is None else _by_name(fractions, "fractions")
    if not isinstance(fractions, Mapping | None):
        if len(given) != len(names):
            raise ValueError(f"fractions has {len(given)} entries for {len(names)} components")
        given = dict(zip(names, given.values(), strict=True))
    if unknown := given.keys() - set(names):
        raise ValueError(f"fractions has {unknown.pop()!r}, but the components are {names}")
    fixed = {name: float(slot) for name, slot in given.items() if isinstance(slot, Real)}
    others = {name: slot for name, slot in given.items() if slot is not None and name not in fixed}
    if others and (fixed or list(others) != names[:1]):
        raise TypeError(
            "a fraction is a number or None; only the first can be another slot, if none is fixed"
        )
    total, is_complete = sum(fixed.values()), len(fixed) == len(names)
    if not all(share >= 0 for share in fixed.values()) or not (
        isclose(total, 1) if is_complete else total < 1
    ):
        wanted = "1" if is_complete else "less than 1, to leave room for the others"
        raise ValueError(
            f"the fixed fractions must be >= 0 and add up to {wanted}, not {list(fixed.values())}"
        )
    scaled = {name: share / total for name, share in fixed.items()} if is_complete else fixed
    return scaled, others.get(names[0])


def _are_alike(a: Model, b: Model) -> bool:
    """Whether swapping the two leaves the model as it is."""

    def is_same(x: Slot, y: Slot) -> bool:
        if isinstance(x, np.ndarray) and isinstance(y, np.ndarray):
            return np.array_equal(x, y, equal_nan=True)
        return type(x) is type(y) and isinstance(x, Param | float | str) and bool(x == y)

    return a.law == b.law and all(map(is_same, a.slots.values(), b.slots.values()))
