# From the matrix to clusters, and the evidence for them.


rule som:
    """Train a self-organising map."""
    input:
        coded=made_by("transform"),
    output:
        directory("intermediate/{dataset}/som/{job}"),
    log:
        "logs/{dataset}/som/{job}.log",
    threads: 2
    resources:
        mem_mb=scaled(1000, 8),
        runtime=scaled(10, 0.1),
        local_jobs=1,
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule cluster:
    """Fit an analysis at each k."""
    input:
        coded=made_by("transform"),
        som=made_by("som"),
        located=made_by("locate"),
    output:
        directory("intermediate/{dataset}/cluster/{job}"),
    log:
        "logs/{dataset}/cluster/{job}.log",
    threads: SEVERAL
    resources:
        mem_mb=scaled_for_fits(1500, 12),
        runtime=scaled(15, 0.3),
        local_jobs=1,
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule groups:
    """Test whether the rows hold groups."""
    input:
        coded=made_by("transform"),
    output:
        directory("intermediate/{dataset}/groups/{job}"),
    log:
        "logs/{dataset}/groups/{job}.log",
    threads: 2
    resources:
        mem_mb=scaled(1500, 12),
        runtime=scaled(15, 0.3),
        local_jobs=1,
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule choose:
    """Fit the methods that suit the columns, and keep one."""
    input:
        coded=made_by("transform"),
        cleaned=made_by("clean"),
        groups=made_by("groups"),
    output:
        directory("intermediate/{dataset}/choose/{job}"),
    log:
        "logs/{dataset}/choose/{job}.log",
    threads: SEVERAL
    resources:
        mem_mb=scaled(1500, 12),
        runtime=scaled(15, 0.3),
        local_jobs=1,
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule resample:
    """Refit one shard of the halves, the bootstrap samples and the null data sets."""
    input:
        coded=made_by("transform"),
        fits=made_by("cluster"),
        picked=made_by("choose"),
        groups=made_by("groups"),
    output:
        directory("intermediate/{dataset}/resample/{job}"),
    log:
        "logs/{dataset}/resample/{job}.log",
    threads: SEVERAL
    resources:
        mem_mb=scaled_for_fits(2000, 8),
        runtime=scaled(30, 0.1),
        local_jobs=1,
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule classes:
    """Tabulate a mixture's fit at each k from 1, with the bootstrap test."""
    input:
        coded=made_by("transform"),
        fits=made_by("cluster"),
        partition=made_by("evaluate"),
    output:
        directory("intermediate/{dataset}/classes/{job}"),
    log:
        "logs/{dataset}/classes/{job}.log",
    threads: SEVERAL
    resources:
        mem_mb=scaled_for_fits(2000, 8),
        runtime=scaled(30, 0.1),
        local_jobs=1,
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule evaluate:
    """Choose k, give the verdict, and find the outliers."""
    input:
        cleaned=made_by("clean"),
        coded=made_by("transform"),
        fits=made_by("cluster"),
        picked=made_by("choose"),
        groups=made_by("groups"),
        som=made_by("som"),
        shards=made_by("resample"),
    output:
        directory("intermediate/{dataset}/evaluate/{job}"),
    log:
        "logs/{dataset}/evaluate/{job}.log",
    threads: SEVERAL
    resources:
        mem_mb=scaled_for_fits(2000, 12),
        runtime=scaled(30, 0.2),
        local_jobs=1,
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule assign:
    """Put new rows in the clusters of a model."""
    input:
        saved_model=raw_files,
        tables=made_by("ingest"),
        partitions=made_by("evaluate"),
    output:
        directory("intermediate/{dataset}/assign/{job}"),
    log:
        "logs/{dataset}/assign/{job}.log",
    threads: 2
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
