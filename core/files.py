"""Writing files so that a failed, cancelled or killed run spoils no old one."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import OutputError


@contextmanager
def replacing(path: str | os.PathLike[str], stale: Iterable[Path] = ()) -> Iterator[Path]:
    """Yields a draft path of the same name. On success it, and any sidecars, replace the real ones.

    `stale` are sidecars that the old file may have, which would misdescribe the new one.
    """
    final = Path(path)
    try:
        with tempfile.TemporaryDirectory(prefix=".datumfit-", dir=final.parent) as folder:
            yield Path(folder) / final.name
            _move_in(Path(folder), final, stale)
    except OSError as error:
        raise OutputError(f"Can't write {final}: {error.strerror or error}.") from error


def _move_in(folder: Path, final: Path, stale: Iterable[Path]) -> None:
    """All or nothing: where one file is locked, those already moved go back."""
    # The named file goes last: it must never point at a sidecar that isn't there yet.
    drafts = sorted(folder.iterdir(), key=lambda file: file.name == final.name)
    moves = [(draft, final.with_name(draft.name)) for draft in drafts]
    old = {*stale, *(target for _, target in moves)} - {final}
    aside = Path(tempfile.mkdtemp(dir=folder))
    moves[:0] = [(file, aside / file.name) for file in old if file.is_file()]
    for count, (origin, target) in enumerate(moves):
        try:
            origin.replace(target)
        except OSError:
            for back, moved in reversed(moves[:count]):
                moved.replace(back)
            raise
