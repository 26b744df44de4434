# The workflow lives where the Snakemake catalog expects it. This file lets `snakemake` find profiles/default.
include: "workflow/Snakefile"


rule main:
    default_target: True
    input:
        rules.all.input,
    localrule: True
