# The simulation of Greve et al. (2015), at the paper's size. It gives no cluster counts or sizes: these are ours.
simulations:
  greve:
    geometries: [spheres, ellipsoids, cubes]
    separation: -0.1
    variables: 20
    clusters: 4
    sizes: [50, 200]
    orientation: reflected
    methods: [gmm, kmeans, ward]
    starts: 1000
    replicates: 10000
    shard_size: 250
  # Not in the paper: the same ellipsoids turned every way, so that their variables are correlated.
  greve_turned:
    geometries: [ellipsoids]
    orientation: uniform
    replicates: 10000
    shard_size: 250
