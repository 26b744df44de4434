"""Where is disease high? Each scan's headline, and the methods text. For people, this is all that is passed on."""

from collections.abc import Sequence
from dataclasses import dataclass

from epiclust.artifacts.disease import SIGNIFICANCE, Alarm, Leading
from epiclust.methods import Citation
from epiclust.report.sheet import Sheet
from epiclust.report.wording import counted, in_words, p_stated, p_value, sentences

KULLDORFF = Citation("Kulldorff 1997", "A spatial scan statistic. Commun Stat Theory Methods 26:1481–1496.")
KINDS = {"space": "over space", "space_time": "over space and time", "connected": "in connected zones"}
_HEADLINES = {
    "found": "Cluster found",
    "borderline": "Cluster found, but borderline",
    "uneven": "Rates differ, but no distinct cluster",
    "none": "No cluster found",
}
_TONES = {"found": "supported", "borderline": "weak", "uneven": "weak", "none": "none"}
# The second p comes from fewer maps, and at its floor adds nothing to the first.
_LEAST_OVERDISPERSED_P = 0.002
_ALLOWING = "allowing for the extra variation between places"


@dataclass(frozen=True, kw_only=True)
class Headline:
    """`tone` is the page's class for its colour."""

    subject: str
    tone: str
    headline: str
    explanation: str


def headlines(alarms: Sequence[Alarm], is_shared: bool) -> list[Headline]:
    """Connected zones trace a shape, and a second headline for the same counts would double the false alarms."""
    return [
        Headline(
            subject=f"{alarm.title}, {KINDS[alarm.kind]}",
            tone=_TONES[alarm.verdict],
            headline=_HEADLINES[alarm.verdict],
            explanation=_released(alarm) if is_shared else explanation(alarm),
        )
        for alarm in alarms
        if alarm.kind != "connected"
    ]


def _released(alarm: Alarm) -> str:
    p = "above 0.1" if alarm.p_overdispersed == 1 else f"of at most {alarm.p_overdispersed:g}"
    return (
        f"The most likely cluster of cases has a p {p}. Where it lies and how many live there could point to homes, "
        "and are only in confidential/report.html."
    )


def explanation(alarm: Alarm) -> str:
    first = alarm.leading
    if first is None:
        return "No zone departs from what is expected."
    cases = f"{first.observed:,.0f}" if first.observed % 1 == 0 else f"{first.observed:,.1f}"
    p = p_stated(alarm.p)
    if alarm.p_overdispersed > max(alarm.p, _LEAST_OVERDISPERSED_P) and alarm.verdict != "none":
        p += f", or {p_value(alarm.p_overdispersed)} {_ALLOWING}"
    meanings = {
        "found": f"In all, {alarm.clusters} clusters stand out." if (alarm.clusters or 0) > 1 else None,
        "borderline": "Chance alone would seldom give this if all places had one risk. As they differ more than that, "
        "the evidence is borderline.",
        "uneven": "That is beyond chance, but rates differ enough between places that scattered ones could make a "
        "group as striking. Go also by the ranks of single places.",
        "none": "Chance often gives as much. A small excess could have been missed.",
    }
    return sentences(
        f"The most likely cluster is {_where(first)}: {cases} cases against {first.expected:,.1f} expected, "
        f"{first.observed / first.expected:.2f} times as many ({p}).",
        meanings[alarm.verdict],
        _at_bounds(alarm, first),
    )


def _where(first: Leading) -> str:
    if not first.names:
        return f"the homes of {first.places:,} people"
    link = ", " if first.places == len(first.names) else ", chiefly " if first.places > 1 else ", "
    text = f"{counted(first.places, 'place')}{link}{in_words(first.names)}"
    if first.years:
        start, end = first.years
        text += f", in {start}" if start == end else f", from {start} to {end}"
    return text


def _at_bounds(alarm: Alarm, first: Leading) -> str | None:
    if not first.p_at_bounds:
        return None
    is_steady = all((p <= SIGNIFICANCE) == (alarm.verdict == "found") for p in first.p_at_bounds)
    lowest, highest = map(p_value, first.p_at_bounds)
    return (
        f"With suppressed counts at their lowest, p is {lowest}, and at their highest {highest}, "
        f"so the finding {'does not depend' if is_steady else 'depends'} on them."
    )


def add_methods(sheet: Sheet, alarms: Sequence[Alarm]) -> None:
    if not alarms:
        return
    first = alarms[0]
    models = in_words(sorted({alarm.model.capitalize() for alarm in alarms}))
    kinds = in_words([text for kind, text in KINDS.items() if any(alarm.kind == kind for alarm in alarms)])
    sought = "high or low" if first.direction == "both" else first.direction
    sheet.method(
        f"Clusters of {sought} risk were sought with the {models} scan statistic ({KULLDORFF.key}), {kinds}, in zones "
        f"of up to {first.max_share:.0%} of those at risk. Each scan's p-values come from {first.simulations:,} random "
        "maps, and are not adjusted for the other scans. Where counts varied more than the model allows, they were "
        "repeated on maps with that extra variation, and the larger p was used.",
        KULLDORFF,
        paragraph="disease",
    )


def summary_of(alarms: Sequence[Alarm], is_shared: bool) -> dict[str, dict[str, object]]:
    """By rate, and then by kind of scan."""
    summary: dict[str, dict[str, object]] = {}
    for alarm in alarms:
        summary.setdefault(alarm.name, {})[alarm.kind] = {
            "title": alarm.title,
            "model": alarm.model,
            "verdict": alarm.verdict,
            "headline": _HEADLINES[alarm.verdict],
            "explanation": _released(alarm) if is_shared else explanation(alarm),
            "p": alarm.p,
            "p_overdispersed": alarm.p_overdispersed,
            "clusters": alarm.clusters,
            "most_likely": vars(alarm.leading) if alarm.leading else None,
        }
    return summary
