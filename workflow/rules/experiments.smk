# Simulation studies and timed comparisons.


rule simulate:
    """Score the methods on one shard of simulated data sets."""
    output:
        directory("intermediate/{dataset}/simulate/{job}"),
    log:
        "logs/{dataset}/simulate/{job}.log",
    threads: SEVERAL
    resources:
        mem_mb=scaled(1000, 0),
        runtime=scaled(10, 1),
        local_jobs=1,
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule summarise_simulation:
    """Gather the shards' scores."""
    input:
        shards=made_by("simulate"),
    output:
        directory("intermediate/{dataset}/summarise_simulation/{job}"),
    log:
        "logs/{dataset}/summarise_simulation/{job}.log",
    priority: FIRST
    localrule: True
    threads: 1
    resources:
        mem_mb=scaled(1000, 8),
        runtime=scaled(10, 0.02),
        local_jobs=1,
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule time_methods:
    """Time the variants of k-means and of the map, with no other job on the same cores."""
    input:
        coded=made_by("transform"),
    output:
        directory("intermediate/{dataset}/time_methods/{job}"),
    log:
        "logs/{dataset}/time_methods/{job}.log",
    threads: SEVERAL
    resources:
        mem_mb=scaled(1500, 12),
        runtime=scaled(20, 1),
        local_jobs=available_cores(),
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule publish_experiment:
    """Copy an experiment's page, figures and tables to results/."""
    input:
        final=final_job("report.html"),
    output:
        page=update("results/{name}/report.html"),
    log:
        "logs/{name}/epiclust_publish.log",
    wildcard_constraints:
        name=one_of(PLAN.simulations | PLAN.comparisons),
    localrule: True
    threads: 1
    resources:
        mem_mb=300,
    params:
        order=publish_order,
    message:
        "{params.order.message}"
    shell:
        RUN
