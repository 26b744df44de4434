datasets:
  nhanes_ffq:
    title: Dietary patterns in US children aged 2–9, NHANES 2005–2006
    description: >-
      The analysis of Greve et al. (2015) on a public questionnaire. It has no item for water, so fruit juice is
      the reference group. The food groups follow that paper's, and a season counts as a quarter of the year.
    credits:
      - name: National Health and Nutrition Examination Survey, 2005–2006
        publisher: US National Center for Health Statistics
        address: https://wwwn.cdc.gov/nchs/nhanes/
        terms: Public domain in the US. Its Data User Agreement allows statistical analysis only.
    id: SEQN
    tables:
      - {path: nhanes/FFQRAW_D.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2005/DataFiles/FFQRAW_D.xpt"}
      - {path: nhanes/DEMO_D.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2005/DataFiles/DEMO_D.xpt"}
      - {path: nhanes/BMX_D.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2005/DataFiles/BMX_D.xpt"}
    population: {keep: 2 <= RIDAGEYR <= 9, reason: Not aged 2 to 9}
    survey: {weight: WTS_FFQ, strata: SDMVSTRA, units: SDMVPSU}
    questionnaire:
      items: resources/nhanes_ffq_items.csv
      per: day
      scales:  # CDC's own conversion to times a day
        drinks: {1: 0, 2: 0.03, 3: 0.08, 4: 0.21, 5: 0.5, 6: 0.79, 7: 1, 8: 2.5, 9: 4.5, 10: 7}
        foods: {1: 0, 2: 0.01, 3: 0.028, 4: 0.033, 5: 0.08, 6: 0.14, 7: 0.29, 8: 0.5, 9: 0.79, 10: 1, 11: 2}
        hot_drinks: {1: 0, 2: 0.02, 3: 0.07, 4: 0.14, 5: 0.43, 6: 0.79, 7: 1, 8: 2.5, 9: 4.5, 10: 7}
        share: {1: 0, 2: 0.25, 3: 0.5, 4: 0.75, 5: 1}
      missing: [88, 99]
      max_missing: 5
      neighbours: 10
      reference: fruit juice
    variables:
      age: {formula: RIDAGEEX / 12, label: Age (years)}
      boy: {formula: RIAGENDR == 1, label: Boy}
      weight_class:
        formula: iotf_2000(BMXBMI, age, boy)
        label: Weight
        categories: {0: not overweight, 1: overweight, 2: obese}
      overweight: {formula: weight_class >= 1, label: Overweight or obese}
      INDFMPIR: {label: Income to poverty ratio}
    outcomes: [overweight]
    adjust_for: [age, boy]
    describe: [weight_class, INDFMPIR]
    analyses:
      main: {method: gmm, models: greve}
      kmeans: {method: kmeans, search: false, starts: 10000}
      ward: {method: ward}
      two_part: {method: two_part}
