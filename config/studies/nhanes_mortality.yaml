datasets:
  nhanes_mortality:
    title: Cardiometabolic phenotypes and mortality in US adults, NHANES 2005–2006
    description: Classes of adults by body size, blood pressure, blood sugar, cholesterol and smoking, and their deaths.
    credits:
      - name: National Health and Nutrition Examination Survey, 2005–2006, with its linked mortality file
        publisher: US National Center for Health Statistics
        address: https://wwwn.cdc.gov/nchs/nhanes/
        terms: Public domain in the US. Its Data User Agreement allows statistical analysis only.
    id: SEQN
    tables:
      - {path: nhanes/DEMO_D.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2005/DataFiles/DEMO_D.xpt"}
      - {path: nhanes/BMX_D.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2005/DataFiles/BMX_D.xpt"}
      - {path: nhanes/BPX_D.xpt.gz, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2005/DataFiles/BPX_D.xpt"}
      - {path: nhanes/GHB_D.xpt.gz, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2005/DataFiles/GHB_D.xpt"}
      - {path: nhanes/HDL_D.xpt.gz, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2005/DataFiles/HDL_D.xpt"}
      - {path: nhanes/SMQ_D.xpt.gz, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2005/DataFiles/SMQ_D.xpt"}
      # The download is the later release, with the same columns and with deaths up to 2019.
      - path: nhanes/NHANES_2005_2006_MORT_2015_PUBLIC.dat
        url: https://ftp.cdc.gov/pub/Health_Statistics/NCHS/datalinkage/linked_mortality/NHANES_2005_2006_MORT_2019_PUBLIC.dat
        columns: {SEQN: [1, 14], dead: [16, 16], leading_cause: [17, 19], months: [46, 48]}
    population: {keep: RIDAGEYR >= 20, reason: Under 20 years old}
    filters:
      - {drop: RIDSTATR == 1, reason: Not examined}
      - {drop: "coalesce(RIDEXPRG, 2) == 1", reason: Pregnant}
    survey: {weight: WTMEC2YR, strata: SDMVSTRA, units: SDMVPSU}
    variables:
      SMQ020: {missing: [7, 9]}
      SMQ040: {missing: [7, 9]}
      smoking:
        formula: 0 if SMQ020 == 2 else 1 if SMQ040 == 3 else 2 if SMQ040 <= 2 else SMQ040
        label: Smoking
        categories: {0: never, 1: former, 2: current}
        unordered: true
      BMXBMI: {label: Body mass index, transform: log}
      systolic: {formula: "mean_present(BPXSY1, BPXSY2, BPXSY3)", label: Systolic pressure (mmHg), transform: log}
      LBXGH: {label: HbA1c (%), transform: log}
      LBDHDD: {label: HDL cholesterol (mg/dL), transform: log}
      irregular: {formula: BPXPULS == 2, label: Irregular pulse}
      RIDAGEYR: {label: Age}
      female: {formula: RIAGENDR == 2, label: Female}
      months: {label: Months from the examination}
      heart: leading_cause == 1
    features: [BMXBMI, systolic, LBXGH, LBDHDD, smoking, irregular]
    survival:
      death: {time: months, event: dead, label: Death}
      heart: {time: months, event: dead, cause: heart, label: Death from heart disease}
    adjust_for: [RIDAGEYR, female]
    analyses:
      main: {method: mixed, k: 4}
  nhanes_mortality_2017:
    like: nhanes_mortality
    replicates: nhanes_mortality.main
    title: The cardiometabolic phenotypes of 2005–2006 in NHANES 2017–2018
    description: The same analysis in a later cycle, without deaths.
    credits:
      - name: National Health and Nutrition Examination Survey, 2017–2018
        publisher: US National Center for Health Statistics
        address: https://wwwn.cdc.gov/nchs/nhanes/
        terms: Public domain in the US. Its Data User Agreement allows statistical analysis only.
    tables:
      - {path: nhanes/DEMO_J.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2017/DataFiles/DEMO_J.xpt"}
      - {path: nhanes/BMX_J.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2017/DataFiles/BMX_J.xpt"}
      - {path: nhanes/BPX_J.xpt.gz, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2017/DataFiles/BPX_J.xpt"}
      - {path: nhanes/GHB_J.xpt.gz, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2017/DataFiles/GHB_J.xpt"}
      - {path: nhanes/HDL_J.xpt.gz, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2017/DataFiles/HDL_J.xpt"}
      - {path: nhanes/SMQ_J.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2017/DataFiles/SMQ_J.xpt"}
    variables: {months: null, heart: null}
    survival: null
