rule compare:
    """Rank a study's models, and refit them without the flagged rows."""
    input:
        lambda wildcards: plan.model_results(wildcards.study),
        layout.designs("{study}"),
        job=job("compare"),
    output:
        layout.comparison("{study}"),
    log:
        layout.log("compare", "{study}"),
    shell:
        STEP


rule vary:
    """Vary a study's priors: the whole grid is one job."""
    input:
        lambda wildcards: plan.model_results(wildcards.study),
        layout.designs("{study}"),
        job=job("vary"),
    output:
        layout.sensitivity("{study}"),
    log:
        layout.log("vary", "{study}"),
    threads: 2
    shell:
        STEP


rule provenance:
    """Record the versions, seeds, data hashes and settings."""
    input:
        [plan.model_results(study) for study in plan.studies],
        job=job("provenance"),
    output:
        layout.provenance,
    log:
        layout.log("provenance"),
    shell:
        STEP
