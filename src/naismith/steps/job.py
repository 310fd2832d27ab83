"""A job file, as a step sees it."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from naismith.config.model import ModelSettings
from naismith.layout import Layout, atomic_write


@dataclass(frozen=True)
class Job:
    content: dict[str, Any]
    threads: int
    file: Path

    @classmethod
    def read(cls, path: Path, threads: int) -> "Job":
        return cls(json.loads(path.read_bytes()), threads, path)

    def __getitem__(self, key: str) -> Any:
        return self.content[key]

    @property
    def step(self) -> str:
        return self["step"]

    @property
    def layout(self) -> Layout:
        return Layout(Path(self["output"]))

    @cached_property
    def models(self) -> dict[str, ModelSettings]:
        return {name: ModelSettings.parse(written) for name, written in self["models"].items()}

    def study_file(self, name: str) -> Path:
        return self.layout.study_file(self["study"], name)

    def model_file(self, name: str) -> Path:
        return self.layout.model_file(self["study"], self["model"], name)


def write_json(content: Any, path: Path) -> None:
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    with atomic_write(path) as partial:
        partial.write_text(text + "\n", encoding="utf-8")
