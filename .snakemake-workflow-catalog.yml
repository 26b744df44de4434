usage:
  mandatory-flags:
    desc: Install the package first (`pip install .`), into the environment that runs Snakemake.
  software-stack-deployment:
    conda: false
  report: true
