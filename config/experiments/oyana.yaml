# For `snakemake comparison`: the timed comparison of Oyana (2010), on a million synthetic points.
datasets:
  million_points:
    synthetic: true
    rows: places
    path: example:million/points.csv
    features: [x, y]
    som: {shape: [16, 16]}
    analyses:
      main: {method: fes_kmeans, k: 10, via_som: true}
