rule compare:
    """Rank a study's models, and refit them without the flagged rows."""
    input:
        lambda wildcards: plan.model_results(wildcards.study),
        layout.designs("{study}"),
        job=this.job("compare"),
    output:
        layout.receipt("compare", "{study}"),
    log:
        layout.log("compare", "{study}"),
    threads: this.threads("compare")
    resources:
        **this.resources("compare"),
    run:
        launch(input.job, log[0], threads)


rule follow_up:
    """Fit the models that the leading model's failed assumptions suggest."""
    input:
        lambda wildcards: plan.model_results(wildcards.study),
        layout.receipt("compare", "{study}"),
        layout.study_file("{study}", "data.json"),
        job=this.job("follow_up"),
    output:
        layout.receipt("follow_up", "{study}"),
    log:
        layout.log("follow_up", "{study}"),
    threads: this.threads("follow_up")
    resources:
        **this.resources("follow_up"),
    run:
        launch(input.job, log[0], threads)


rule vary:
    """Vary a study's priors: the whole grid is one job."""
    input:
        lambda wildcards: plan.model_results(wildcards.study),
        layout.designs("{study}"),
        job=this.job("vary"),
    output:
        layout.receipt("vary", "{study}"),
    log:
        layout.log("vary", "{study}"),
    threads: this.threads("vary")
    resources:
        **this.resources("vary"),
    run:
        launch(input.job, log[0], threads)


rule provenance:
    """Record the versions, seeds, data hashes and settings."""
    input:
        lambda wildcards: plan.tables(),
        job=this.job("provenance"),
    output:
        layout.provenance,
        layout.origin,
    log:
        layout.log("provenance"),
    localrule: True
    run:
        launch(input.job, log[0], threads)
