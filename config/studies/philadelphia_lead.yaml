datasets:
  philadelphia_lead:
    title: Childhood blood lead and the age of housing in Philadelphia, 2013–2015
    description: >-
      Census tracts, clustered on the share of screened children with 5 µg/dL or more and on when their homes
      were built. The city suppresses counts of 1 to 5. Those tracts are kept, with their counts as intervals.
    rows: places
    credits:
      - name: Child blood lead levels by census tract
        publisher: Philadelphia Department of Public Health
        address: https://opendataphilly.org
        terms: City of Philadelphia licence.
      - name: Year structure built, American Community Survey 2010–2014 (table B25034)
        publisher: US Census Bureau, in the copy kept by Vox Media
        address: https://github.com/voxmedia/data-projects
        terms: A work of the US government.
    id: census_tra
    tables:
      # A copy made from the city's shapefile. The city's own GeoJSON has longer column names: `rename` them.
      - path: philadelphia/blood_lead.geojson
        url: https://raw.githubusercontent.com/Saunchnr/juliamaps.github.io/9693479/data/blood_lead.geojson
      - path: acs/aff_download.zip
        url: https://raw.githubusercontent.com/voxmedia/data-projects/6a2c5a198c2dc2a2f0a7e4ff3dd3c385a6c9c625/vox-lead-exposure-risk/b25034-age-of-housing/aff_download.zip
        member: ACS_14_5YR_B25034_with_ann.csv
        id: GEO.id2
        rename: {HD01_VD01: homes}
    filters:
      - {drop: missing(num_screen), reason: "Rate suppressed, and the number screened too"}
      - {keep: homes > 0, reason: No housing}
    variables:
      num_bll_5p:
        suppressed:
          - {when: data_redac == 1, between: [1, 5]}
          # Three redacted tracts show a rate of 0, so their counts may be 0 as well.
          - {when: data_redac == 1 and perc_5plus == 0, between: [0, 5]}
      lead: {formula: 100 * num_bll_5p / num_screen, label: Elevated blood lead (%)}
      num_screen: {label: Children screened}
      built_before_1940: {formula: 100 * HD01_VD10 / homes, label: Homes from before 1940 (%)}
      built_1940_59: {formula: 100 * (HD01_VD09 + HD01_VD08) / homes, label: Homes from 1940–59 (%)}
      built_1960_79: {formula: 100 * (HD01_VD07 + HD01_VD06) / homes, label: Homes from 1960–79 (%)}
      built_since_1980:
        formula: 100 * sum(HD01_VD05, HD01_VD04, HD01_VD03, HD01_VD02) / homes
        label: Homes from 1980 on (%)
    features: [lead, built_before_1940, built_1940_59, built_1960_79, built_since_1980]
    describe: [num_screen]
    rates:
      lead_rate: {events: num_bll_5p, population: num_screen, label: Children with 5 µg/dL or more}
    buffer: 800
    analyses:
      main: {method: fes_kmeans, via_som: true}
      housing:
        method: kmeans
        features: [built_before_1940, built_1940_59, built_1960_79, built_since_1980]
