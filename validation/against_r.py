"""Generated formulas and filters, against R's `model.matrix` and `subset`. Needs Rscript on PATH.

Each must agree with R or be refused. To agree is to use the same rows, response and offset, and as
many columns as R's matrix has rank, spanning the same space, on new rows too.

Usage: python validation/against_r.py [CASES [SEED]]
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd

from naismith.config.source import Source
from naismith.config.study import SingleModel
from naismith.errors import InputError
from naismith.model.study import prepare_study

R_SCRIPT = """
library(splines)
read <- function(path) read.csv(path, colClasses = c(day = "Date"))
data <- read("data.csv")
new <- read("new.csv")
cases <- read.delim("cases.tsv", quote = "", colClasses = "character")
save <- function(values, k, name) writeBin(as.double(t(values)), sprintf("%d.%s", k, name))
for (k in seq_len(nrow(cases))) suppressWarnings(try(silent = TRUE, {
  rows <- data
  if (cases$where[k] != "") rows <- do.call(subset, list(data, str2lang(cases$where[k])))
  frame <- model.frame(as.formula(cases$formula[k]), rows, drop.unused.levels = TRUE)
  x <- model.matrix(terms(frame), frame)
  offset <- if (is.null(model.offset(frame))) 0 else as.double(model.offset(frame))
  save(cbind(as.integer(rownames(frame)), as.double(model.response(frame)), offset, x), k, "fit")
  right <- delete.response(terms(frame))
  new_frame <- model.frame(right, new, xlev = .getXlevels(terms(frame), frame), na.action = na.fail)
  save(model.matrix(right, new_frame), k, "new")
}))
"""
# R evaluates these afresh on new rows, where Naismith freezes them.
NOT_FROZEN_IN_R = re.compile(r"\b(mean|median|sd|max|quantile)\(")
NEW_ROWS = 6


def table(count: int, seed: int, gaps: float) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {name: rng.uniform(1, 6, count).round(3) for name in ("y", "x", "z", "w")}
        | {
            "k": rng.integers(1, 5, count),
            "a": rng.choice(["p", "q", "r"], count),
            "b": rng.choice(["R&D", "u v"], count),
            "f": rng.choice(["TRUE", "FALSE"], count),
            "h": rng.choice(["TRUE", "FALSE"], count),
            "day": np.datetime64("2024-01-01") + rng.integers(0, 400, count),
        }
    )
    # Crossed with a, this leaves one cell empty.
    frame["e"] = np.where(frame["a"] == "r", "m", rng.choice(["m", "n"], count))
    for name in ("y", "z", "b", "h"):
        frame[name] = frame[name].mask(rng.random(count) < gaps)
    return frame


class Writer:
    """Random R. Operands are bracketed only now and then, so that precedence is tested."""

    def __init__(self, seed: int) -> None:
        self._random = Random(seed)

    def number(self, depth: int = 2) -> str:
        if depth == 0 or self._random.random() < 0.25:
            return self._one_of("x", "z", "w", "k", "x", "z", "f", "h")
        return self._filled(
            depth - 1,
            *("N + N", "N - N", "N * N", "N / w", "-N", "N^2", "2^-x", "(N)", "N %% 2", "N %/% 2"),
            *("log(x, 10)", "log(w, base = x + 1)", "sqrt(abs(N))", "exp(-w)", "pmin(N, 3)"),
            *("ifelse(L, N, N)", "(L)", "round(N, 1)", "floor(N)", "qlogis(x / 7)", "N - mean(x)"),
            *("N / sd(z, na.rm = TRUE)", "as.numeric(L)", "ifelse(is.na(z), 0, z)", "pi * N"),
        )

    def condition(self, depth: int = 2) -> str:
        if depth == 0 or self._random.random() < 0.2:
            return self._one_of(
                *("f", "h", "x > 3", "z <= 4", "k == 2", "k %in% c(1, 3)", "k %in% 2:4", "h == T"),
                *('a != "q"', "b == 'R&D'", 'a %in% c("p", "r")', 'b %in% "u v"', "is.na(z)"),
                *(
                    'day >= "2024-05-01"',
                    'day < as.Date("2024-11-15")',
                    "x > median(x)",
                    'k != "3"',
                ),
                *("w < quantile(w, 0.8)", "a != e"),
            )
        return self._filled(depth - 1, "L & L", "L | L", "L | L", "!L", "(L)", "N > N", "N < 4")

    def variable(self) -> str:
        if self._random.random() < 0.65:
            return self._one_of("x", "z", "w", "a", "a", "b", "e", "f", "h", "factor(k)", "day")
        return self._filled(
            2,
            *("I(N)", "I(N)", "I(L)", "log(x)", "scale(z)", "poly(w, 2)", "as.factor(k)"),
            *("poly(x, 2, raw = TRUE)", "ns(x, 3)", "ns(z, df = 2)", "bs(w, df = 5)", "(x > 3)"),
            *("bs(x, knots = c(2, 4), degree = 2)", "ns(w, knots = 3, Boundary.knots = c(2, 5))"),
            *("cut(x, c(0, 2, 4, Inf))", 'ifelse(L, "yes", "no")', "factor(k, levels = 4:1)"),
            *('relevel(factor(a), ref = "q")', "scale(x, center = FALSE)", "is.na(z)"),
        )

    def terms(self, depth: int = 2) -> str:
        if depth == 0 or self._random.random() < 0.15:
            return self.variable()
        return self._filled(
            depth - 1,
            *("R + R", "R + R", "R + R", "R:R", "R:R", "R * R", "R * R", "R / R", "R %in% R"),
            *(
                "(R + R)^2",
                "(R):R",
                "R * (R)",
                "(R) / R",
                "R + (R - 1)",
                "(a * R - a)",
                "(x * R - x)",
            ),
        )

    def formula(self) -> str:
        left = self._one_of(
            *["y"] * 6, "y - x", "y^2", "log(y) - log(w)", "y / w", "I(y > 3)", "-y"
        )
        right = self._filled(
            2,
            *["R"] * 12,
            *("0 + R", "0 + R", "R + offset(N)"),
            *("R - 1", "R + 0 + 1", "-1 + R", "R + offset(log(w))", "R - offset(w)"),
            *(". - day", ". + a:x", "z + R - z"),
        )
        return f"{left} ~ {right}"

    def where(self) -> str:
        return self.condition() if self._random.random() < 0.5 else ""

    def _one_of(self, *choices: str) -> str:
        return self._random.choice(choices)

    def _filled(self, depth: int, *templates: str) -> str:
        writers = {"N": self.number, "L": self.condition, "R": self.terms}
        return re.sub(r"\b[NLR]\b", lambda slot: writers[slot[0]](depth), self._one_of(*templates))


def verdict(folder: Path, k: int, formula: str, where: str) -> tuple[str, str]:
    request = SingleModel.parse({"formula": formula, "where": where or None})
    try:
        prepared = prepare_study(request, Source.parse(folder / "data.csv"), 0)
    except InputError as error:
        return "refused", str(error).removeprefix(f"{folder / 'data.csv'}: ")
    if not (folder / f"{k}.fit").exists():
        return "differs", "R refuses it"
    ((recipe, design),) = prepared.designs.items()
    theirs = np.fromfile(folder / f"{k}.fit")
    if not len(theirs) or len(theirs) % len(design.y):
        return "differs", "rows"
    theirs = theirs.reshape(len(design.y), -1)
    for place, name in enumerate(("rows", "y", "offset")):
        if not np.allclose(theirs[:, place], getattr(design, name)):
            return "differs", name
    x, r_x = design.x, theirs[:, 3:]
    if len(x) >= x.shape[1] and x.shape[1] != _rank(r_x):
        return "differs", f"{x.shape[1]} columns, for R's {_rank(r_x)}"
    if not _span_alike(x, r_x):
        return "differs", "column space"
    if (folder / f"{k}.new").exists() and not NOT_FROZEN_IN_R.search(formula):
        try:
            new = prepared.new_rows(recipe, Source.parse(folder / "new.csv"), 0).x
        except InputError:
            return "agrees", ""
        r_new = np.fromfile(folder / f"{k}.new").reshape(NEW_ROWS, -1)
        if not _span_alike(np.vstack([x, new]), np.vstack([r_x, r_new])):
            return "differs", "new rows"
        return "agrees", "on new rows too"
    return "agrees", ""


def _rank(x: np.ndarray) -> int:
    lengths = np.linalg.norm(x, axis=0)
    return int(np.linalg.matrix_rank(x / np.where(lengths, lengths, 1), 1e-11)) if x.size else 0


def _span_alike(one: np.ndarray, other: np.ndarray) -> bool:
    return _rank(one) == _rank(other) == _rank(np.hstack([one, other]))


def main(count: int = 600, seed: int = 0) -> None:
    writer = Writer(seed)
    cases = [(writer.formula(), writer.where()) for _ in range(count)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table(600, seed, 0.04).to_csv(folder / "data.csv", index=False, na_rep="NA")
        new = table(NEW_ROWS, seed + 1, 0).assign(e="m")
        new.loc[0, ["x", "z", "w"]] = 6.5, 0.5, 6.5  # past the ends of any spline
        new.to_csv(folder / "new.csv", index=False)
        lines = ("\t".join(case) for case in [("formula", "where"), *cases])
        (folder / "cases.tsv").write_text("\n".join(lines) + "\n")
        (folder / "cases.R").write_text(R_SCRIPT)
        subprocess.run(["Rscript", "cases.R"], cwd=folder, check=True)
        found = [verdict(folder, k, *case) for k, case in enumerate(cases, start=1)]
    for case, (outcome, detail) in zip(cases, found, strict=True):
        if outcome != "agrees":
            print(outcome, json.dumps(case), detail, sep="\t")
    counts = Counter(outcome for outcome, _ in found)
    predicted = found.count(("agrees", "on new rows too"))
    print(
        f"Of {count}: {counts['agrees']} agree ({predicted} on new rows too), "
        f"{counts['refused']} are refused, and {counts['differs']} differ."
    )
    sys.exit(counts["differs"] > 0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
