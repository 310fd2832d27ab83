rule replicate:
    """Simulate one batch of data sets from a model's prior, and refit it to each."""
    input:
        layout.designs("{study}"),
        job=this.job("replicate"),
    output:
        layout.batch("{study}", "{model}", "{batch}"),
    log:
        layout.log("replicate", "{study}", "{model}", "{batch}"),
    resources:
        **this.resources("replicate"),
    run:
        launch(input.job, log[0], threads)


rule calibrate:
    """Test that the ranks from all the batches are uniform."""
    input:
        lambda wildcards: plan.batches(wildcards.study, wildcards.model),
        layout.designs("{study}"),
        job=this.job("calibrate"),
    output:
        layout.calibration("{study}", "{model}"),
    log:
        layout.log("calibrate", "{study}", "{model}"),
    resources:
        **this.resources("calibrate"),
    run:
        launch(input.job, log[0], threads)
