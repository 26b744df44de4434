# The analysis of Greve et al. (2015), for someone who holds the restricted IDEFICS file.
#
# 1. Put the file at the path below, or change the path.
# 2. Rename your columns for id, age, sex and BMI to the names used here.
# 3. Copy resources/idefics_items.csv, write your column names in its `item` column, and name the copy below.
#    That list of 45 items, and their food groups, are a reconstruction: the paper names only the 15 groups.
datasets:
  idefics:
    title: Dietary patterns in IDEFICS
    description: >-
      The analysis of Greve et al. (2015). The items, their food groups and the middle of the answer scale
      are a reconstruction, since the paper does not give them.
    credits:
      - name: IDEFICS baseline survey
        publisher: The IDEFICS consortium
        address: https://www.ideficsstudy.eu
        terms: Restricted; available from the consortium under a data use agreement.
    id: child
    tables:
      - path: idefics/children.csv
        get_from: the IDEFICS consortium (https://www.ideficsstudy.eu)
        rename: {}  # for example {ID_NO: child, AGE_T0: age, SEX_T0: sex, BMI_T0: bmi}, with `id: ID_NO` here
    questionnaire:
      items: resources/idefics_items.csv
      scales:
        weekly: {1: 0, 2: 2, 3: 5, 4: 7, 5: 14, 6: 21, 7: 30}
      missing: [8]  # "I have no idea"
      max_missing: 5
      neighbours: 10
      reference: water
    variables:
      age: {label: Age (years)}
      boy: {formula: sex == 1, label: Boy}
      overweight: {formula: "iotf_2000(bmi, age, boy) >= 1", label: Overweight or obese}
    outcomes: [overweight]
    adjust_for: [age, boy]
    analyses:
      main: {method: gmm, models: greve}
      kmeans: {method: kmeans, search: false, starts: 10000}
      ward: {method: ward}
      two_part: {method: two_part}
