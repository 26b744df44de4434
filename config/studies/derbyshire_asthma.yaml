datasets:
  derbyshire_asthma:
    title: Childhood asthma near roads and industry in North Derbyshire
    description: >-
      215 children with asthma and 1,076 without, clustered on where they live and on whether that is within
      1,000 m of a road or a source. Asthma itself is not clustered on, so that it can be compared between
      clusters. The files have no coordinate system; their scale is inferred from the published distances.
    credits:
      - name: North Derbyshire asthma study (Diggle and Rowlingson 1994)
        publisher: Bivand, Pebesma and Gómez-Rubio, Applied Spatial Data Analysis with R
        address: https://asdar-book.org
        terms: Made available in anonymised form by permission of Peter Diggle.
    tables:
      - &archive
        path: derbyshire/north_derby_asthma.zip
        url: https://asdar-book.org/datasets/north_derby_asthma.zip
        member: spasthma.shp
    geometry: {metres_per_unit: 24247}
    layers:
      boundary: {<<: *archive, member: spbdry.shp, kind: boundary, label: Study area, near: 1000}
      roads: {<<: *archive, member: sproads.shp, label: Main roads, near: 1000}
      coking: &source
        <<: *archive
        member: spsrc.shp
        where: 'Source == "S1: coking works"'
        kind: source
        label: Coking works
        near: 1000
      chemical: {<<: *source, where: 'Source == "S2: chemical plant"', label: Chemical plant}
      waste: {<<: *source, where: 'Source == "S3: waste treatment centre"', label: Waste treatment centre}
    variables:
      Age: {missing: [0], label: Age}
      Gender: {missing: [0, 9], label: Sex code}
      HayFever: {label: Hay fever}
      Nsmokers: {label: Smokers at home}
      case: {formula: Asthma == "case", label: Asthma}
      east: {formula: easting(), label: Easting}
      north: {formula: northing(), label: Northing}
      near_road: {formula: distance_to("roads") <= 1000, label: Near a road}
      near_coking: {formula: distance_to("coking") <= 1000, label: Near the coking works}
      near_waste: {formula: distance_to("waste") <= 1000, label: Near the waste centre}
      near_chemical:
        formula: distance_to("chemical") <= 1000
        label: Near the chemical plant
        reason: No child lives within 1,000 m of it
      km_to_chemical: {formula: distance_to("chemical") / 1000, label: Distance to the chemical plant (km)}
    features: [east, north, near_road, near_coking, near_waste]
    case_control: {case: case, exposures: [near_road, near_coking, near_waste]}
    adjust_for: [Age, Gender, HayFever, Nsmokers]
    describe: [km_to_chemical]
    buffer: 500
    analyses:
      main: {method: fes_kmeans, via_som: true}
