# conda env create -f workflow/envs/epiclust.yaml && conda activate epiclust && pip install --no-deps .
name: epiclust
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - charset-normalizer==3.5.3
      - esda==2.9.0
      - filelock==4.7.0
      - geopandas==1.2.1
      - jinja2==3.1.6
      - libpysal==4.14.1
      - llvmlite==0.50.0
      - matplotlib==3.11.2
      - numba==0.68.1
      - numpy==2.4.6
      - pandas==3.1.2
      - pillow==13.0.0
      - platformdirs==4.16.0
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pygments==2.21.1
      - pyogrio==0.13.0
      - pyproj==3.7.2
      - pyreadstat==1.3.9
      - python-calamine==0.12.0
      - pyyaml==6.0.5
      - rdata==1.1.0
      - requests==2.34.2
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - shapely==2.2.0
      - snakemake==9.27.2
      - tenacity==9.2.1
      - tqdm==4.70.2
      - snakemake-executor-plugin-slurm==2.8.0
