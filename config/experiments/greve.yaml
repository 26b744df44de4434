# The simulation of Greve et al. (2015), at the paper's size. It gives no cluster counts or sizes: these are ours.
simulations:
  greve:
    geometries: [spheres, ellipsoids, cubes]
    separation: -0.1
    variables: 20
    clusters: 4
    sizes: [50, 200]
    methods: [gmm, kmeans, ward]
    starts: 1000
    replicates: 10000
    shard_size: 250
