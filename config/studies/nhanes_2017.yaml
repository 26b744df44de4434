datasets:
  nhanes_2017:
    title: Risk factors in US adults, NHANES 2017–2018
    description: The analysis of the 1999–2000 cycle, with the nearest variables that this cycle has.
    credits:
      - name: National Health and Nutrition Examination Survey, 2017–2018
        publisher: US National Center for Health Statistics
        address: https://wwwn.cdc.gov/nchs/nhanes/
        terms: Public domain in the US. Its Data User Agreement allows statistical analysis only.
    id: SEQN
    tables:
      - {path: nhanes/DEMO_J.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2017/DataFiles/DEMO_J.xpt"}
      - {path: nhanes/DR1TOT_J.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2017/DataFiles/DR1TOT_J.xpt"}
      - {path: nhanes/SMQ_J.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2017/DataFiles/SMQ_J.xpt"}
      - {path: nhanes/ALQ_J.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2017/DataFiles/ALQ_J.xpt"}
      - {path: nhanes/BMX_J.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2017/DataFiles/BMX_J.xpt"}
      - {path: nhanes/PAQ_J.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2017/DataFiles/PAQ_J.xpt"}
      - {path: nhanes/PBCD_J.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2017/DataFiles/PBCD_J.xpt"}
      - {path: nhanes/COT_J.xpt, url: "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2017/DataFiles/COT_J.xpt"}
    population: {keep: RIDAGEYR >= 20, reason: Under 20 years old}
    filters:
      - {drop: RIDSTATR == 1, reason: Not examined}
      - {keep: DR1DRSTZ == 1, reason: No reliable dietary recall}
    survey: {weight: WTDRD1, strata: SDMVSTRA, units: SDMVPSU}
    variables:
      SMQ020: {missing: [7, 9]}
      SMQ040: {missing: [7, 9]}
      ALQ111: {missing: [7, 9]}
      ALQ121: {missing: [77, 99]}
      PAQ605: {missing: [7, 9]}
      PAQ620: {missing: [7, 9]}
      PAQ635: {missing: [7, 9]}
      PAQ650: {missing: [7, 9]}
      PAQ665: {missing: [7, 9]}
      smoking:
        formula: 0 if SMQ020 == 2 else 4 - SMQ040
        label: Smoking
        categories: {0: never, 1: former, 2: some days, 3: daily}
        ordered: true
        domain: habits
      ALQ130:
        label: Drinks a day
        missing: [777, 999]
        skips: [{when: ALQ111 == 2 or ALQ121 == 0, value: 0}]
        domain: habits
      DMDEDUC2: {label: Education (1–5), missing: [7, 9], risk: low, domain: social}
      INDFMPIR: {label: Income to poverty ratio, risk: low, domain: social}
      no_active_work: {formula: PAQ605 == 2 and PAQ620 == 2, label: Without active work, domain: activity}
      no_walking: {formula: PAQ635 == 2, label: Without walking or cycling, domain: activity}
      no_vigorous: {formula: PAQ650 == 2, label: Without vigorous exercise, domain: activity}
      no_moderate: {formula: PAQ665 == 2, label: Without moderate exercise, domain: activity}
      PAD680: {label: Sitting (minutes), missing: [7777, 9999], domain: activity}
      BMXBMI: {label: Body mass index, domain: body}
      BMXWAIST: {label: Waist, reason: Measures much the same as the body mass index}
      LBXBPB: {label: Blood lead (µg/dL), domain: body}
      LBXTHG: {label: Blood mercury (µg/L), domain: body}
      DR1TSFAT: {label: Saturated fat (g), domain: diet}
      DR1TCHOL: {label: Cholesterol intake (mg), domain: diet}
      DR1TSODI: {label: Sodium (mg), domain: diet}
      DR1TSUGR: {label: Sugars (g), domain: diet}
      DR1TBCAR: {label: Beta-carotene (µg), risk: low, domain: diet}
      DR1TVC: {label: Vitamin C (mg), risk: low, domain: diet}
      DR1TFIBE: {label: Fibre (g), risk: low, domain: diet}
      DR1TCALC: {label: Calcium (mg), risk: low, domain: diet}
      DR1TKCAL: {label: Energy (kcal), reason: Rises with every other intake}
      LBXCOT: {label: Serum cotinine (ng/mL), reason: Kept aside as a check on reported smoking}
      LBXBCD: {label: Blood cadmium (µg/L)}
      RIDAGEYR: {label: Age}
      female: {formula: RIAGENDR == 2, label: Female}
    features: [smoking, ALQ130, DMDEDUC2, INDFMPIR, no_active_work, no_walking, no_vigorous, no_moderate, PAD680,
               BMXBMI, LBXBPB, LBXTHG, DR1TSFAT, DR1TCHOL, DR1TSODI, DR1TSUGR, DR1TBCAR, DR1TVC, DR1TFIBE, DR1TCALC]
    missing_data: {method: nearest, max_missing: 2}
    coding: risk
    correlation_threshold: 0.6
    describe: [DR1TKCAL]
    cross_tables: [smoking]
    outcomes: [LBXCOT, LBXBCD]
    adjust_for: [RIDAGEYR, female]
    analyses:
      main: {method: flexible}
      classes: {method: latent_class}
      ranges:
        method: fes_kmeans
        via_som: true
        coding: {scale: range, transform: sqrt_if_skewed, equal_domains: true}
