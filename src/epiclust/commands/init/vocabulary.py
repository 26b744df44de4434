"""What the words in a column's name or label say that it is."""

import re

# Each is sought as whole words, so that `extract_id` names no tract.
AREA = (
    r"geo ?id|fips|\w+fp|(census )?tract(ce)?|census tra|county|community( area)?|district|municipality|commune|"
    r"[lm]soa( \d+ (cd|nm))?|ward|area (code|key|id|name|num\w*)|areakey|location ?id|state|province|region|"
    r"block ?group|neighbou?rhood|borough|parish|zcta|nuts|country"
)
POSTAL = r"zip ?(code)?|post ?code|postal"
PERSON = r"seqn|patient|participant|respondent|response ?id|subject|person|child|mrn|pid|record id|case ?id"
ID = r"id|(object|row|record|study|sub|subj|pat|hh|user|uu|[fgu])id|code|key"
TIME = r"year|yr|period|time ?period|month|week|quarter|date|wave|visit|round|cycle|event name"
PHONE = r"(tele)?phone|fax|^mobile( no| number)?$|ssn|nhs (no|number)"
POPULATION = (
    r"pop(ulation)?|tests|tested|screen(ed)?|births|at risk|denominator|person years|enrolled|people|residents|total"
)
EVERYONE = r"(tot(al)? )?(pop(ulation)?|households)"
EVENTS = r"cases|deaths|events|elevated|positives?|admissions|visits|^count$|numerator|observed|num"
RATE = r"rate|ratio|pct|perc(ent(age)?)?|per|share|prevalence|incidence|mean|median|med|average|avg|index|density"
CATEGORY = (
    r"sex|gender|riagendr|race|ethnic\w*|ridreth|marital|dmdmartl|region|country|religion|occupation|site|"
    r"cent(re|er)|clinic|type|category|cat"
)
_TRAILING = r"\d+|id|code|cd|fips|key|name|no|nr|num(ber)?|n"


def words(text: str) -> str:
    """`patientID_2` and `Patient id 2` are both `patient id 2`."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold()))


def mentions(text: str, pattern: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", words(text)))


def is_called(name: str, pattern: str) -> bool:
    """Whether that is all the name says, apart from numbers and words such as `code`. `pct_county` is no county."""
    return bool(re.fullmatch(rf"(?:(?:census|home|\d+) )*(?:{pattern})(?: (?:{_TRAILING}))*", words(name)))


def slug(text: str) -> str:
    return re.sub(r"[\W_]+", "_", text.casefold()).strip("_")[:40] or "column"
