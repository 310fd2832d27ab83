"""One finding."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    topic: str
    text: str  # plain, so that it prints in a terminal too
    kind: Literal["answer", "note", "caution", "failure"] = "note"
