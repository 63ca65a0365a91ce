"""What a check says."""

from dataclasses import dataclass
from enum import Enum


class Verdict(Enum):
    OK = "ok"
    UNKNOWN = "unknown"
    WARNING = "warning"
    FAULT = "FAULT"


@dataclass(frozen=True)
class Finding:
    subject: str
    verdict: Verdict
    text: str
    mend: str = ""

    def __str__(self) -> str:
        line = f"  {self.verdict.value:<8} {self.subject:<13} {self.text}"
        return f"{line}\n{'':<25}{self.mend}" if self.mend else line
