rule prepare:
    """Read and clean a study's data, and build the design of each formula."""
    input:
        job=job("prepare"),
    output:
        layout.designs("{study}"),
        layout.sweeps("{study}"),
        layout.data_sample("{study}"),
        layout.study_file("{study}", "data.json"),
    log:
        layout.log("prepare", "{study}"),
    shell:
        STEP


rule fit:
    """Run one sampler's chains until they converge."""
    input:
        layout.designs("{study}"),
        job=job("fit"),
    output:
        layout.draws("{study}", "{model}", "{sampler}"),
    log:
        layout.log("fit", "{study}", "{model}", "{sampler}"),
    threads: 2
    shell:
        STEP


rule diagnose:
    """Give a model its verdict, summary, outliers, evidence and predictive checks."""
    input:
        lambda wildcards: plan.draws(wildcards.study, wildcards.model),
        layout.designs("{study}"),
        layout.sweeps("{study}"),
        job=job("diagnose"),
    output:
        layout.diagnosis("{study}", "{model}"),
    log:
        layout.log("diagnose", "{study}", "{model}"),
    threads: 2
    shell:
        STEP


rule predict:
    """Predict a study's new rows."""
    input:
        lambda wildcards: plan.draws(wildcards.study, wildcards.model),
        layout.model_file("{study}", "{model}", "model.json"),
        job=job("predict"),
    output:
        layout.model_file("{study}", "{model}", "predictions.csv"),
    log:
        layout.log("predict", "{study}", "{model}"),
    shell:
        STEP


rule resample:
    """Bootstrap the statistics of a study's column."""
    input:
        layout.designs("{study}"),
        job=job("resample"),
    output:
        layout.bootstrap("{study}"),
    log:
        layout.log("resample", "{study}"),
    shell:
        STEP
