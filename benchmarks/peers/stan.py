"""stan.py PEER DRAWS SEED FOLDER: CmdStan's NUTS, timed by its own clock."""

import json
import re
import shutil
import sys
from pathlib import Path

import cmdstanpy
import numpy as np
import pandas as pd

name, draws, seed, folder = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4])
data = json.loads((folder / "data.json").read_text())
n, p = np.shape(data["x"])
codes, edges = np.add(data.get("codes", [-1] * n), 1), np.add(data.get("edges", []), 1)
inputs = {"n": n, "p": p, "levels": codes.max(), "edge_count": len(edges), "codes": codes}
inputs |= {key: data[key] for key in ("x", "y", "width")}
inputs |= {
    "family": ["normal", "cauchy", "student_t", "bernoulli", "poisson"].index(data["family"]) + 1,
    "latent": ["none", "groups", "sites", "areas"].index(data["latent"]),
    "has_precision_prior": int(bool(data["precision_prior"])),
    "precision_prior": data["precision_prior"] or [1, 1],
    "range_prior": data.get("range_prior", [0, 1]),
    "exposure": data["offset"],
    "counts": np.array(data["y"], int),
    "edges": edges.reshape(-1, 2).T.astype(int),
    "sites": len(data.get("distances", [])),
    "distances": data.get("distances", []),
    "scaling": data.get("scaling", 1),
}
if not (source := folder / "model.stan").exists():
    shutil.copy(Path(__file__).with_name(source.name), source)
fit = cmdstanpy.CmdStanModel(stan_file=source, stanc_options={"O1": True}).sample(
    inputs,
    chains=1,
    seed=seed,
    iter_warmup=1000 if draws > 2000 else 400,
    iter_sampling=draws,
    metric="dense_e" if "dense" in name else "diag_e",
    show_progress=False,
)
columns, wanted = fit.draws_pd(), ["beta", "sigma", "nu", "sd_", "range", "mixing"]
found = pd.concat([columns.filter(regex=rf"^{name}\[") for name in wanted], axis=1)
found.to_csv(folder / "draws.csv", index=False)
log = Path(fit.runset.stdout_files[0]).read_text()
(folder / "seconds.txt").write_text(re.findall(r"([\d.]+) seconds \(Total\)", log)[0])
