"""One finding."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """A `detail` is for the supplement alone. Every other kind must be in plain words."""

    topic: str
    text: str  # with no markup, so that it prints in a terminal too
    kind: Literal["answer", "note", "caution", "failure", "detail"] = "note"


def caution(topic: str, problem: str, advice: str) -> Finding:
    return Finding(topic, f"{problem} What to do: {advice}", "caution")
