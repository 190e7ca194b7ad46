"""Which column holds what: by the user, the form, the headings or the values."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ..errors import InputError
from .angles import hemisphere, is_written
from .headings import Meaning, meaning_of
from .numbers import PLAIN, has_decimals
from .options import FORM_COLUMNS, SIDES, ChoiceNeededError, ReadOptions
from .table import PAIRS, PointTable

_HIGHEST = 30_000  # a larger number is a coordinate, not a height
_FINER_THAN_METRES = re.compile(r"[.,]\d{5}|°")
_CHOOSE = "Choose the form, or the east, north and height columns."


@dataclass
class Columns:
    of: dict[str, int] = field(default_factory=dict)  # by role, from 0
    # Sides whose two columns are known, but not which is east. The first stands as east meanwhile.
    unordered: set[str] = field(default_factory=set)
    angular: set[str] = field(default_factory=set)  # sides headed latitude and longitude
    enable: int | None = None  # a Georeferencer file's switch
    notes: list[str] = field(default_factory=list)

    @property
    def sides(self) -> list[str]:
        return [side for side, (east, _, _) in SIDES.items() if east in self.of]

    def pair(self, side: str) -> tuple[int, int]:
        east, north, _ = SIDES[side]
        return self.of[east], self.of[north]

    def set_pair(self, side: str, east: int, north: int) -> None:
        self.of.update(zip(SIDES[side], (east, north)))

    def order(self, side: str, east_first: bool) -> None:
        self.set_pair(side, *sorted(self.pair(side), reverse=not east_first))
        self.unordered.discard(side)


def find_columns(table: PointTable, options: ReadOptions) -> Columns:
    """Sides that neither the file nor the options put in order are left in `unordered`."""
    chosen = {role: _index(table, column) for role, column in options.columns.items()}
    try:
        columns = _proposed(table, options)
    except ChoiceNeededError:
        if "east" not in chosen and "north" not in chosen:
            raise
        columns = Columns(_labels(table))
    settled = _overrule(columns, chosen)
    _check_roles(table, columns)
    _order(table, columns, options, [side for side in columns.sides if side not in settled])
    return columns


def _index(table: PointTable, column: int | str) -> int | None:
    wanted = str(column).strip()
    for fold in (str, str.casefold):
        found = [i for i, heading in enumerate(table.headings) if fold(heading) == fold(wanted)]
        if len(found) == 1 and isinstance(column, str):
            return found[0]
    if wanted.isdecimal() and int(wanted) <= table.width:
        return int(wanted) - 1 if int(wanted) else None
    raise ChoiceNeededError(
        "columns",
        f"No single column is called '{wanted}'. Give its heading, or its number from 1 to "
        f"{table.width}.",
    )


def _overrule(columns: Columns, chosen: dict[str, int | None]) -> set[str]:
    """Puts the user's choices in. Gives the sides whose east and north the user has named."""
    settled = set()
    for side, (east, north, height) in SIDES.items():
        if east in chosen or north in chosen:
            if {chosen.get(east), chosen.get(north)} != {
                columns.of.get(east),
                columns.of.get(north),
            }:
                columns.of.pop(height, None)
                columns.angular.discard(side)
            columns.of.pop(east, None)
            columns.of.pop(north, None)
            columns.unordered.discard(side)
            columns.notes.clear()
            settled.add(side)
    if "target" not in settled and any(
        columns.of.get(role, -1) in chosen.values() for role in SIDES["target"][:2]
    ):
        chosen = {**dict.fromkeys(SIDES["target"]), **chosen}  # the second system alone is wanted
        columns.unordered.discard("target")
    kept = {role: index for role, index in columns.of.items() if index not in chosen.values()}
    columns.of = {role: index for role, index in {**kept, **chosen}.items() if index is not None}
    return settled


def _check_roles(table: PointTable, columns: Columns) -> None:
    for side, roles in SIDES.items():
        wanted = side == "source" or any(role in columns.of for role in roles)
        if wanted and (lacking := [role for role in roles[:2] if role not in columns.of]):
            names = " and the ".join(lacking).replace("_", " ")
            raise ChoiceNeededError("columns", f"Choose the {names} column.")
    indices = list(columns.of.values())
    if twice := [index for index in indices if indices.count(index) > 1]:
        raise ChoiceNeededError("columns", f"Two things are to come from {table.label(twice[0])}.")


def _order(table: PointTable, columns: Columns, options: ReadOptions, sides: list[str]) -> None:
    for side in sorted(columns.unordered):
        letters = [set(map(hemisphere, table.samples[i])) - {""} for i in columns.pair(side)]
        if all(letters):
            columns.order(side, east_first=letters[0] <= {"E", "W"})
    if options.axis_order == "auto":
        return
    east_first = options.axis_order == "east_north"
    if len(columns.unordered) == 2:
        kinds = {meaning_of(table.heading(columns.pair(side)[0])).kind for side in sides}
        if len(kinds) == 2:
            raise ChoiceNeededError(
                "columns",
                "X comes first in one system and Y in the other, so one axis order can't serve "
                "both. Choose the east and north columns of each.",
            )
    if columns.unordered:
        for side in sorted(columns.unordered):
            columns.order(side, east_first)
    elif sides and all((columns.pair(s)[0] < columns.pair(s)[1]) != east_first for s in sides):
        raise ChoiceNeededError(
            "axis_order",
            f"By the form or the file, {table.label(columns.pair(sides[0])[0])} is east, against "
            "the chosen axis order. Set the order to auto, or choose the east and north columns.",
        )


def _proposed(table: PointTable, options: ReadOptions) -> Columns:
    form = options.form
    if form == "auto" and _is_cass(table):
        form = "cass"
    if form == "auto":
        return _by_headings(table) or _by_values(table)
    roles = FORM_COLUMNS[form]
    columns = Columns({role: index for index, role in enumerate(roles[: table.width])})
    if form == "cass" and options.axis_order != "auto":
        columns.unordered.add("source")
    headed = _by_headings(table) if table.headings else None
    if headed and not {"east", "north"} <= options.columns.keys():
        same = sorted if "source" in headed.unordered | columns.unordered else list
        if same(headed.pair("source")) != same(map(roles.index, ("east", "north"))):
            raise InputError(f"The headings are not those of {form.upper()}. Set the form to auto.")
    return columns


def _is_cass(table: PointTable) -> bool:
    if table.cells.path.suffix.lower() != ".dat" or table.headings or table.width not in (4, 5):
        return False
    return table.numeric[1:4] == [False, True, True] and table.cells.separator != " "


def _labels(table: PointTable) -> dict[str, int]:
    """The name and code columns."""
    kinds = [meaning_of(heading).kind for heading in table.headings]
    wanted = (("name", "number"), ("name", "name"), ("code", "code"))
    labels = {role: kinds.index(kind) for role, kind in wanted if kind in kinds}
    named = not any(map(has_decimals, table.samples[0])) or not table.numeric[0]
    if "name" not in labels and named and kinds[:1] in ([], [""]):
        labels["name"] = 0
    return labels


def _by_headings(table: PointTable) -> Columns | None:
    meanings = list(map(meaning_of, table.headings))
    pairs = sorted(_headed_pairs(table, meanings), key=min)
    if not pairs:
        return None
    marked = [{meanings[index].side for index in pair} for pair in pairs]
    if len(pairs) > 2 or any(len(sides) > 1 for sides in marked):
        raise ChoiceNeededError(
            "columns", "The headings name several positions. Choose the east and north columns."
        )
    columns = Columns(_labels(table))
    if len(pairs) == 2 and marked[0] == marked[1]:
        columns.notes.append("The table's first system is taken as the source.")
    elif len(pairs) == 2 and (marked[0] == {"target"} or marked[1] == {"source"}):
        pairs.reverse()
    folded = [heading.lower() for heading in table.headings]
    georeferencer = folded[:2] == ["mapx", "mapy"] and len(pairs) == 2
    for side, (east, north) in zip(SIDES, pairs):
        columns.set_pair(side, east, north)
        if meanings[east].kind == "longitude":
            columns.angular.add(side)
        elif meanings[east].kind == "x" and not georeferencer:
            columns.set_pair(side, *sorted((east, north)))
            columns.unordered.add(side)
    if georeferencer and "enable" in folded:
        columns.enable = folded.index("enable")
    _add_heights(table, columns, meanings)
    return columns


def _headed_pairs(table: PointTable, meanings: list[Meaning]) -> list[tuple[int, int]]:
    pairs: list[tuple[int, int]] = []
    for kinds in PAIRS:
        easts, norths = (
            [i for i, meaning in enumerate(meanings) if meaning.kind == kind and table.numeric[i]]
            for kind in kinds
        )
        if len(easts) != len(norths):  # a lone N is a number or a geoid height
            easts, norths = (
                [i for i in found if meanings[i].spelled_out] or found for found in (easts, norths)
            )
        if easts and norths and len(easts) != len(norths):
            raise ChoiceNeededError(
                "columns", "Several headings could be east or north. Choose the two columns."
            )
        pairs += zip(easts, norths)
    return pairs


def _add_heights(table: PointTable, columns: Columns, meanings: list[Meaning]) -> None:
    found = [
        index
        for index, meaning in enumerate(meanings)
        if meaning.kind == "height" and (table.numeric[index] or meaning.spelled_out)
    ]
    if len(columns.sides) == 1:
        if found:
            columns.of["height"] = found[0]
        if len(found) > 1:
            columns.notes.append(
                f"Of {len(found)} columns of heights, {table.label(found[0])} gives Z."
            )
        return
    last = max(*columns.pair("source"), *columns.pair("target"))
    for side in columns.sides:
        marked = [index for index in found if meanings[index].side == side]
        # An unmarked height belongs to the position before it, unless all come at the end.
        after = max(columns.pair(side)) + 1
        beside = after in found and not meanings[after].side and min(found) < last
        if marked or beside:
            columns.of[SIDES[side][2]] = marked[0] if marked else after


def _by_values(table: PointTable) -> Columns:
    """A name, perhaps a code, two coordinates, perhaps a height, perhaps a description."""
    samples, numeric = table.samples, [*table.numeric, False]
    decimals = [any(map(has_decimals, values)) for values in samples]
    columns = Columns(_labels(table), unordered={"source"})
    if numeric[:3] == [True, True, False] and not numeric[min(3, table.width)]:
        columns.of.pop("name", None)  # two coordinates and nothing before them
    start = next((i for i in range(table.width) if numeric[i] and i not in columns.of.values()), 0)
    count = numeric.index(False, start) - start
    # 1000 2000 30.5 is a name and a position, or a position and a height.
    doubtful = count == 2 and start == 1 and numeric[0] and not decimals[1] and not table.headings
    doubtful |= count > 1 and not decimals[start] and decimals[start + 1]  # a second number or code
    # Four numbers may be two systems, unless they are two angles and two heights.
    fine = [any(map(_FINER_THAN_METRES.search, values)) for values in samples[start:][:count]]
    degrees = fine == [True, True, False, False] and _largest(samples[start]) <= 360
    high = any(_largest(values) > _HIGHEST for values in samples[start + 2 : start + count])
    elsewhere = any(numeric[i] and decimals[i] for i in range(start + count, table.width))
    if (
        count < 2
        or (count > 3 and not degrees)
        or doubtful
        or high
        or (elsewhere and table.cells.separator != " ")
    ):
        raise ChoiceNeededError(
            "columns", f"The file doesn't say which columns hold the coordinates. {_CHOOSE}"
        )
    columns.set_pair("source", start, start + 1)
    after = start + 2
    if count > 2 or (after + 1 < table.width and not samples[after]):
        columns.of["height"] = after
        after += max(count - 2, 1)
    if not table.headings and (start == 2 or after < table.width):
        columns.of["code"] = 1 if start == 2 else after
    return columns


def _largest(values: list[str]) -> float:
    """The size of a column's numbers, whatever their decimal mark."""
    plain = (value.replace(",", ".") for value in values if not is_written(value))
    return max((abs(float(value)) for value in plain if PLAIN.fullmatch(value)), default=0.0)
