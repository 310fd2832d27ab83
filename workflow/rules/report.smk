rule conclude:
    """Write a study's findings, which are printed while the report is still being made."""
    input:
        lambda wildcards: plan.study_tables(wildcards.study),
        lambda wildcards: plan.calibrations(wildcards.study),
        layout.data_sample("{study}"),
        job=this.job("conclude"),
    output:
        layout.findings("{study}"),
    log:
        layout.log("conclude", "{study}"),
    priority: 1
    resources:
        **this.resources("conclude"),
    run:
        launch(input.job, log[0], threads)


rule describe:
    """Draw a study's figures, and write its parts of the report."""
    input:
        lambda wildcards: plan.study_tables(wildcards.study),
        lambda wildcards: plan.calibrations(wildcards.study),
        layout.data_sample("{study}"),
        job=this.job("describe"),
    output:
        layout.section("{study}"),
        directory(layout.figures("{study}")),
    log:
        layout.log("describe", "{study}"),
    threads: 2
    resources:
        **this.resources("describe"),
    run:
        launch(input.job, log[0], threads)


rule render:
    """Typeset the report with Quarto."""
    input:
        [layout.findings(study) for study in plan.studies],
        [(layout.section(study), layout.figures(study)) for study in plan.studies],
        lambda wildcards: list(plan.notes.values()),
        layout.provenance,
        job=this.job("render"),
    output:
        # If this fails the last report stays, with its banner.
        update(layout.report("{format}")),
        touch(layout.rendered("{format}")),
    log:
        layout.log("render", "{format}"),
    resources:
        **this.resources("render"),
    run:
        launch(input.job, log[0], threads)


rule verdict:
    """Once all else is written, turn a failure into a non-zero exit."""
    input:
        lambda wildcards: plan.target(wildcards.target),
        job=this.job("verdict"),
    output:
        touch(layout.passed("{target}")),
    log:
        layout.log("verdict", "{target}"),
    localrule: True
    run:
        launch(input.job, log[0], threads)
