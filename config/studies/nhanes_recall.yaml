datasets:
  nhanes_recall:
    title: Dietary patterns and mortality in US adults, NHANES 2005–2006
    description: Grams of each food group in one 24-hour recall, adjusted for energy by the residual method.
    credits:
      - name: National Health and Nutrition Examination Survey, 2005–2006, with its linked mortality file
        publisher: US National Center for Health Statistics
        address: https://wwwn.cdc.gov/nchs/nhanes/
        terms: Public domain in the US. Its Data User Agreement allows statistical analysis only.
    id: SEQN
    tables:
      - {path: nhanes/DEMO_D.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2005/DataFiles/DEMO_D.xpt"}
      - {path: nhanes/DR1TOT_D.xpt.gz, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2005/DataFiles/DR1TOT_D.xpt"}
      # The first digits of a food's eight give its USDA group.
      - path: nhanes/DR1IFF_D.csv.xz
        url: https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2005/DataFiles/DR1IFF_D.xpt
        summarise:
          energy: sum(DR1IKCAL)
          milk: sum(DR1IGRMS if floor(DR1IFDCD / 1e7) == 1 else 0)
          meat: sum(DR1IGRMS if floor(DR1IFDCD / 1e7) == 2 else 0)
          eggs: sum(DR1IGRMS if floor(DR1IFDCD / 1e7) == 3 else 0)
          legumes: sum(DR1IGRMS if floor(DR1IFDCD / 1e7) == 4 else 0)
          grains: sum(DR1IGRMS if floor(DR1IFDCD / 1e7) == 5 else 0)
          fruit: sum(DR1IGRMS if floor(DR1IFDCD / 1e7) == 6 else 0)
          vegetables: sum(DR1IGRMS if floor(DR1IFDCD / 1e7) == 7 else 0)
          soft_drinks: sum(DR1IGRMS if floor(DR1IFDCD / 1e5) == 924 else 0)
          alcohol: sum(DR1IGRMS if floor(DR1IFDCD / 1e6) == 93 else 0)
      # The download is the later release, with the same columns and with deaths up to 2019.
      - path: nhanes/NHANES_2005_2006_MORT_2015_PUBLIC.dat
        url: https://ftp.cdc.gov/pub/Health_Statistics/NCHS/datalinkage/linked_mortality/NHANES_2005_2006_MORT_2019_PUBLIC.dat
        columns: {SEQN: [1, 14], dead: [16, 16], leading_cause: [17, 19], months: [46, 48]}
    population: {keep: RIDAGEYR >= 20, reason: Under 20 years old}
    filters:
      - {keep: DR1DRSTZ == 1, reason: No reliable dietary recall}
      - {drop: "coalesce(RIDEXPRG, 2) == 1", reason: Pregnant}
      - {keep: energy >= 500 and energy <= 5000, reason: Implausible energy intake}
    survey: {weight: WTDRD1, strata: SDMVSTRA, units: SDMVPSU}
    variables:
      milk_g: {formula: milk, residual_on: energy, label: Milk and dairy (g)}
      meat_g: {formula: meat, residual_on: energy, label: Meat and fish (g)}
      eggs_g: {formula: eggs, residual_on: energy, label: Eggs (g)}
      legumes_g: {formula: legumes, residual_on: energy, label: Legumes and nuts (g)}
      grains_g: {formula: grains, residual_on: energy, label: Grains (g)}
      fruit_g: {formula: fruit, residual_on: energy, label: Fruit and juice (g)}
      vegetables_g: {formula: vegetables, residual_on: energy, label: Vegetables (g)}
      soft_drinks_g: {formula: soft_drinks, residual_on: energy, label: Soft drinks (g)}
      alcohol_g: {formula: alcohol, residual_on: energy, label: Alcoholic drinks (g)}
      energy: {label: Energy (kcal)}
      RIDAGEYR: {label: Age}
      female: {formula: RIAGENDR == 2, label: Female}
      months: {label: Months from the examination}
    features: [milk_g, meat_g, eggs_g, legumes_g, grains_g, fruit_g, vegetables_g, soft_drinks_g, alcohol_g]
    survival:
      death: {time: months, event: dead, label: Death}
    adjust_for: [RIDAGEYR, female, energy]
    analyses:
      main: {method: kmeans, k: 4}
