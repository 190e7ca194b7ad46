"""PROJ steps together with the files that they read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..errors import OutputError
from ..systems import Steps, simplified
from .quoting import checksum_of, proj_value, unnameable


@dataclass(frozen=True, eq=False)
class DataFile:
    suffix: str
    content: bytes
    summary: str  # what it holds, for people

    @cached_property
    def checksum(self) -> str:
        return checksum_of(self.content)

    @property
    def name(self) -> str:
        """How a step names it. Other content has another name, so no cache can serve an old one."""
        return self.checksum + self.suffix


@dataclass(frozen=True, eq=False)
class Operation:
    steps: Steps = ()
    files: tuple[DataFile, ...] = ()
    # Whether it fails, rather than follows the trend, far from the points.
    bounded: bool = False
    notes: tuple[str, ...] = ()

    def __add__(self, other: Operation) -> Operation:
        return Operation(
            simplified((*self.steps, *other.steps)),
            self.files + other.files,
            self.bounded or other.bounded,
            self.notes + other.notes,
        )

    def between(self, before: Steps, after: Steps) -> Operation:
        return Operation(before) + self + Operation(after)

    def words(self, paths: Mapping[str, Path]) -> list[str]:
        """The PROJ string as a program's arguments. `paths` has each file's place, by name."""
        words = ["+proj=pipeline" if self.steps else "+proj=noop"]
        for word in (word for step in self.steps for word in ("step", *step.split())):
            key, _, value = word.partition("=")
            if value not in paths:
                words.append(f"+{word}")
                continue
            check_nameable(paths[value])
            words.append(f"+{key}={paths[value].as_posix()}")
            # QGIS caches by the whole string. PROJ ignores this word, which tells versions apart.
            if Path(value).stem not in paths[value].name:
                words.append(f"+checksum={Path(value).stem}")
        return words

    def text(self, paths: Mapping[str, Path] | None = None) -> str:
        pairs = (word.partition("=") for word in self.words(paths or {}))
        return " ".join(key + sign + proj_value(value) for key, sign, value in pairs)


def check_nameable(path: Path) -> None:
    if character := unnameable(path):
        place = path.parent if character in str(path.parent) else path.name
        raise OutputError(
            f"PROJ can't open a file whose path holds {character!r}, as "
            f"{place} does. Export under another name or folder; the file can be copied afterwards."
        )
