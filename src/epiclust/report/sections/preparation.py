"""Who was analysed and how their data were prepared: the notes under the flow, and the methods text."""

from epiclust.artifacts.estimated import Findings, Overview
from epiclust.methods import METHODS, Citation
from epiclust.parameters.presenting import ReportParameters
from epiclust.parameters.variables import Questions, SurveyColumns
from epiclust.report.sheet import Sheet
from epiclust.report.wording import count_text, in_words, sentences

_IOTF = {
    "2000": Citation(
        "Cole et al. 2000",
        "Establishing a standard definition for child overweight and obesity worldwide. BMJ 320:1240–1243.",
    ),
    "2012": Citation(
        "Cole and Lobstein 2012",
        "Extended international (IOTF) body mass index cut-offs for thinness, overweight and obesity. "
        "Pediatr Obes 7:284–294.",
    ),
}


def add(sheet: Sheet, overview: Overview, findings: dict[str, Findings], parameters: ReportParameters) -> None:
    read, analysed, preparation = overview.flow[0].remaining, overview.flow[-1].remaining, parameters.preparation
    sheet.finding(f"{analysed:,} {parameters.rows} were analysed, of {read:,} rows read.")
    steps = in_words([f"{step.removed:,} ({step.step})" for step in overview.flow if step.removed])
    gaps, form = preparation.missing_data, preparation.questionnaire
    is_imputed = gaps["method"] in ("mean", "nearest")
    source = f"the {gaps['neighbours']} nearest rows" if gaps["method"] == "nearest" else "the mean"
    suppressed = (
        "Suppressed values were set to the middle of their intervals, and the clustering was repeated at both ends."
    )
    citations = [_IOTF[edition] for edition in preparation.iotf]
    text = sentences(
        "The data are synthetic." if parameters.synthetic else None,
        f"Of {read:,} rows we excluded {steps or 'none'}, which left {analysed:,} {parameters.rows}.",
        _questionnaire(form) if form else None,
        f"Missing features were imputed once, from {source}; categories took the commonest value."
        if is_imputed
        else None,
        "Rows with missing features were fitted by the values that they had, which assumes that those were missing "
        "at random."
        if gaps["method"] == "model"
        else None,
        suppressed if overview.suppressed else None,
        *(f"Overweight and obesity follow the IOTF cut-offs for exact age and sex ({one.key})." for one in citations),
        _survey(preparation.survey, findings, is_imputed or bool(form)) if preparation.survey else None,
    )
    sheet.method(text, *citations, paragraph="data")


def notes(overview: Overview) -> list[str]:
    found = list(overview.notes)
    if overview.unmatched:
        counts = [
            f"{count_text(ids)} {problem.replace('this file', file)}" for file, problem, ids in overview.unmatched
        ]
        found.append(f"Ids on one side of a join only: {'; '.join(counts)}. unmatched.csv lists them.")
    counts_of = {
        "Gaps that were filled in, among the features and any questionnaire's answers": overview.imputed,
        "Rows with a suppressed value, kept as an interval": overview.suppressed,
        "Rows without a place, which are clustered but not mapped": overview.unplaced,
    }
    return found + [f"{what}: {count_text(count)}." for what, count in counts_of.items() if count]


def _questionnaire(form: Questions) -> str:
    source = f"the {form['neighbours']} nearest respondents" if form["impute"] == "nearest" else "the item's mean"
    return sentences(
        f"Answers were converted to weekly frequencies, up to {form['max_missing']} missing items were imputed from "
        f"{source}, and items were summed into food groups.",
        "Each group was divided by the person's total." if form["relative"] else None,
        f"The group {form['reference']} was left out as the reference." if form["reference"] else None,
    )


def _survey(survey: SurveyColumns, findings: dict[str, Findings], is_imputed: bool) -> str:
    columns = {"weights": survey["weight"], "strata": survey["strata"], "primary units": survey["units"]}
    methods = [METHODS[name] for name in sorted({one.fitting.method for one in findings.values()})]
    weighted = ["the coding"]
    if any(one.fitting.som for one in findings.values()):
        weighted.append("the self-organising map")
    weighted += [f"the fit by {method.phrase}" for method in methods if method.uses_weights]
    unweighted = [method.title for method in methods if not method.uses_weights]
    if is_imputed:
        unweighted.append("imputation")
    return (
        f"The survey design has {in_words([f'{part} {column}' for part, column in columns.items() if column])}. "
        "Weights, normalised to a mean of one, entered "
        f"{in_words([*weighted, 'cluster shares', 'profiles', 'outcome models'])}. Unweighted were "
        f"{in_words([*unweighted, 'correlations', 'cross-tables', 'outlier fences'])}. "
        "Intervals are by Taylor linearisation, with excluded rows kept in the design."
    )
