"""Points known in two systems."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .catalogue import Job
from .errors import InputError, listed
from .numerics import Array
from .settings import MOST_POINTS, Space
from .storage import stored
from .systems import System

# fit: used unless it is a blunder. held: always used. check: only compared with. off: only shown.
ROLES = ("fit", "held", "check", "off")


@stored("common_points")
@dataclass(frozen=True, eq=False)
class CommonPoints:
    """Made by `horizontal`, `spatial` or `height`. x, y = east, north, in each CRS's own units.

    Each of those also takes `ids`, `sigma` (metres), `check` (a mask), `roles` (see ROLES) and
    `notes`. An empty value (NaN) leaves a point out of the part that it can't serve.
    """

    job: Job
    source: Array  # (n, 2), or (n, 3) for the spatial and the height job
    target: Array
    source_system: System
    target_system: System
    ids: tuple[str, ...]
    sigma: Array | None
    height_sigma: Array | None
    roles: tuple[str, ...]
    height_roles: tuple[str, ...]
    # What was found while reading them, such as names with no partner.
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.ids)

    @classmethod
    def horizontal(
        cls, source: Any, target: Any, source_crs: Any = None, target_crs: Any = None, **more: Any
    ) -> CommonPoints:
        systems = System.of(source_crs), System.of(target_crs)
        return _made("horizontal", _rows(source, 2), _rows(target, 2), *systems, **more)

    @classmethod
    def spatial(
        cls,
        source: Any,
        target: Any,
        source_crs: Any = None,
        target_crs: Any = None,
        *,
        height_units: tuple[float | None, float | None] = (None, None),
        **more: Any,
    ) -> CommonPoints:
        """Also takes `height_sigma` and `height_roles`, where they differ from the positions'.

        `height_units` are metres per unit: by default a CRS's vertical unit, or else metres.
        """
        systems = System.of(source_crs, height_units[0]), System.of(target_crs, height_units[1])
        return _made("spatial", _rows(source, 3), _rows(target, 3), *systems, **more)

    @classmethod
    def height(
        cls,
        xy: Any,
        source_height: Any,
        target_height: Any,
        crs: Any = None,
        *,
        height_units: tuple[float | None, float | None] = (None, None),
        **more: Any,
    ) -> CommonPoints:
        xy, system = _rows(xy, 2), System.of(crs)
        source, target = (
            np.column_stack([xy, _column(heights, len(xy), "heights")])
            for heights in (source_height, target_height)
        )
        return _made(
            "height", source, target, *(System.of(system, u) for u in height_units), **more
        )

    def roles_in(self, space: Space) -> tuple[str, ...]:
        return self.height_roles if space == "height" else self.roles

    def sigma_in(self, space: Space) -> Array | None:
        return self.height_sigma if space == "height" else self.sigma

    def with_roles(self, changes: Mapping[str, str], space: Space | None = None) -> CommonPoints:
        """A copy with these points' roles changed, for one space or for all."""
        if unknown := changes.keys() - set(self.ids):
            raise InputError(f"There is no point {listed(sorted(unknown))}.")

        def changed(roles: tuple[str, ...]) -> tuple[str, ...]:
            return _roles([changes.get(*pair) for pair in zip(self.ids, roles)], None, len(self))

        both = space is None or self.job != "spatial"
        return replace(
            self,
            roles=changed(self.roles) if both or space != "height" else self.roles,
            height_roles=changed(self.height_roles)
            if both or space == "height"
            else self.height_roles,
        )

    def with_check_share(self, share: float, seed: int = 0) -> CommonPoints:
        """A copy in which a seeded random share of the fit points, by name, are check points."""
        if not 0 <= share < 1:
            raise InputError(f"The share of check points must be from 0 to under 1, not {share}.")
        names = sorted(name for name, role in zip(self.ids, self.roles) if role == "fit")
        drawn = np.random.RandomState(seed).permutation(len(names))[: round(share * len(names))]
        return self.with_roles({names[index]: "check" for index in drawn})

    def with_point(self, name: str, source: Any, target: Any, role: str = "fit") -> CommonPoints:
        """A copy with one more point. Where there are sigmas, it gets their median."""

        def longer(sigma: Array | None) -> Array | None:
            return None if sigma is None else np.append(sigma, np.median(sigma))

        width = self.source.shape[1]
        return _made(
            self.job,
            np.vstack([self.source, _rows([source], width)]),
            np.vstack([self.target, _rows([target], width)]),
            self.source_system,
            self.target_system,
            ids=(*self.ids, name),
            sigma=longer(self.sigma),
            height_sigma=longer(self.height_sigma),
            roles=(*self.roles, role),
            height_roles=(*self.height_roles, role),
            notes=self.notes,
        )


def _made(
    job: Job,
    source: Array,
    target: Array,
    source_system: System,
    target_system: System,
    *,
    ids: Iterable[object] | None = None,
    sigma: Any = None,
    check: Any = None,
    roles: Iterable[str] | None = None,
    height_sigma: Any = None,
    height_roles: Iterable[str] | None = None,
    notes: Iterable[str] = (),
) -> CommonPoints:
    count = len(source)
    if len(target) != count:
        raise InputError(f"There are {count} source points but {len(target)} target points.")
    if job != "spatial" and "geocentric" in (source_system.kind, target_system.kind):
        raise InputError("Geocentric coordinates need X, Y and Z: use the spatial job.")
    names, noted = _names(ids, count), list(notes)
    sigma = _sigma(sigma, names, noted)
    height_sigma = sigma if height_sigma is None else _sigma(height_sigma, names, noted)
    main_roles = _roles(roles, check, count)
    other_roles = main_roles if height_roles is None else _roles(height_roles, check, count)
    systems = source_system, target_system
    return CommonPoints(
        job,
        source,
        target,
        *systems,
        names,
        sigma,
        height_sigma,
        main_roles,
        other_roles,
        tuple(noted),
    )


def _numbers(values: Any, what: str) -> Array:
    try:
        numbers = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} must be numbers: {error}.") from error
    return np.where(np.isfinite(numbers), numbers, np.nan)


def check_count(count: int) -> None:
    if count > MOST_POINTS:
        raise InputError(f"There are {count:,} common points; DatumFit takes {MOST_POINTS:,}.")


def _rows(values: Any, width: int) -> Array:
    rows = _numbers(values, "coordinates")
    if not rows.size:
        raise InputError("There are no common points.")
    if rows.ndim != 2 or rows.shape[1] != width:
        raise InputError(f"The coordinates must have the shape (n, {width}), not {rows.shape}.")
    check_count(len(rows))
    return rows


def _column(values: Any, count: int, what: str) -> Array:
    column = _numbers(values, what)
    if column.shape not in ((count,), (count, 1)):
        raise InputError(f"There are {count} points but the {what} have the shape {column.shape}.")
    return column.ravel()


def _names(ids: Iterable[object] | None, count: int) -> tuple[str, ...]:
    names = tuple(map(str, range(1, count + 1) if ids is None else ids))
    if len(names) != count:
        raise InputError(f"There are {count} points but {len(names)} names.")
    if repeated := {name for name, times in Counter(names).items() if times > 1}:
        rows = (f"{name} (row {row})" for row, name in enumerate(names, 1) if name in repeated)
        raise InputError(f"A name is used more than once: {listed(rows)}.")
    return names


def _sigma(values: Any, names: tuple[str, ...], notes: list[str]) -> Array | None:
    if values is None:
        return None
    sigma = _column([values] * len(names) if np.ndim(values) == 0 else values, len(names), "sigmas")
    if (wrong := (sigma < 1e-6) | (sigma > 1e6)).any():
        raise InputError(
            f"A sigma must be a positive number of metres. See {listed(np.array(names)[wrong])}."
        )
    if (empty := np.isnan(sigma)).all():
        notes.append("Every sigma is empty, so the points are weighted alike.")
        return None
    if empty.any():
        sigma[empty] = np.nanmax(sigma)
        notes.append(f"No sigma, so the largest one is used: {listed(np.array(names)[empty])}.")
    return sigma


def _roles(roles: Iterable[Any] | None, check: Any, count: int) -> tuple[str, ...]:
    given = ("fit",) * count if roles is None else tuple(map(str, roles))
    if len(given) != count:
        raise InputError(f"There are {count} points but {len(given)} roles.")
    if unknown := set(given) - set(ROLES):
        raise InputError(f"A role is one of {', '.join(ROLES)}, not {listed(sorted(unknown))}.")
    if check is None:
        return given
    mask = _column(check, count, "check flags")
    if not np.isin(mask, (0, 1)).all():
        raise InputError("`check` is a mask: True or False for each point.")
    return tuple("check" if flag else role for flag, role in zip(mask, given))
