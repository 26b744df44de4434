datasets:
  new_mexico_brain_cancer:
    title: Brain cancer in New Mexico, 1973–1991
    description: >-
      Cases in 32 counties by year, age and sex, as in Kulldorff and others (1998). Populations are interpolated
      between 1973, 1982 and 1991.
    rows: places
    credits:
      - name: Brain cancer in New Mexico, the sample data of SaTScan
        publisher: Martin Kulldorff and Information Management Services
        address: https://github.com/scanstatistics/satscan
    id: county
    tables:
      - path: new_mexico/nm.geo
        get_from: &sample https://www.satscan.org (the sample data that come with the program)
        columns: [county, latitude, longitude]
    geometry: {longitude: longitude, latitude: latitude}
    rates:
      brain_cancer:
        label: Brain cancer
        per: 100000
        events: cases
        population: people
        time: year
        strata: [age, sex]
        standard: us_2000
        table:
          path: new_mexico/nm.cas
          get_from: *sample
          columns: [county, cases, year, age_group, sex]
          variables: {age: 5 * (age_group - 1)}
        population_table:
          path: new_mexico/nm.pop
          get_from: *sample
          columns: [county, short_year, people, age_group, sex]
          variables: {age: 5 * (age_group - 1), year: 1900 + short_year}
