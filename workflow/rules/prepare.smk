# From raw files to the matrix that a method clusters.


rule download:
    """Fetch a URL. A file that the user has put in its place is used as it is."""
    output:
        update("downloads/{key}/{file}"),
    log:
        "logs/downloads/{key}/{file}.log",
    wildcard_constraints:
        key=one_of(FIRST_ORDERS.keys_to_fetch()),
    localrule: True
    threads: 1
    resources:
        mem_mb=300,
    params:
        order=download_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule example:
    """Write the raw files of a synthetic example."""
    output:
        directory("intermediate/{dataset}/example/{job}"),
    log:
        "logs/{dataset}/example/{job}.log",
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


rule ingest:
    """Read one raw file into a table."""
    input:
        raw=raw_files,
        download=made_by("download"),
        example=made_by("example"),
    output:
        directory("intermediate/{dataset}/ingest/{job}"),
    log:
        "logs/{dataset}/ingest/{job}.log",
    priority: FIRST
    group:
        "prepare"
    threads: lambda wildcards: 2 if job_of(wildcards).megabytes > LARGE_FILE_MEGABYTES else 1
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


rule locate:
    """Put the rows and the layers on one plane."""
    input:
        tables=made_by("ingest"),
    output:
        directory("intermediate/{dataset}/locate/{job}"),
    log:
        "logs/{dataset}/locate/{job}.log",
    priority: FIRST
    group:
        "prepare"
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


rule clean:
    """Join the tables, derive the variables, exclude rows and fill gaps."""
    input:
        tables=made_by("ingest"),
        places=made_by("locate"),
    output:
        directory("intermediate/{dataset}/clean/{job}"),
    log:
        "logs/{dataset}/clean/{job}.log",
    group:
        "prepare"
    threads: 2
    resources:
        mem_mb=scaled(1000, 8),
        runtime=scaled(10, 0.2),
        local_jobs=1,
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule transform:
    """Code the features as a matrix."""
    input:
        cleaned=made_by("clean"),
    output:
        directory("intermediate/{dataset}/transform/{job}"),
    log:
        "logs/{dataset}/transform/{job}.log",
    priority: FIRST
    group:
        "prepare"
    threads: 1
    resources:
        mem_mb=scaled(500, 5),
        runtime=scaled(10, 0.02),
        local_jobs=1,
    params:
        order=stage_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule describe:
    """Work out the variables that describe the clusters."""
    input:
        tables=made_by("ingest"),
        places=made_by("locate"),
        cleaned=made_by("clean"),
    output:
        directory("intermediate/{dataset}/describe/{job}"),
    log:
        "logs/{dataset}/describe/{job}.log",
    priority: FIRST
    group:
        "prepare"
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
