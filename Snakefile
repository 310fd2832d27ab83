# This folder is a Naismith project: the general workflow, and one rule of its own.
import sys

import naismith


include: naismith.WORKFLOW  # workflow/Snakefile, in the package's source


rule all:
    default_target: True
    input:
        rules.report.input,


# The case studies' own prose and calculations. A file named in `plan.notes` opens its study's
# section of the report.
CASE_STUDIES = Path("report/case_studies")
for study in plan.studies:
    if (CASE_STUDIES / f"{study}.md").exists():
        plan.notes[study] = layout.work / study / "notes.md"


rule case_study:
    input:
        results=lambda wildcards: plan.study_tables(wildcards.study),
        # It changes with every study, but what the notes read of it changes their results too.
        provenance=ancient(layout.provenance),
        code=sorted([*CASE_STUDIES.glob("*.py"), *CASE_STUDIES.glob("*.md")]),
    output:
        layout.work / "{study}" / "notes.md",
    log:
        layout.log("case_study", "{study}"),
    run:
        python, results = sys.executable, layout.root
        shell(
            "PYTHONPATH=report {python:q} -m case_studies"
            " {results:q} {wildcards.study:q} {output:q} > {log:q} 2>&1"
        )
