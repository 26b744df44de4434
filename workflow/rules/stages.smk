# One rule for each stage in epiclust.plan.jobs.STAGES, which lists their threads, memory and time.
# A job's folder is named for a digest of its settings, its code and its raw files, so a change to any of
# them asks for a new folder. No file of the user's is an output, nor even an input.

for name, stage in STAGES.items():

    rule:
        name:
            name
        input:
            PLAN.inputs(name),
        output:
            main=directory(f"{INTERMEDIATE}/{{dataset,[^/]+}}/{name}/{{job,[^/]+}}"),
        log:
            f"logs/{{dataset}}/{name}/{{job}}.log",
        # Jobs of one thread go first, since those of several can take up whatever cores are left idle.
        priority: int(stage.threads == 1)
        group:
            stage.group
        localrule: stage.local
        conda:
            "../envs/epiclust.yaml"
        threads: stage.threads
        resources:
            mem_mb=PLAN.resource(name, "memory"),
            runtime=PLAN.resource(name, "minutes"),
            local_jobs=available_cores() if stage.alone else 1,
        params:
            instructions=untracked(PLAN.instructions(name)),
        message:
            f"{{wildcards.dataset}}: {name} {{wildcards.job}}"
        shell:
            RUN
