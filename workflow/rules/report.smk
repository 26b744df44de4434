# Figures, tables and pages, and their way into results/.
# `update` keeps Snakemake from removing a result before the job has seen whether the user has changed it. For the
# same reason no folder under results/ is an output.


rule draw:
    """Make an analysis's figures and tables: from the release for what is passed on, or else from the estimates."""
    input:
        release=made_by("disclose"),
        description=made_by("describe"),
        estimates=made_by("estimate"),
    output:
        directory("intermediate/{dataset}/draw/{job}"),
    log:
        "logs/{dataset}/draw/{job}.log",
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


rule draw_data:
    """Make the figures and tables that do not depend on the clusters."""
    input:
        release=made_by("disclose"),
        description=made_by("describe"),
        autocorrelation=made_by("autocorrelation"),
        located=made_by("locate"),
    output:
        directory("intermediate/{dataset}/draw_data/{job}"),
    log:
        "logs/{dataset}/draw_data/{job}.log",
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


rule draw_disease:
    """Show where disease is high, and list the places to go to first."""
    input:
        tallies=made_by("rates"),
        scans=made_by("scan"),
        autocorrelation=made_by("autocorrelation"),
        located=made_by("locate"),
    output:
        directory("intermediate/{dataset}/draw_disease/{job}"),
    log:
        "logs/{dataset}/draw_disease/{job}.log",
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


rule draw_comparison:
    """Set a dataset's analyses side by side."""
    input:
        release=made_by("disclose"),
        description=made_by("describe"),
        estimates=made_by("estimate"),
        compared=made_by("compare"),
    output:
        directory("intermediate/{dataset}/draw_comparison/{job}"),
    log:
        "logs/{dataset}/draw_comparison/{job}.log",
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


rule map:
    """Map an analysis."""
    input:
        release=made_by("disclose"),
        description=made_by("describe"),
        estimates=made_by("estimate"),
        located=made_by("locate"),
    output:
        directory("intermediate/{dataset}/map/{job}"),
    log:
        "logs/{dataset}/map/{job}.log",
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


rule report:
    """Gather all of a dataset's results."""
    input:
        tables=made_by("ingest"),
        cleaned=made_by("clean"),
        located=made_by("locate"),
        partitions=made_by("evaluate"),
        release=made_by("disclose"),
        description=made_by("describe"),
        estimates=made_by("estimate"),
        compared=made_by("compare"),
        nearness=made_by("nearness"),
        names=made_by("rates"),
        scans=made_by("scan"),
        disease_figures=made_by("draw_disease"),
        figures=made_by("draw"),
        data_figures=made_by("draw_data"),
        comparisons=made_by("draw_comparison"),
        maps=made_by("map"),
    output:
        report(
            directory("intermediate/{dataset}/report/{job}"),
            patterns=["{kind,figures}/{exhibit}.png", "{kind,tables}/{exhibit}.csv"],
            category="{dataset}",
            subcategory="{kind}",
        ),
    log:
        "logs/{dataset}/report/{job}.log",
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


rule publish:
    """Copy a dataset's results, with their figures, tables and models, to results/."""
    input:
        final=final_job("report.html", "summary.json", "flow.csv", "assignments.csv", "outliers.csv", "exclusions.csv"),
    output:
        page=report(update("results/{name}/report.html"), category="{name}"),
        summary=update("results/{name}/summary.json"),
        flow=report(update("results/{name}/flow.csv"), category="{name}"),
        assignments=update("results/{name}/assignments.csv"),
        outliers=update("results/{name}/outliers.csv"),
        exclusions=update("results/{name}/exclusions.csv"),
    log:
        "logs/{name}/epiclust_publish.log",
    wildcard_constraints:
        name=one_of(PLAN.reports),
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


rule publish_new_rows:
    """Copy the clusters of new rows to results/."""
    input:
        final=final_job("assignments.csv", "exclusions.csv", "flow.csv"),
    output:
        assignments=update("results/{name}/assignments.csv"),
        exclusions=update("results/{name}/exclusions.csv"),
        flow=update("results/{name}/flow.csv"),
    log:
        "logs/{name}/epiclust_publish.log",
    wildcard_constraints:
        name=one_of(PLAN.assigned),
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


rule index:
    """List every dataset under results/, with its verdicts."""
    input:
        summaries=summaries,
    output:
        update("results/index.html"),
    log:
        "logs/epiclust_index.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=300,
    params:
        order=index_order,
    message:
        "{params.order.message}"
    shell:
        RUN


rule link:
    """Give a job's current folder a path without the digest. Every job also does this for itself."""
    input:
        version=current_version,
    output:
        directory("intermediate/{dataset}/{stage}/{label}"),
    log:
        "logs/{dataset}/{stage}/{label}.epiclust_link.log",
    wildcard_constraints:
        dataset=one_of({job.dataset for job in PLAN.jobs.values()}),
        stage="[^/]+",
        label=f"(?!{VERSION}$)[^/]+",
    localrule: True
    shell:
        'ln -sfn -- "$(basename {input.version:q})" {output:q} 2>{log:q}'
