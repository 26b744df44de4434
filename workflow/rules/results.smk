# The steps at either end, which are quick and stay on the machine that runs Snakemake.


rule download:
    output:
        main="downloads/{key}/{file}",
    log:
        "logs/downloads/{key}/{file}.log",
    localrule: True
    conda:
        "../envs/epiclust.yaml"
    threads: 1
    resources:
        mem_mb=300,
    params:
        instructions=untracked(PLAN.fetching),
    shell:
        RUN


use rule download as publish with:
    input:
        lambda wildcards: PLAN.finals[wildcards.name].output,
    output:
        main=report("results/{name}/report.html", category="{name}"),
        summary="results/{name}/summary.json",
        flow=report("results/{name}/flow.csv", category="{name}"),
        assignments="results/{name}/assignments.csv",
        outliers="results/{name}/outliers.csv",
        exclusions="results/{name}/exclusions.csv",
        figures=report(
            directory("results/{name}/figures"), patterns=["{figure}.png"], category="{name}", subcategory="Figures"
        ),
        tables=report(
            directory("results/{name}/tables"), patterns=["{table}.csv"], category="{name}", subcategory="Tables"
        ),
        models=directory("results/{name}/models"),
    log:
        "logs/{name}/publish.log",
    wildcard_constraints:
        name=one_of(PLAN.reports),
    params:
        instructions=untracked(lambda wildcards: PLAN.publishing(wildcards.name)),


use rule publish as publish_new_rows with:
    output:
        main="results/{name}/assignments.csv",
        exclusions="results/{name}/exclusions.csv",
        flow="results/{name}/flow.csv",
    wildcard_constraints:
        name=one_of(PLAN.assigned),


use rule publish as publish_experiment with:
    output:
        main="results/{name}/report.html",
        figures=directory("results/{name}/figures"),
        tables=directory("results/{name}/tables"),
    wildcard_constraints:
        name=one_of(PLAN.simulations | PLAN.comparisons),


use rule download as index with:
    input:
        [job.output for job in PLAN.reports.values()],
    output:
        main="results/index.html",
    log:
        "logs/index.log",
    params:
        instructions=untracked(lambda wildcards: PLAN.indexing()),
