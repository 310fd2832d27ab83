BIN := .venv/bin
READY := .venv/.ready

.PHONY: report test lint benchmark environment

report: $(READY)
	$(BIN)/snakemake --cores 4

test: $(READY)
	$(BIN)/pytest --numprocesses 2

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt --check Snakefile workflow
	$(BIN)/lint-imports

benchmark: $(READY) benchmarks/.peers/.ready
	$(BIN)/python benchmarks/run.py $(CASES)

environment: $(READY)

$(READY): environment.yml requirements.txt pyproject.toml
	sh scripts/environment.sh
	$(BIN)/python -m naismith.quarto
	touch $@

benchmarks/.peers/.ready: benchmarks/environment.yml
	sh scripts/environment.sh benchmarks/.peers benchmarks/environment.yml
	touch $@
