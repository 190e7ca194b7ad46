"""Writing files so that a failed, cancelled or killed run spoils no old one."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import OutputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yields a draft path of the same name. On success it, and any sidecars, replace the real ones."""
    final = Path(path)
    try:
        with tempfile.TemporaryDirectory(prefix=".datumfit-", dir=final.parent) as folder:
            yield Path(folder) / final.name
            # The named file goes last: it must never point at a sidecar that isn't there yet.
            for draft in sorted(Path(folder).iterdir(), key=lambda file: file.name == final.name):
                draft.replace(final.with_name(draft.name))
    except OSError as error:
        raise OutputError(f"Can't write {final}: {error.strerror or error}.") from error
