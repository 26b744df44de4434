"""A name for each cluster, in which every word holds for that cluster's own profile."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.report.wording import in_words

NOTABLE_SD = 0.3
# A cluster is called the highest only if the next is this far behind.
_CLEAR_LEAD_SD = 0.05
# The sketch of a hidden share is off by a few people. A name uses only what would hold if it were off by this many.
_SKETCH_DOUBT_IN_PEOPLE = 12
_MOST_CLAIMS = 3
_LONGEST_NAME = 64
_ORDINALS = ["", "second ", "third ", "fourth ", "fifth ", "sixth ", "seventh ", "eighth ", "ninth ", "tenth "]
_BRACKETS = re.compile(r"\s*\([^()]*\)")
_ABSENCE = re.compile(r"(?:without|no) (.+)")


@dataclass(frozen=True)
class _Line:
    """A measurement, or one level of a category, with each cluster's standardised difference.

    `exact` has a gap where that is hidden. `at_least` has there what is sure from its sketch, which may be nothing.
    """

    subject: str
    kind: str
    exact: Floats
    at_least: Floats


@dataclass(frozen=True)
class _Claim:
    line: _Line
    words: str
    subject: str


def names_of(profile: pd.DataFrame, features: list[str], sizes: pd.DataFrame) -> list[str]:
    """As in "highest in fruit and vegetables; below average in sweets". No two are the same."""
    if len(sizes) == 1:
        return ["all rows together"]
    lines = _lines(profile[profile["variable"].isin(features)], sizes["rows"].to_numpy(float, na_value=np.nan))
    claims = [_strongest_claims(lines, group) for group in range(len(sizes))]
    names = [_name(own, lines, group) for group, own in enumerate(claims)]
    for alike in _namesakes(names):
        if line := _most_telling(lines, alike):
            for group in alike:
                others = [claim for claim in claims[group] if claim.line is not line]
                names[group] = _phrased(_shortened([_rank(line, group), *others]))
    for alike in _namesakes(names):
        for group in alike:
            names[group] += f" (cluster {sizes['cluster'].iloc[group]})"
    return names


def _lines(profile: pd.DataFrame, rows: Floats) -> list[_Line]:
    labels = profile.drop_duplicates(["variable", "level"])["label"]
    uses = Counter(_BRACKETS.sub("", label) for label in labels)
    lines = []
    for _, cells in profile.groupby(["variable", "level"], sort=False):
        label, kind = cells["label"].iloc[0], cells["kind"].iloc[0]
        exact = cells["standardised_difference"].to_numpy(float)[:-1]
        at_least = np.where(np.isnan(exact), _sure_of_sketch(cells, rows), exact)
        # Brackets hold a unit, unless they are all that tells two labels apart.
        bare = _BRACKETS.sub("", label)
        subject = _in_sentence(bare if bare and uses[bare] == 1 else label)
        if kind == "number" and "(%)" in label and "%" not in subject:
            subject = f"% {subject if ' ' in subject else bare}"
        lines.append(_Line(subject, kind, exact, at_least))
    return lines


def _sure_of_sketch(cells: pd.DataFrame, rows: Floats) -> Floats:
    """The sketch, moved towards zero by as much as it could be wrong."""
    if "sketch" not in cells or cells["sketch"].isna().all():
        return np.zeros(len(rows))
    sketch, share = cells["sketch"].to_numpy(float)[:-1], cells["mean"].iloc[-1] / 100
    with np.errstate(divide="ignore", invalid="ignore"):
        doubt = _SKETCH_DOUBT_IN_PEOPLE / rows / np.sqrt(share * (1 - share))
        return np.nan_to_num(np.sign(sketch) * np.maximum(np.abs(sketch) - doubt, 0))


def _in_sentence(label: str) -> str:
    """Without its capital, unless it has others, as an abbreviation, a code or a title has. Lone ones do not count."""
    rest = re.sub(r" [A-Z]\b", "", label[1:])
    return label[0].lower() + label[1:] if rest.islower() else label


def _strongest_claims(lines: list[_Line], group: int) -> list[_Claim]:
    notable = [line for line in lines if abs(line.at_least[group]) >= NOTABLE_SD]
    # The category that a cluster has says more than those that it therefore lacks.
    telling = [line for line in notable if line.kind != "category" or line.at_least[group] > 0] or notable
    telling.sort(key=lambda line: -abs(line.at_least[group]))
    return _shortened([_claim(line, group) for line in telling[:_MOST_CLAIMS]])


def _claim(line: _Line, group: int) -> _Claim:
    is_above = line.at_least[group] > 0
    if line.kind != "number":
        if not is_above and line.kind == "flag" and (absence := _ABSENCE.fullmatch(line.subject)):
            return _Claim(line, "more often with", absence[1])
        return _Claim(line, "more often" if is_above else "less often", line.subject)
    leads = (line.exact[group] - np.delete(line.exact, group)) * (1 if is_above else -1)
    if (leads >= _CLEAR_LEAD_SD).all():
        return _Claim(line, "highest in" if is_above else "lowest in", line.subject)
    return _Claim(line, "above average in" if is_above else "below average in", line.subject)


def _most_telling(lines: list[_Line], alike: list[int]) -> _Line | None:
    """The line on which these clusters lie furthest apart, of those on which each has a rank of its own."""

    def narrowest_gap(line: _Line) -> float:
        return float(np.diff(np.sort(line.exact[alike])).min())

    ranked = [
        line
        for line in lines
        if not np.isnan(line.exact).any() and all((line.exact == line.exact[group]).sum() == 1 for group in alike)
    ]
    has_words = all(len(line.exact) <= 2 * len(_ORDINALS) for line in ranked)
    return max(ranked, key=narrowest_gap) if ranked and has_words else None


def _rank(line: _Line, group: int) -> _Claim:
    """Counted from the end on the cluster's side of the average, where there is a word for that."""
    value = line.exact[group]
    above, below = int((line.exact > value).sum()), int((line.exact < value).sum())
    from_top = below >= len(_ORDINALS) or (value > 0 and above < len(_ORDINALS))
    ends = ("highest in", "lowest in") if line.kind == "number" else ("most often", "least often")
    words = _ORDINALS[above] + ends[0] if from_top else _ORDINALS[below] + ends[1]
    return _Claim(line, words, line.subject)


def _namesakes(names: list[str]) -> list[list[int]]:
    repeated = [name for name, count in Counter(names).items() if count > 1]
    return [[group for group, own in enumerate(names) if own == name] for name in repeated]


def _name(claims: list[_Claim], lines: list[_Line], group: int) -> str:
    if claims:
        return _phrased(claims)
    is_known = bool(lines) and not any(np.isnan(line.exact[group]) for line in lines)
    return "near the average" if is_known else "not described here"


def _shortened(claims: list[_Claim]) -> list[_Claim]:
    kept = claims[:_MOST_CLAIMS]
    while len(kept) > 1 and len(_phrased(kept)) > _LONGEST_NAME:
        kept.pop()
    return kept


def _phrased(claims: list[_Claim]) -> str:
    subjects: dict[str, list[str]] = {}
    for claim in claims:
        subjects.setdefault(claim.words, []).append(claim.subject)
    return "; ".join(f"{words} {_listed(named)}" for words, named in subjects.items())


def _listed(subjects: list[str]) -> str:
    """Opening words that all share before a number are said once: "lead in 1997 and 2000"."""
    opening = re.split(r"\b(?=\d)", subjects[0])[0]
    endings = [subject.removeprefix(opening) for subject in subjects]
    if (
        opening
        and all(subject.startswith(opening) for subject in subjects)
        and all(end[:1].isdigit() for end in endings)
    ):
        return opening + in_words(sorted(endings))
    return in_words(subjects)
