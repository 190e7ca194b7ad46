"""Text and paths inside PROJ strings and WKT. Standard library only."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path

QUOTED = r'"(?:[^"]|"")*"'  # both double a quote within quotes


def in_quotes(value: str) -> str:
    return '"{}"'.format(value.replace('"', '""'))


def unquoted(value: str) -> str:
    return value[1:-1].replace('""', '"') if value.startswith('"') else value


def proj_value(value: str) -> str:
    return in_quotes(value) if re.search(r'[\s"]', value) else value


def wkt_text(value: str) -> str:
    """A name on one line. PROJ may end a string at a typographic quote too."""
    return in_quotes(re.sub("[“”]", '"', re.sub(r"[\x00-\x1f]", " ", value)))


def unnameable(path: Path) -> str:
    """What PROJ would cut or drop from this path, even in quotes; empty if nothing."""
    found = re.search(r"[#;,\x00-\x1f]| =|= ", path.as_posix())
    return found.group() if found else ""


def checksum_of(content: bytes) -> str:
    """What a file is named for."""
    return hashlib.sha256(content).hexdigest()[:12]
