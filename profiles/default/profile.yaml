# After a crash, the same command finishes the work.
rerun-incomplete: true
# Jobs are many and short, so solving for their best order takes longer than it saves.
scheduler: greedy
# A job's folder is named for its settings, code and files. Snakemake's other triggers would refit a project that moved.
rerun-triggers: [mtime]
