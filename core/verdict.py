"""The answer in plain words, and pass or fail against a tolerance."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .catalogue import METHODS
from .errors import listed
from .numerics import lengths
from .problem import SPACE_NAMES
from .results import Fit, PartFit
from .uncertainty import CONFIDENCE


@dataclass(frozen=True)
class Verdict:
    passed: bool
    text: str


def length_text(metres: float) -> str:
    if not np.isfinite(metres):
        return "unknown"
    if abs(metres) >= 1000:
        return f"{metres / 1000:,.1f} km"
    if abs(metres) >= 0.9995:
        return f"{metres:.2f} m"
    return f"{metres * 1000:.{0 if abs(metres) >= 0.00995 else 1}f} mm"


def choice_text(part: PartFit) -> str:
    label = METHODS[part.method].label
    if part.reason:
        return f"Chose {label}: {part.reason}."
    return (
        f"{label}." if part.trend == part.method else f"{label} over {METHODS[part.trend].label}."
    )


def error_text(part: PartFit) -> str:
    if not part.degrees_of_freedom:
        return "There is no redundancy, so the error at a new point is unknown."
    if part.cross_validated_error is None:
        return "There are too few points to cross-validate."
    text = f"Expect {length_text(part.cross_validated_error.rmse)} RMSE at a new point"
    if part.check_error is None:
        return f"{text}."
    count = part.check_error.count
    give = "points give" if count > 1 else "point gives"
    return f"{text}; {count:,} check {give} {length_text(part.check_error.rmse)}."


def blunder_text(part: PartFit) -> str:
    """Empty where there is no suspect."""
    texts = []
    for dropped, lead in ((True, "Left out as blunders"), (False, "Suspect, but kept")):
        named = [f"{s.id} ({length_text(s.size)})" for s in part.suspects if s.dropped == dropped]
        texts += [f"{lead}: {listed(named, 8)}."] * bool(named)
    return " ".join(texts)


def summary(result: Fit) -> str:
    texts = []
    for part in result.parts:
        lead = f"{SPACE_NAMES[part.space].capitalize()}:" * (len(result.parts) > 1)
        texts += [lead, choice_text(part), error_text(part), blunder_text(part)]
    return " ".join(filter(None, texts))


def verdict(part: PartFit, tolerance: float) -> Verdict:
    """Passes where 95% of the cross-validated errors, and of the check errors, are within it."""
    limit = length_text(tolerance)
    if part.cross_validated_error is None:
        return Verdict(False, f"Not proven: too few points to test a tolerance of {limit}.")
    tested = {"cross-validated": lengths(part.cross_validated)}
    if part.check_error:
        tested["check"] = lengths(part.residuals[np.array(part.roles) == "check"])
    passed, counts = True, []
    for kind, sizes in tested.items():
        within, count = int((sizes <= tolerance).sum()), int(np.isfinite(sizes).sum())
        passed &= within >= CONFIDENCE * count
        counts.append(f"{within:,} of {count:,} {kind} errors")
    word = "Pass" if passed else "Fail"
    return Verdict(passed, f"{word}: {' and '.join(counts)} are within {limit} (95% must be).")
