# After a crash, the same command finishes the work.
rerun-incomplete: true
# Jobs are many and short, so solving for their best order takes longer than it saves.
scheduler: greedy
