rule prepare:
    """Read and clean a study's data, and build the design of each formula."""
    input:
        job=this.job("prepare"),
    output:
        layout.designs("{study}"),
        layout.data_sample("{study}"),
        layout.study_file("{study}", "data.json"),
    log:
        layout.log("prepare", "{study}"),
    resources:
        **this.resources("prepare"),
    run:
        launch(input.job, log[0], threads)


rule fit:
    """Run one sampler's chains until they converge."""
    input:
        layout.designs("{study}"),
        job=this.job("fit"),
    output:
        layout.draws("{study}", "{model}", "{sampler}"),
    log:
        layout.log("fit", "{study}", "{model}", "{sampler}"),
    threads: this.threads("fit")
    resources:
        **this.resources("fit"),
    run:
        launch(input.job, log[0], threads)


rule diagnose:
    """Give a model its verdict, summary, effects, outliers, evidence and predictive checks."""
    input:
        lambda wildcards: plan.draws(wildcards.study, wildcards.model),
        layout.designs("{study}"),
        job=this.job("diagnose"),
    output:
        layout.diagnosis("{study}", "{model}"),
    log:
        layout.log("diagnose", "{study}", "{model}"),
    threads: this.threads("diagnose")
    resources:
        **this.resources("diagnose"),
    run:
        launch(input.job, log[0], threads)


rule predict:
    """Predict a study's new rows."""
    input:
        lambda wildcards: plan.draws(wildcards.study, wildcards.model),
        layout.model_file("{study}", "{model}", "model.json"),
        job=this.job("predict"),
    output:
        layout.receipt("predict", "{study}", "{model}"),
    log:
        layout.log("predict", "{study}", "{model}"),
    threads: this.threads("predict")
    resources:
        **this.resources("predict"),
    run:
        launch(input.job, log[0], threads)


rule resample:
    """Bootstrap the statistics of a study's column."""
    input:
        layout.designs("{study}"),
        job=this.job("resample"),
    output:
        layout.bootstrap("{study}"),
    log:
        layout.log("resample", "{study}"),
    resources:
        **this.resources("resample"),
    run:
        launch(input.job, log[0], threads)
