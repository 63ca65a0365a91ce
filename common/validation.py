"""pydantic's complaints, as one line."""

from pydantic import ValidationError

SHOWN = 3
WORDING = {"extra_forbidden": "unknown setting", "missing": "missing"}


def explain(error: ValidationError) -> str:
    """Name each wrong field and its fault. Values are left out: they may be passwords."""
    faults = []
    for fault in error.errors()[:SHOWN]:
        place = ".".join(map(str, fault["loc"]))[:80]
        cause = WORDING.get(fault["type"], fault["msg"].removeprefix("Value error, "))
        faults.append(f"{place}: {cause}" if place else cause)
    if error.error_count() > SHOWN:
        faults.append(f"and {error.error_count() - SHOWN} more")
    return " ".join("; ".join(faults).split())
