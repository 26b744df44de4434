datasets:
  new_york_leukaemia:
    title: Leukaemia in upstate New York, 1978–1982
    description: >-
      281 census tracts in eight counties, and eleven waste sites that held trichloroethylene. Cases without a known
      tract were shared out, so counts are fractional.
    rows: places
    credits:
      - name: Leukaemia by census tract (Waller and Gotway 2004)
        publisher: Bivand, Pebesma and Gómez-Rubio, Applied Spatial Data Analysis with R
        address: https://asdar-book.org
        terms: No licence is stated.
    id: AREAKEY
    name: AREANAME
    tables:
      - &archive
        path: new_york/NY_data.zip
        url: https://asdar-book.org/datasets/NY_data.zip
        member: NY8_utm18.shp
    layers:
      waste: {<<: *archive, member: TCE.shp, kind: source, label: Waste sites}
    variables:
      PEXPOSURE: {label: Exposure to the waste sites}
      PCTAGE65P: {label: Share aged 65 or over}
      PCTOWNHOME: {label: Share who own their home}
    rates:
      leukaemia: {events: Cases, population: POP8, per: 100000, label: Leukaemia}
    # The published analyses place the tracts at these points.
    scan: {centres: [X, Y]}
    associations:
      - {outcomes: [leukaemia], exposures: [PEXPOSURE], adjust_for: [PCTAGE65P, PCTOWNHOME]}
