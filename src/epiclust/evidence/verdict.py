"""The rules that choose k and give the verdict."""

from dataclasses import dataclass
from typing import Literal

from epiclust.errors import InputError
from epiclust.evidence.contrasts import Comparison, Contrast
from epiclust.evidence.stability import Stability

ALPHA = 0.05
FEWEST_NULLS = round(1 / ALPHA) - 1
LEAST_Z = 1.5
DEEP_RATIO = 2 / 3
EMPTY_RATIO = 0.1
STABLE = 0.75
FAIRLY_STABLE = 0.6

Verdict = Literal["supported", "weak", "none", "untested"]
Ground = Literal["distinct", "sometimes_missed", "unstable", "shallow", "at_another_k", "partial", "no_gap", "untested"]
VERDICT_ON: dict[Ground, Verdict] = {
    "distinct": "supported",
    "sometimes_missed": "supported",
    "unstable": "weak",
    "shallow": "weak",
    "at_another_k": "weak",
    "partial": "weak",
    "no_gap": "none",
    "untested": "untested",
}


@dataclass(frozen=True)
class AtK:
    """The evidence on one partition. An index is None where it is undefined."""

    stability: Stability
    comparison: Comparison | None
    davies_bouldin: float | None = None
    silhouette: float | None = None
    calinski_harabasz: float | None = None
    bic: float | None = None
    icl: float | None = None

    @property
    def tested(self) -> Comparison | None:
        """The comparison, if enough nulls could be fitted for it to count."""
        return self.comparison if self.comparison and self.comparison.nulls >= FEWEST_NULLS else None

    @property
    def is_separate(self) -> bool:
        return self.tested is not None and _is_real(self.tested.narrowest)

    @property
    def is_well_separated(self) -> bool:
        return self.tested is not None and self.is_separate and _is_deep(self.tested.narrowest)

    @property
    def is_partly_separated(self) -> bool:
        return self.tested is not None and _is_real(self.tested.widest) and _is_deep(self.tested.widest)

    @property
    def is_stable(self) -> bool:
        return (self.stability.least or 0) >= STABLE

    @property
    def is_supported(self) -> bool:
        if self.tested is None or not self.is_well_separated:
            return False
        # Among many noise features a method can miss, in some resamples, a gap that is plainly there.
        is_empty = _is_deep(self.tested.narrowest, EMPTY_RATIO)
        return (self.stability.least or 0) >= (FAIRLY_STABLE if is_empty else STABLE)

    def score(self, index: str) -> float | None:
        """Higher is better."""
        value = self.stability.mean if index == "stability" else getattr(self, index)
        return -value if value is not None and index == "davies_bouldin" else value


@dataclass(frozen=True)
class Choice:
    """`preferred` is the k that `index` ranks first, if it ranks any. The null comparison may have overruled it."""

    k: int
    index: str
    preferred: int | None


@dataclass(frozen=True)
class Evidence:
    """`unfitted` lists the values of k that were asked for and could not be fitted."""

    by_k: dict[int, AtK]
    choice: Choice
    ground: Ground
    bootstraps: int
    nulls: int
    rows_used: int
    rows_in_all: int
    unfitted: list[int]

    @property
    def k(self) -> int:
        return self.choice.k

    @property
    def verdict(self) -> Verdict:
        return VERDICT_ON[self.ground]

    @property
    def p(self) -> float | None:
        comparison = self.by_k[self.k].comparison
        return comparison.narrowest.p if comparison else None


def _is_real(gap: Contrast) -> bool:
    """The floor on z keeps data that are merely flatter than the nulls from counting as having a gap."""
    return gap.p <= ALPHA and gap.observed >= LEAST_Z


def _is_deep(gap: Contrast, most: float = DEEP_RATIO) -> bool:
    """With thousands of rows a slight misfit of the null is significant, so the gap must also be large."""
    return gap.ratio <= most * min(1, gap.null_ratio)


def choose_k(by_k: dict[int, AtK], index: str, may_overrule: bool) -> Choice:
    """The k that `index` prefers, unless the null comparison may overrule it and does."""
    ks = sorted(by_k)
    scores = {k: score for k in ks if (score := by_k[k].score(index)) is not None}
    if len(ks) > 1 and not scores and index in ("bic", "icl"):
        raise InputError(f"This method has no {index.upper()}. Choose k by davies_bouldin or silhouette.")
    if not scores:
        return Choice(ks[0], index, None)
    preferred = max(scores, key=lambda k: scores[k])
    # Merging real clusters leaves the gaps open and splitting one closes a gap, so the largest k is right.
    clear = [k for k in ks if by_k[k].is_supported]
    if not clear and not by_k[preferred].is_separate:
        clear = [k for k in ks if by_k[k].is_well_separated]
    return Choice(clear[-1] if may_overrule and clear else preferred, index, preferred)


def judge(by_k: dict[int, AtK], k: int) -> Ground:
    """What the verdict on the partition into k clusters rests on."""
    chosen = by_k[k]
    if not (chosen.tested or (k == 1 and any(other.tested for other in by_k.values()))):
        return "untested"
    if chosen.is_supported:
        return "distinct" if chosen.is_stable else "sometimes_missed"
    if chosen.is_separate:
        return "unstable" if chosen.is_well_separated else "shallow"
    if any(other.is_well_separated for other in by_k.values()):
        return "at_another_k"
    return "partial" if chosen.is_partly_separated else "no_gap"
