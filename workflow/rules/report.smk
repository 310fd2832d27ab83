rule describe:
    """Draw a study's figures, and write its findings and its section."""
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
