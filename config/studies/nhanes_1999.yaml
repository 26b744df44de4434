datasets:
  nhanes_1999:
    title: Risk factors in US adults, NHANES 1999–2000
    description: >-
      Twenty risk factors, each coded as a flag for its risky fifth or its risky categories, and clustered by
      flexible-beta linkage and by latent classes.
    credits:
      - name: National Health and Nutrition Examination Survey, 1999–2000
        publisher: US National Center for Health Statistics
        address: https://wwwn.cdc.gov/nchs/nhanes/
        terms: Public domain in the US. Its Data User Agreement allows statistical analysis only.
    id: SEQN
    tables:
      - {path: nhanes/DEMO.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/1999/DataFiles/DEMO.xpt"}
      - {path: nhanes/DRXTOT.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/1999/DataFiles/DRXTOT.xpt"}
      - {path: nhanes/SMQ.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/1999/DataFiles/SMQ.xpt"}
      - {path: nhanes/ALQ.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/1999/DataFiles/ALQ.xpt"}
      - {path: nhanes/BMX.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/1999/DataFiles/BMX.xpt"}
      - {path: nhanes/PAQ.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/1999/DataFiles/PAQ.xpt"}
      - {path: nhanes/HOQ.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/1999/DataFiles/HOQ.xpt"}
      - {path: nhanes/BPX.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/1999/DataFiles/BPX.xpt"}
      - {path: nhanes/LAB06.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/1999/DataFiles/LAB06.xpt"}
      - {path: nhanes/HIQ.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/1999/DataFiles/HIQ.xpt"}
      - {path: nhanes/MCQ.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/1999/DataFiles/MCQ.xpt"}
    population: {keep: RIDAGEYR >= 20, reason: Under 20 years old}
    filters:
      - {drop: RIDSTATR == 1, reason: Not examined}
      - {keep: DRDDRSTS == 1, reason: No reliable dietary recall}
    survey: {weight: WTDRD1, strata: SDMVSTRA, units: SDMVPSU}
    variables:
      SMQ020: {missing: [7, 9]}
      SMQ040: {missing: [7, 9]}
      ALQ110: {missing: [7, 9]}
      ALQ120Q: {missing: [777, 999]}
      HOQ065: {missing: [7, 9]}
      HID010: {missing: [7, 9]}
      PAD200: {missing: [7, 9]}
      PAD320: {missing: [7, 9]}
      MCQ010: {missing: [7, 9]}
      MCQ160C: {missing: [7, 9]}
      smoking:
        formula: 0 if SMQ020 == 2 else 4 - SMQ040
        label: Smoking
        categories: {0: never, 1: former, 2: some days, 3: daily}
        ordered: true
        domain: habits
      ALQ130:
        label: Drinks a day
        missing: [77, 99]
        skips: [{when: ALQ110 == 2 or ALQ120Q == 0, value: 0}]
        domain: habits
      DMDEDUC2: {label: Education (1–5), missing: [7, 9], risk: low, domain: social}
      INDFMPIR: {label: Income to poverty ratio, risk: low, domain: social, reason: Capped at 5 by the survey}
      INDFMINC: {label: Family income, reason: Its codes 12 and 13 are not ordinal; the ratio is used}
      renting: {formula: "HOQ065 in [2, 3]", label: Renting, domain: social}
      uninsured: {formula: HID010 == 2, label: Uninsured, domain: social}
      PAQ180: {label: Daily activity (1–4), missing: [7, 9], risk: low, domain: activity}
      no_vigorous: {formula: "PAD200 in [2, 3]", label: Without vigorous exercise, domain: activity}
      no_moderate: {formula: "PAD320 in [2, 3]", label: Without moderate exercise, domain: activity}
      PAQ480: {label: Television (hours), missing: [77, 99], recode: {6: 0, 0: 0.5}, domain: activity}
      BMXBMI: {label: Body mass index, domain: body}
      BMXWT: {label: Weight, reason: Part of the body mass index}
      BPXSAR: {label: Systolic pressure (mmHg), domain: body}
      LBXBPB: {label: Blood lead (µg/dL), domain: body}
      DRXTSFAT: {label: Saturated fat (g), domain: diet}
      DRXTCHOL: {label: Cholesterol intake (mg), domain: diet}
      DRDTSODI: {label: Sodium (mg), domain: diet}
      DRXTCARO: {label: Carotene (RE), risk: low, domain: diet}
      DRXTVC: {label: Vitamin C (mg), risk: low, domain: diet}
      DRXTFIBE: {label: Fibre (g), risk: low, domain: diet}
      DRXTCALC: {label: Calcium (mg), risk: low, domain: diet}
      DRXTKCAL: {label: Energy (kcal), reason: Rises with every other intake}
      LBXCOT: {label: Serum cotinine (ng/mL), reason: Kept aside as a check on reported smoking}
      RIDAGEYR: {label: Age}
      female: {formula: RIAGENDR == 2, label: Female}
      asthma: {formula: MCQ010 == 1, label: Asthma}
      heart_disease: {formula: MCQ160C == 1, label: Coronary heart disease}
    features: [smoking, ALQ130, DMDEDUC2, INDFMPIR, renting, uninsured, PAQ180, no_vigorous, no_moderate, PAQ480,
               BMXBMI, BPXSAR, LBXBPB, DRXTSFAT, DRXTCHOL, DRDTSODI, DRXTCARO, DRXTVC, DRXTFIBE, DRXTCALC]
    coding: risk
    correlation_threshold: 0.6
    describe: [DRXTKCAL]
    cross_tables: [smoking]
    outcomes: [heart_disease, asthma, LBXCOT]
    adjust_for: [RIDAGEYR, female]
    analyses:
      main: {method: flexible}
      classes: {method: latent_class}
      ranges:
        method: fes_kmeans
        via_som: true
        coding: {scale: range, transform: sqrt_if_skewed, equal_domains: true}
