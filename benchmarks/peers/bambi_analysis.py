"""bambi_analysis.py DATA: fit, summarise, plot and compare, and write a page for Quarto."""

import sys
from pathlib import Path

import arviz as az
import bambi as bmb
import pandas as pd

data, fits, page = pd.read_csv(sys.argv[1]), {}, ["# Hill races"]
for family in ("gaussian", "t"):
    model = bmb.Model("time ~ dist + climb", data, family=family)
    fit = fits[family] = model.fit(chains=4, random_seed=1, progressbar=False)
    model.compute_log_likelihood(fit)
    model.predict(fit, kind="response")
    page += [f"## {family}", f"```\n{az.summary(fit).head(4).to_string()}\n```"]
    for plot in (az.plot_trace_dist, az.plot_ppc_dist):
        options = {"var_names": "~mu"} if plot is az.plot_trace_dist else {}
        plot(fit, **options).savefig(figure := f"{family}-{plot.__name__}.png")
        page.append(f"![]({figure})")
page.append(f"```\n{az.compare(fits).to_string()}\n```")
Path("report.qmd").write_text("\n\n".join(page))
