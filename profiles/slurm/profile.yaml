# snakemake --profile profiles/slurm, or: epiclust run --profile slurm
# Add your site's account and partition on the command line, or in a copy of this file:
#   --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 100
local-cores: 2
# Each retry doubles a job's memory and time.
retries: 2
latency-wait: 60
