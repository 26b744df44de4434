datasets:
  chicago_lead:
    title: Childhood blood lead, housing and water service lines in Chicago
    description: >-
      The 77 community areas, clustered as in Oyana (2010) on children with 10 µg/dL or more in 1997, 2000 and
      2003, on housing by decade and on child population. That paper suspected the water service lines;
      the section on associations tests this. Housing and population date from 2010–2019.
    rows: places
    credits:
      - name: Lead poisoning by community area
        publisher: Chicago Department of Public Health, through the Chicago Health Atlas
        address: https://chicagohealthatlas.org
        terms: No licence is stated.
      - name: Boundaries, waterways and major streets
        publisher: City of Chicago
        address: https://data.cityofchicago.org
        terms: >-
          Modified here from the City's data, for whose accuracy the City makes no claim. Publish with its
          disclaimer, https://www.chicago.gov/city/en/narr/foia/data_disclaimer.html
      - name: Year structure built, American Community Survey 2010–2014 (table B25034)
        publisher: US Census Bureau, in the copy kept by Vox Media
        address: https://github.com/voxmedia/data-projects
        terms: A work of the US government.
      - name: Community Data Snapshots, 2015–2019
        publisher: Chicago Metropolitan Agency for Planning
        address: https://datahub.cmap.illinois.gov
        terms: No licence is stated.
      - name: Service lines by community area, from the City's 2025 inventory
        publisher: Inside Climate News, Grist and WBEZ
        address: https://github.com/InsideClimateNews/2025-08-chicago-lead-service-lines
        terms: No licence is stated.
    id: GEOID
    name: Name
    tables:
      - path: chicago/Chicago Health Atlas Data Download - Community areas.csv
        get_from: https://chicagohealthatlas.org/download (lead poisoning rates by community area, with standard errors)
      - path: acs/aff_download.zip
        url: https://raw.githubusercontent.com/voxmedia/data-projects/6a2c5a198c2dc2a2f0a7e4ff3dd3c385a6c9c625/vox-lead-exposure-risk/b25034-age-of-housing/aff_download.zip
        member: ACS_14_5YR_B25034_with_ann.csv
        id: GEO.id2
        rename: {HD01_VD01: homes}
        sum_through:
          path: chicago/Boundaries - Census Tracts - 2010.geojson
          url: https://data.cityofchicago.org/resource/74p9-q2aq.geojson
          small: geoid10
          large: commarea
      - path: chicago/Reference_CCAProfiles_2015_2019.csv
        get_from: https://datahub.cmap.illinois.gov (Community Data Snapshots, raw data for 2015–2019)
      - path: chicago/chicago_community_areas.csv
        url: https://raw.githubusercontent.com/InsideClimateNews/2025-08-chicago-lead-service-lines/5b3a5d647e290d7203f6854418d94ceca8e54f0c/processed_data/chicago_community_areas.csv
        id: area_num_1
    geometry:
      path: chicago/Boundaries - Community Areas (current).geojson
      url: https://data.cityofchicago.org/resource/igwz-8jzy.geojson
      id: area_numbe
    layers:
      lake:
        path: chicago/Waterways.geojson
        get_from: https://data.cityofchicago.org/Parks-Recreation/Waterways/eg9f-z3t6 (export as GeoJSON)
        where: name == "LAKE MICHIGAN"
        kind: water
        label: Lake Michigan
      roads:
        path: chicago/Major_20Streets.zip
        url: https://data.cityofchicago.org/download/ueqs-5wr6/application/zip
        where: CLASS == 1
        label: Expressways
      city:
        path: chicago/Boundaries - Community Areas (current).geojson
        url: https://data.cityofchicago.org/resource/igwz-8jzy.geojson
        kind: boundary
        label: City limits
    variables:
      # The published standard error is √(p(1 − p)/n), which gives back the number tested wherever p > 0.
      LDPPH_1997: {label: Elevated lead in 1997 (%)}
      tested_1997: round(LDPPH_1997 * (100 - LDPPH_1997) / LDPPH_1997_se ** 2)
      elevated_1997: round(tested_1997 * LDPPH_1997 / 100)
      LDPPH_2000: {label: Elevated lead in 2000 (%)}
      tested_2000: round(LDPPH_2000 * (100 - LDPPH_2000) / LDPPH_2000_se ** 2)
      elevated_2000: round(tested_2000 * LDPPH_2000 / 100)
      LDPPH_2003: {label: Elevated lead in 2003 (%)}
      tested_2003: round(LDPPH_2003 * (100 - LDPPH_2003) / LDPPH_2003_se ** 2)
      elevated_2003: round(tested_2003 * LDPPH_2003 / 100)
      UND5: {label: Children under 5}
      built_before_1940: {formula: 100 * HD01_VD10 / homes, label: Homes from before 1940 (%)}
      built_1940s: {formula: 100 * HD01_VD09 / homes, label: Homes from the 1940s (%)}
      built_1950s: {formula: 100 * HD01_VD08 / homes, label: Homes from the 1950s (%)}
      built_1960s: {formula: 100 * HD01_VD07 / homes, label: Homes from the 1960s (%)}
      built_1970s: {formula: 100 * HD01_VD06 / homes, label: Homes from the 1970s (%)}
      built_1980s: {formula: 100 * HD01_VD05 / homes, label: Homes from the 1980s (%)}
      built_1990s: {formula: 100 * HD01_VD04 / homes, label: Homes from the 1990s (%)}
      built_since_2000: {formula: 100 * (HD01_VD03 + HD01_VD02) / homes, label: Homes from 2000 on (%)}
      MED_HA: {label: Median year built}
      pct_lead: {label: Confirmed lead lines (%)}
      pct_suspected_lead: {label: Suspected lead lines (%)}
      pct_lead_plus_suspected: {label: Confirmed or suspected lines (%)}
      pct_poverty: {label: Poverty (%)}
    features: [LDPPH_1997, LDPPH_2000, LDPPH_2003, UND5, built_before_1940, built_1940s, built_1950s, built_1960s,
               built_1970s, built_1980s, built_1990s, built_since_2000, MED_HA]
    describe: [pct_lead, pct_suspected_lead, pct_poverty]
    rates:
      in_1997: {events: elevated_1997, population: tested_1997, label: Children with 10 µg/dL or more, year: 1997}
      in_2000: {events: elevated_2000, population: tested_2000, label: Children with 10 µg/dL or more, year: 2000}
      in_2003: {events: elevated_2003, population: tested_2003, label: Children with 10 µg/dL or more, year: 2003}
    associations:
      - outcomes: [LDPPH_1997, LDPPH_2000, LDPPH_2003]
        exposures: [pct_lead, pct_suspected_lead, pct_lead_plus_suspected, built_before_1940]
        adjust_for: [built_before_1940, pct_poverty]
        note: >-
          The inventory of service lines dates from 2025 and the poverty rate from 2023,
          over twenty years after the blood tests.
    analyses:
      main: {method: fes_kmeans, via_som: true}
      regions: {method: ward, contiguous: true, min_size: 1}
