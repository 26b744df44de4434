# The clusters in numbers: their profiles and outcomes, what they have to do with place and with each other, and
# what of that may be passed on.


rule estimate:
    """Estimate an analysis's profiles, outcomes and rates."""
    input:
        description=made_by("describe"),
        coded=made_by("transform"),
        picked=made_by("choose"),
        som=made_by("som"),
        class_table=made_by("classes"),
        partitions=made_by("evaluate"),
        assigned=made_by("assign"),
        cleaned=made_by("clean"),
        original=made_by("estimate"),
        located=made_by("locate"),
    output:
        directory("intermediate/{dataset}/estimate/{job}"),
    log:
        "logs/{dataset}/estimate/{job}.log",
    priority: FIRST
    group:
        "present"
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


rule patterns:
    """Find the spatial patterns from which random maps are drawn."""
    input:
        cleaned=made_by("clean"),
        places=made_by("locate"),
    output:
        directory("intermediate/{dataset}/patterns/{job}"),
    log:
        "logs/{dataset}/patterns/{job}.log",
    threads: 2
    resources:
        mem_mb=scaled(3000, 8),
        runtime=scaled(10, 0.02),
        local_jobs=1,
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule nearness:
    """Test whether clusters lie nearer to a layer than those of random maps do."""
    input:
        coded=made_by("transform"),
        fits=made_by("cluster"),
        picked=made_by("choose"),
        partition=made_by("evaluate"),
        located=made_by("locate"),
        patterns=made_by("patterns"),
    output:
        directory("intermediate/{dataset}/nearness/{job}"),
    log:
        "logs/{dataset}/nearness/{job}.log",
    threads: SEVERAL
    resources:
        mem_mb=scaled_for_fits(2000, 8),
        runtime=scaled(20, 0.1),
        local_jobs=1,
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule rates:
    """Count each rate's events and people by place, and rank the places."""
    input:
        tables=made_by("ingest"),
        located=made_by("locate"),
    output:
        directory("intermediate/{dataset}/rates/{job}"),
    log:
        "logs/{dataset}/rates/{job}.log",
    priority: FIRST
    threads: 1
    resources:
        mem_mb=scaled(2000, 16),
        runtime=scaled(10, 0.02),
        local_jobs=1,
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule scan_shard:
    """Search one share of the scans' random maps."""
    input:
        tallies=made_by("rates"),
        located=made_by("locate"),
    output:
        directory("intermediate/{dataset}/scan_shard/{job}"),
    log:
        "logs/{dataset}/scan_shard/{job}.log",
    threads: SEVERAL
    resources:
        mem_mb=scaled(2000, 8),
        runtime=scaled(30, 0.2),
        local_jobs=1,
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule scan:
    """Find the disease clusters, and test for risk near sources."""
    input:
        tallies=made_by("rates"),
        located=made_by("locate"),
        shards=made_by("scan_shard"),
    output:
        directory("intermediate/{dataset}/scan/{job}"),
    log:
        "logs/{dataset}/scan/{job}.log",
    threads: SEVERAL
    resources:
        mem_mb=scaled(2000, 8),
        runtime=scaled(30, 0.2),
        local_jobs=1,
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule autocorrelation:
    """Measure Moran's I."""
    input:
        cleaned=made_by("clean"),
        description=made_by("describe"),
        tallies=made_by("rates"),
        located=made_by("locate"),
    output:
        directory("intermediate/{dataset}/autocorrelation/{job}"),
    log:
        "logs/{dataset}/autocorrelation/{job}.log",
    priority: FIRST
    group:
        "present"
    threads: 1
    resources:
        mem_mb=scaled(2000, 8),
        runtime=scaled(10, 0.02),
        local_jobs=1,
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule compare:
    """Compare a dataset's analyses."""
    input:
        fits=made_by("cluster"),
        picked=made_by("choose"),
        partitions=made_by("evaluate"),
    output:
        directory("intermediate/{dataset}/compare/{job}"),
    log:
        "logs/{dataset}/compare/{job}.log",
    priority: FIRST
    group:
        "present"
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


rule disclose:
    """For people: decide what may be passed on, of all the estimates together."""
    input:
        description=made_by("describe"),
        estimates=made_by("estimate"),
        compared=made_by("compare"),
        scans=made_by("scan"),
        located=made_by("locate"),
    output:
        directory("intermediate/{dataset}/disclose/{job}"),
    log:
        "logs/{dataset}/disclose/{job}.log",
    priority: FIRST
    group:
        "present"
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
