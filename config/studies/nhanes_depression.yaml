datasets:
  nhanes_depression:
    title: Latent classes of depressive symptoms in US adults, NHANES 2005–2006
    description: The nine items of the PHQ-9, each with its four answers.
    credits:
      - name: National Health and Nutrition Examination Survey, 2005–2006
        publisher: US National Center for Health Statistics
        address: https://wwwn.cdc.gov/nchs/nhanes/
        terms: Public domain in the US. Its Data User Agreement allows statistical analysis only.
    id: SEQN
    tables:
      - {path: nhanes/DEMO_D.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2005/DataFiles/DEMO_D.xpt"}
      - {path: nhanes/DPQ_D.xpt.gz, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2005/DataFiles/DPQ_D.xpt"}
    population: {keep: RIDAGEYR >= 18, reason: Under 18 years old}
    filters:
      - {drop: RIDSTATR == 1, reason: Not examined}
    survey: {weight: WTMEC2YR, strata: SDMVSTRA, units: SDMVPSU}
    variables:
      DPQ010:
        label: Little interest
        missing: [7, 9]
        categories: &days {0: not at all, 1: several days, 2: more than half the days, 3: nearly every day}
      DPQ020: {label: Feeling down, missing: [7, 9], categories: *days}
      DPQ030: {label: Trouble sleeping, missing: [7, 9], categories: *days}
      DPQ040: {label: Feeling tired, missing: [7, 9], categories: *days}
      DPQ050: {label: Poor appetite or overeating, missing: [7, 9], categories: *days}
      DPQ060: {label: Feeling bad about oneself, missing: [7, 9], categories: *days}
      DPQ070: {label: Trouble concentrating, missing: [7, 9], categories: *days}
      DPQ080: {label: Slow or restless, missing: [7, 9], categories: *days}
      DPQ090: {label: Thoughts of death, missing: [7, 9], categories: *days}
      score:
        formula: DPQ010 + DPQ020 + DPQ030 + DPQ040 + DPQ050 + DPQ060 + DPQ070 + DPQ080 + DPQ090
        label: PHQ-9 score
      RIDAGEYR: {label: Age}
      female: {formula: RIAGENDR == 2, label: Female}
      INDFMPIR: {label: Income to poverty ratio}
    features: [DPQ010, DPQ020, DPQ030, DPQ040, DPQ050, DPQ060, DPQ070, DPQ080, DPQ090]
    missing_data: {method: model, max_missing: 2}
    describe: [score, RIDAGEYR, female]
    outcomes: [INDFMPIR]
    adjust_for: [RIDAGEYR, female]
    analyses:
      main: {method: latent_class, choose_by: bic}
