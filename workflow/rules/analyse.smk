# What the clusters have to do with place, and with each other.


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
        cleaned=made_by("clean"),
        coded=made_by("transform"),
        fits=made_by("cluster"),
        partitions=made_by("evaluate"),
        places=made_by("locate"),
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


rule autocorrelation:
    """Measure and map Moran's I."""
    input:
        cleaned=made_by("clean"),
        described=made_by("describe"),
        places=made_by("locate"),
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
        cleaned=made_by("clean"),
        described=made_by("describe"),
        fits=made_by("cluster"),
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
