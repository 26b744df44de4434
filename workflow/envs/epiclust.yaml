# From the top of a checkout: conda env create -f workflow/envs/epiclust.yaml && conda activate epiclust
name: epiclust
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint ../../constraints.txt
      - ../..[slurm]
