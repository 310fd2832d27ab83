rule describe:
    """Draw a study's figures, and write its findings and its section."""
    input:
        lambda wildcards: plan.study_tables(wildcards.study),
        layout.data_sample("{study}"),
        job=job("describe"),
    output:
        layout.section("{study}"),
        directory(layout.figures("{study}")),
    log:
        layout.log("describe", "{study}"),
    shell:
        STEP


rule render:
    """Typeset the report with Quarto."""
    input:
        [(layout.section(study), layout.figures(study)) for study in plan.studies],
        lambda wildcards: list(plan.notes.values()),
        layout.provenance,
        job=job("render"),
    output:
        layout.report("{format}"),
    log:
        layout.log("render", "{format}"),
    shell:
        STEP


rule verdict:
    input:
        lambda wildcards: plan.target(wildcards.target),
        job=job("verdict"),
    output:
        touch(layout.passed("{target}")),
    log:
        layout.log("verdict", "{target}"),
    """Once all else is written, turn a failed fit into a non-zero exit."""
    localrule: True
    shell:
        STEP
