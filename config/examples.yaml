# What `snakemake` runs when it is given no config. All the data are synthetic, with planted clusters.
datasets:
  example_lead:
    title: Blood lead and the age of housing in an invented city
    description: >-
      2,605 areas with the 16 dimensions of Oyana (2010). Four kinds of neighbourhood were planted,
      and 12 areas by the lake with more lead than their housing suggests. Severe cases are three times as common
      within 1.5 km of one point.
    synthetic: true
    rows: places
    id: area
    tables: [example:blood_lead/blood_lead.csv, example:blood_lead/housing.csv]
    geometry: example:blood_lead/areas.gpkg
    layers:
      lake: {path: example:blood_lead/lake.gpkg, kind: water, label: Lake}
      roads: {path: example:blood_lead/roads.gpkg, label: Major roads}
    variables:
      children: {label: Children}
      built_pre1935: {label: Homes from before 1935}
      built_1935: {label: Homes from 1935–39}
      built_1940: {label: Homes from the 1940s}
      built_1950: {label: Homes from the 1950s}
      built_1960: {label: Homes from the 1960s}
      built_1970: {label: Homes from the 1970s}
      built_1980: {label: Homes from the 1980s}
      built_1990: {label: Homes from 1990–94}
      built_1995: {label: Homes from 1995–99}
      median_year: {label: Median year built}
      lead_1997: {formula: 100 * elevated_1997 / tested_1997, label: Lead in 1997 (%)}
      lead_2000: {formula: 100 * elevated_2000 / tested_2000, label: Lead in 2000 (%)}
      lead_2003: {formula: 100 * elevated_2003 / tested_2003, label: Lead in 2003 (%)}
      east: {formula: easting() / 1000, label: Easting (km)}
      north: {formula: northing() / 1000, label: Northing (km)}
    features: [children, built_pre1935, built_1935, built_1940, built_1950, built_1960, built_1970, built_1980,
               built_1990, built_1995, median_year, lead_1997, lead_2000, lead_2003, east, north]
    rates:
      in_1997: {events: elevated_1997, population: tested_1997, label: Elevated blood lead, year: 1997}
      in_2000: {events: elevated_2000, population: tested_2000, label: Elevated blood lead, year: 2000}
      in_2003: {events: elevated_2003, population: tested_2003, label: Elevated blood lead, year: 2003}
      severe: {events: severe, population: children, per: 1000, label: Severe lead poisoning}
    scan: {connected: false}
    buffer: 500
    analyses:
      main: {method: fes_kmeans, k: 4, via_som: true}

  example_asthma:
    title: Asthma near roads and pollution sources in an invented city
    description: 4,910 cases and controls in four planted neighbourhoods, clustered on place and exposure.
    synthetic: true
    path: example:asthma/people.csv
    id: person
    geometry: {x: x, y: y, crs: "EPSG:32728"}
    layers:
      roads: {path: example:asthma/roads.gpkg, label: Major roads, near: 1000}
      works: {path: example:asthma/sites.gpkg, where: kind == "works", kind: source, label: Works, near: 1000}
      dust: {path: example:asthma/sites.gpkg, where: kind == "particulates", kind: source, label: Particulates, near: 1000}
    variables:
      case: {formula: status == "case", label: Asthma}
      near_road: {formula: distance_to("roads") <= 1000, label: Near a road}
      near_works: {formula: distance_to("works") <= 1000, label: Near the works}
      near_dust: {formula: distance_to("dust") <= 1000, label: Near particulates}
      age: {label: Age}
    features: [x, y, near_road, near_works, near_dust]
    case_control: {case: case, exposures: [near_road, near_works, near_dust]}
    adjust_for: [age]
    buffer: 250
    analyses:
      main: {method: fes_kmeans, k: 4, via_som: true}

  example_points:
    title: 36,000 points in ten touching clusters
    synthetic: true
    rows: places
    path: example:points/points.csv
    features: [x, y]
    coding: none
    som: {shape: [16, 16]}
    analyses:
      main: {method: fes_kmeans, k: [8, 9, 10, 11, 12], via_som: true}

  example_survey:
    title: Risk factors in an invented health survey
    description: Shaped like NHANES, with its refusal codes, skip patterns and design. Three kinds of adult were planted.
    synthetic: true
    id: SEQN
    tables:
      - example:risk_factors/DEMO.xpt
      - example:risk_factors/QUEST.xpt
      - example:risk_factors/EXAM.xpt
      - example:risk_factors/DIET.xpt
    population: {keep: RIDAGEYR >= 20, reason: Under 20 years old}
    filters:
      - {drop: RIDSTATR == 1, reason: Not examined}
    survey: {weight: WTMEC2YR, strata: SDMVSTRA, units: SDMVPSU}
    variables:
      SMQ020: {missing: [7, 9]}
      SMQ040: {missing: [7, 9]}
      smoking:
        formula: 0 if SMQ020 == 2 else 4 - SMQ040
        label: Smoking
        categories: {0: never, 1: former, 2: some days, 3: daily}
        ordered: true
        domain: habits
      ALQ130: {label: Drinks a day, missing: [77, 99], skips: [{when: ALQ110 == 2, value: 0}], domain: habits}
      PAQ480: {label: Television (hours), recode: {6: 0, 0: 0.5}, domain: habits}
      BMXBMI: {label: Body mass index, domain: body}
      BPXSAR: {label: Systolic pressure, domain: body}
      LBXBPB: {label: Blood lead, domain: body}
      DRXTFIBE: {label: Fibre, risk: low, domain: diet}
      DRXTVC: {label: Vitamin C, risk: low, domain: diet}
      DRXTSFAT: {label: Saturated fat, domain: diet}
      RIDAGEYR: {label: Age}
      female: {formula: RIAGENDR == 2, label: Female}
      heart_disease: {formula: MCQ160C == 1, label: Heart disease}
    features: [smoking, ALQ130, PAQ480, BMXBMI, BPXSAR, LBXBPB, DRXTFIBE, DRXTVC, DRXTSFAT]
    coding: range
    outcomes: [heart_disease]
    adjust_for: [RIDAGEYR, female]
    cross_tables: [smoking]
    analyses:
      main: {method: flexible}
      classes: {method: latent_class, coding: risk}

  example_diet:
    like: idefics
    title: Dietary patterns in invented children
    description: 2,014 children answer 45 questions shaped like those of IDEFICS. Three diets were planted.
    synthetic: true
    credits: []
    tables: [example:food_questionnaire/children.csv]
    analyses:
      two_part: null
