"""Joins two lists of points by name, and guesses which columns hold the names."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from .errors import InputError, listed
from .pointfiles.headings import meaning_of

MOST_LISTED = 200

_WHOLE_NUMBER = re.compile(r"0*(\d+?)([.,]0+)?")
_QUOTED = re.compile(r"""(["'])(.*)\1""")
_TURKISH_I = str.maketrans("İı", "ii")
_WEIGHTS = {"name": 4.0, "number": 2.0, "code": 1.0, "": 1.0}  # by what the heading says
_ROW_KEY_TITLES = ("fid", "ogc_fid", "objectid", "oid", "gid")

Rows = Sequence[int]


@dataclass(frozen=True)
class Side:
    """One list of names. `labels` are the numbers by which a user finds its rows."""

    title: str
    names: Sequence[str]
    labels: Sequence[int]


@dataclass(frozen=True)
class Matching:
    """The pairs, in the source's order."""

    names: tuple[str, ...]
    source_rows: tuple[int, ...]
    target_rows: tuple[int, ...]
    notes: tuple[str, ...]


def name_text(value: object) -> str:
    """A cell as a name: 7.0 is '7', and None and NaN are ''."""
    if value is None or value != value:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def loose(name: str) -> str:
    """What is left of a name without case, outer spaces, quotes and a whole number's zeros."""
    key = unicodedata.normalize("NFKC", name).strip()
    if quoted := _QUOTED.fullmatch(key):
        key = quoted[2].strip()
    number = _WHOLE_NUMBER.fullmatch(key)
    return number[1] if number else key.translate(_TURKISH_I).casefold()


def match(source: Side, target: Side) -> Matching:
    """Names that differ only in spelling are matched, unless that makes two names one."""
    sides = source, target
    named = [[row for row, name in enumerate(side.names) if name.strip()] for side in sides]
    pairs, repeats = [], []
    for group in _groups(sides, named, loose):
        if len(group[0]) == len(group[1]) == 1:
            pairs.append((group[0][0], group[1][0]))
        else:
            repeats += [text for side, rows in zip(sides, group) for text in _repeats(side, rows)]
            pairs += _strict_pairs(sides, group, (str.strip, str))
    if repeats:
        raise InputError(
            f"A name is used more than once, so its partner is unclear: {listed(repeats)}. "
            "Rename or remove one of each."
        )
    if not pairs:
        examples = [
            f"{side.title} has {listed((side.names[row] for row in rows), 4) or 'no names'}"
            for side, rows in zip(sides, named)
        ]
        raise InputError(f"No names match: {'; '.join(examples)}. Check both name fields.")
    source_rows, target_rows = zip(*sorted(pairs))
    names = tuple(source.names[row].strip() for row in source_rows)
    if len(set(names)) < len(names):
        names = tuple(source.names[row] for row in source_rows)
    notes = [*_left_out(source, source_rows), *_left_out(target, target_rows)]
    both = ((source.names[a].strip(), target.names[b].strip()) for a, b in sorted(pairs))
    if respelt := [f"{first} = {second}" for first, second in both if first != second]:
        notes.append(f"Matched although spelt differently: {listed(respelt)}.")
    return Matching(names, source_rows, target_rows, tuple(notes))


def _groups(
    sides: Sequence[Side], rows: Sequence[Rows], key: Callable[[str], str]
) -> Iterator[Sequence[Rows]]:
    """The rows of each side that share a key, where both sides have it."""
    groups: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for index, side in enumerate(sides):
        for row in rows[index]:
            groups[key(side.names[row])][index].append(row)
    return filter(all, groups.values())


def _strict_pairs(
    sides: Sequence[Side], rows: Sequence[Rows], keys: Sequence[Callable[[str], str]]
) -> Iterator[tuple[int, int]]:
    for first, second in _groups(sides, rows, keys[0]) if keys else ():
        if len(first) == len(second) == 1:
            yield first[0], second[0]
        else:
            yield from _strict_pairs(sides, (first, second), keys[1:])


def _repeats(side: Side, rows: Rows) -> list[str]:
    labels = defaultdict(list)
    for row in rows:
        labels[side.names[row]].append(side.labels[row])
    return [
        f"{name} (features {listed(found, 4)} of {side.title})"
        for name, found in labels.items()
        if len(found) > 1
    ]


def _left_out(side: Side, matched: Rows) -> Iterator[str]:
    rows = sorted(set(range(len(side.names))) - set(matched))
    if alone := [side.names[row] for row in rows if side.names[row].strip()]:
        yield f"Only in {side.title}, so left out ({len(alone):,}): {listed(alone, MOST_LISTED)}."
    if nameless := [side.labels[row] for row in rows if not side.names[row].strip()]:
        yield f"No name in {side.title}, so left out: features {listed(nameless, MOST_LISTED)}."


def guess_name_columns(*tables: Mapping[str, Sequence[object]]) -> tuple[str, ...]:
    """For one table or two, given as title: values, the title of each one's names; '' for none.

    Row counters agree perfectly between any two files, so they are the last resort.
    """
    columns = [_name_columns(table) for table in tables]
    best = tuple(max(each, key=lambda c: (c.weight, len(c.keys))).title for each in columns)
    if len(columns) == 1:
        return best
    scores = {
        (first.title, second.title): first.weight * second.weight * len(first.keys & second.keys)
        for first in columns[0]
        for second in columns[1]
    }
    pair = max(scores, key=scores.__getitem__)
    # Columns that are plainly the names stay, even if they share none: the user must hear that.
    plain = all(meaning_of(title).kind in ("name", "number") for title in best)
    return pair if scores[pair] > (1 if plain else 0) else best


@dataclass(frozen=True)
class _Column:
    title: str = ""
    keys: frozenset[str] = frozenset()
    weight: float = 0.0


def _name_columns(table: Mapping[str, Sequence[object]]) -> list[_Column]:
    columns = [_Column()]
    for title, values in table.items():
        names = [name for name in map(name_text, values) if name.strip()]
        weight = 0 if title.lower() in _ROW_KEY_TITLES else _WEIGHTS.get(meaning_of(title).kind, 0)
        measured = sum(bool(re.fullmatch(r"-?\d+[.,]0*[1-9]\d*", name)) for name in names)
        if not (weight and names) or (weight < 4 and measured > len(names) / 4):
            continue
        if weight < 4 and any(names == [str(s + n) for n in range(len(names))] for s in (0, 1)):
            weight = 0.01
        keys = frozenset(map(loose, names))
        columns.append(_Column(title, keys, weight * (len(keys) / len(names)) ** 2))
    return columns
