"""Angles: written (30°31'25.4321"N) and packed (30.31254321)."""

from __future__ import annotations

import re

_SIGNS = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},  # full-width forms
    **dict.fromkeys(map(ord, "\u00a0\u2009\u202f\u3000"), ord(" ")),
    **dict.fromkeys(map(ord, "−–"), ord("-")),
    **dict.fromkeys(map(ord, "º˚度"), ord("°")),
    **dict.fromkeys(map(ord, "′’‘´分"), ord("'")),
    **dict.fromkeys(map(ord, "″”“秒"), ord('"')),
}
_DECIMALS = r"(?:[.,]\d{1,30})?"
WRITTEN = re.compile(
    r"(?![NSEW]\d+$|\d+[NSEWnsew]$)"  # N12 and 12E are names
    rf"(?:(?P<before>[NSEW]) ?)?(?P<sign>[+-])?(?P<degrees>\d{{1,3}}{_DECIMALS})"
    rf"(?:(?:[°d:] ?| )(?P<minutes>\d\d?{_DECIMALS})"
    rf"(?:(?:[':] ?| )(?P<seconds>\d\d?{_DECIMALS})(?:\"|'')?|')?|(?P<symbol>°))?"
    r"(?(before)|(?: ?(?P<after>[NSEWnsew]))?)",
    re.ASCII,
)


def plain_signs(cell: str) -> str:
    """With ASCII for the digits, spaces, minus signs and primes that people type in other ways."""
    return cell if cell.isascii() else cell.translate(_SIGNS)


def hemisphere(cell: str) -> str:
    """N, S, E, W or nothing."""
    match = WRITTEN.fullmatch(plain_signs(cell))
    return (match["before"] or match["after"] or "").upper() if match else ""


def is_written(cell: str) -> bool:
    """Whether the cell shows its own notation."""
    match = WRITTEN.fullmatch(plain_signs(cell))
    return bool(match and (match["symbol"] or match["minutes"]))


def degrees(cell: str, packed: bool, hemispheres: str) -> float:
    """`hemispheres` is NS or EW. Raises ValueError with the reason."""
    if not (match := WRITTEN.fullmatch(plain_signs(cell))):
        raise ValueError("is not an angle")
    letter = (match["before"] or match["after"] or "").upper()
    if letter and letter not in hemispheres:
        raise ValueError(f"is marked {letter}, in a column of {' or '.join(hemispheres)}")
    if letter and match["sign"] == "-":
        raise ValueError("has both a minus sign and a hemisphere")
    parts = [
        part.replace(",", ".") for part in match.group("degrees", "minutes", "seconds") if part
    ]
    if packed and len(parts) == 1:
        if match["symbol"] and "." in parts[0]:
            raise ValueError("is in decimal degrees by its symbol, but the notation is packed")
        # As text: 20.2 is 20°20′, and no binary fraction turns it into 20°19′99.99″.
        whole, _, digits = parts[0].partition(".")
        digits = digits.ljust(4, "0")
        parts = [whole, digits[:2], f"{digits[2:4]}.{digits[4:]}"]
    if any("." in part for part in parts[:-1]):
        raise ValueError("has decimals before its last part")
    if any(float(part) >= 60 for part in parts[1:]):
        raise ValueError("has 60 or more minutes or seconds")
    size = sum(float(part) / 60**place for place, part in enumerate(parts))
    return -size if match["sign"] == "-" or letter in ("S", "W") else size


def packed_text(angle: float, decimals: int) -> str:
    """Degrees as D.MMSSsss with this many decimals. Rounding carries into minutes and degrees."""
    places = decimals - 4
    ticks = round(abs(angle) * 3600 * 10**places)
    minutes, seconds = divmod(ticks, 60 * 10**places)
    sign = "-" if angle < 0 and ticks else ""
    return f"{sign}{minutes // 60}.{minutes % 60:02d}{seconds:0{places + 2}d}"
