"""nuts.py PEER DRAWS SEED FOLDER: nutpie on a PyMC model, or NumPyro."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


def pymc_model(data: dict[str, Any]) -> tuple[Any, list[str]]:
    """Each latent term has the parameterisation that suits its data."""
    import pymc as pm

    x, y, family, latent = data["x"], data["y"], data["family"], data["latent"]
    with pm.Model() as model:
        eta = x @ pm.Normal("beta", 0, data["width"], shape=x.shape[1])
        hyper = []
        if len(data["precision_prior"]):
            hyper.append(
                pm.Deterministic("sigma", pm.Gamma("omega", *data["precision_prior"]) ** -0.5)
            )
        elif family == "normal":
            hyper.append(pm.HalfNormal("sigma", 1))
        if family == "student_t":
            hyper.append(pm.Gamma("nu", 2, 0.1))
        if latent != "none":
            hyper.append(sd := pm.HalfNormal("sd", 5 if latent == "areas" else 1))
            levels = int(data["codes"].max()) + 1
        if latent == "groups":
            eta += sd * pm.Normal("z", shape=levels)[data["codes"]]
        elif latent == "areas":
            hyper.append(mixing := pm.Beta("mixing", 0.5, 0.5))
            smooth = pm.ZeroSumNormal("smooth", 1000, shape=levels)
            steps = smooth[data["edges"][:, 0]] - smooth[data["edges"][:, 1]]
            pm.Potential("icar", -0.5 * (steps**2).sum())
            rough = (1 - mixing) ** 0.5 * pm.Normal("z", shape=levels)
            eta += sd * ((mixing / data["scaling"]) ** 0.5 * smooth + rough)[data["codes"]]
        elif latent == "sites":
            hyper.append(range_ := pm.LogNormal("range", *data["range_prior"]))
            cov = sd**2 * pm.math.exp(-data["distances"] / range_)
            if family == "poisson":
                eta = pm.MvNormal("field", eta, cov, initval=np.log(y + 0.5) - data["offset"])
        if family == "normal" and latent == "sites":
            pm.MvNormal("y", eta, cov + hyper[0] ** 2 * np.eye(len(y)), observed=y)
        elif family == "normal":
            pm.Normal("y", eta, hyper[0], observed=y)
        elif family == "cauchy":
            pm.Cauchy("y", eta, hyper[0], observed=y)
        elif family == "student_t":
            pm.StudentT("y", nu=hyper[1], mu=eta, sigma=hyper[0], observed=y)
        elif family == "bernoulli":
            pm.Bernoulli("y", logit_p=eta, observed=y)
        else:
            pm.Poisson("y", pm.math.exp(eta + data["offset"]), observed=y)
    return model, ["beta", *(variable.name for variable in hyper)]


def nutpie(data: dict[str, Any], draws: int, seed: int, is_low_rank: bool) -> tuple[Any, float]:
    import nutpie
    from described import described_model

    model, names = (described_model if "terms" in data else pymc_model)(data)
    compiled = nutpie.compile_pymc_model(model, var_names=names)
    options = {"chains": 1, "seed": seed, "progress_bar": False, "save_warmup": False}
    options["adaptation"] = "low_rank" if is_low_rank else "diag"
    nutpie.sample(compiled, draws=1, tune=2, **options)  # loads what the first call needs
    start = time.process_time()
    trace = nutpie.sample(compiled, draws=draws, **options)
    seconds = time.process_time() - start
    return np.column_stack([trace.posterior[name].to_numpy()[0] for name in names]), seconds


def numpyro(data: dict[str, Any], draws: int, seed: int) -> tuple[Any, float]:
    """For logistic regression."""
    import jax
    import numpyro
    from numpyro import distributions, infer

    numpyro.enable_x64()

    def model(x: Any, y: Any) -> None:
        beta = numpyro.sample("beta", distributions.Normal(0, data["width"]).expand([x.shape[1]]))
        numpyro.sample("y", distributions.Bernoulli(logits=x @ beta), obs=y)

    def run(key: Any, x: Any, y: Any) -> Any:
        chain = infer.MCMC(infer.NUTS(model), num_warmup=400, num_samples=draws, progress_bar=False)
        chain.run(key, x, y)
        return chain.get_samples()["beta"]

    arguments = jax.random.key(seed), data["x"], data["y"].astype(int)
    compiled = jax.jit(run).lower(*arguments).compile()
    start = time.process_time()
    return np.asarray(compiled(*arguments)), time.process_time() - start


if __name__ == "__main__":
    name, draws, seed, folder = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4])
    written = json.loads((folder / "data.json").read_text())
    data = {key: np.array(v) if isinstance(v, list) else v for key, v in written.items()}
    if name == "NumPyro":
        found, seconds = numpyro(data, draws, seed)
    else:
        found, seconds = nutpie(data, draws, seed, "low-rank" in name)
    pd.DataFrame(found).to_csv(folder / "draws.csv", index=False)
    (folder / "seconds.txt").write_text(str(seconds))
