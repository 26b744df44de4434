datasets:
  minnesota_lead:
    title: Childhood blood lead and the age of housing in Minnesota
    description: >-
      Census tracts, clustered on the share of tested children with 5 µg/dL or more and on when their homes were
      built. Half of the counts are published only as 1 to 4, and are kept as that interval.
    rows: places
    credits:
      - name: Childhood lead exposure by census tract (the file states no period)
        publisher: Minnesota Department of Health
        address: https://mndatamaps.web.health.state.mn.us/interactive/leadtract.html
        terms: No licence is stated.
      - name: Year structure built, American Community Survey 2010–2014 (table B25034)
        publisher: US Census Bureau, in the copy kept by Vox Media
        address: https://github.com/voxmedia/data-projects
        terms: A work of the US government.
    id: tract_id
    tables:
      - path: minnesota/childhoodLeadTract.json
        get_from: https://github.com/EchoWOO/Childrens-lead-exposure-in-Minneapolis (a copy of the department's map data)
      - path: acs/aff_download.zip
        url: https://raw.githubusercontent.com/voxmedia/data-projects/6a2c5a198c2dc2a2f0a7e4ff3dd3c385a6c9c625/vox-lead-exposure-risk/b25034-age-of-housing/aff_download.zip
        member: ACS_14_5YR_B25034_with_ann.csv
        id: GEO.id2
        rename: {HD01_VD01: homes}
    filters:
      - {keep: homes > 0, reason: No housing}
      - {keep: tested >= 20, reason: "Fewer than 20 children tested, too few for a rate"}
    variables:
      Num_EBLLs_tract:
        suppressed: [{code: "*1-4", between: [1, 4]}]
      per_eblls_label:
        label: Published rate
        reason: “About 1.1%” is the name of a class and not the tract's rate, so the rate is computed from the counts
      lead: {formula: 100 * Num_EBLLs_tract / tested, label: Elevated blood lead (%), transform: sqrt}
      tested: {label: Children tested}
      built_before_1940: {formula: 100 * HD01_VD10 / homes, label: Homes from before 1940 (%)}
      built_1940_59: {formula: 100 * (HD01_VD09 + HD01_VD08) / homes, label: Homes from 1940–59 (%)}
      built_1960_79: {formula: 100 * (HD01_VD07 + HD01_VD06) / homes, label: Homes from 1960–79 (%)}
      built_since_1980:
        formula: 100 * sum(HD01_VD05, HD01_VD04, HD01_VD03, HD01_VD02) / homes
        label: Homes from 1980 on (%)
    features: [lead, built_before_1940, built_1940_59, built_1960_79, built_since_1980]
    describe: [tested]
    rates:
      lead_rate: {events: Num_EBLLs_tract, population: tested, label: Children with 5 µg/dL or more}
    analyses:
      main: {method: fes_kmeans, via_som: true}
