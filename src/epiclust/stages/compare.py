"""The agreement between a dataset's analyses, and their consensus."""

from collections.abc import Mapping
from itertools import combinations

import pandas as pd

from epiclust.artifacts.estimated import Agreement, Compared
from epiclust.artifacts.fitted import Fits, Partition
from epiclust.evidence.agreement import adjusted_rand, consensus
from epiclust.parameters.estimating import CompareParameters


def run(parameters: CompareParameters, *, fits: Mapping[str, Fits], partitions: Mapping[str, Partition]) -> Compared:
    numbers = {name: partitions[name].numbers for name in parameters.analyses}
    pairs, by_k = [], []
    for first, second in combinations(numbers, 2):
        heading = f"{first} – {second}"
        ours, theirs = (partitions[name].further or fits[name].by_k for name in (first, second))
        counts = f"{numbers[first].max()} and {numbers[second].max()}"
        pairs.append((heading, counts, adjusted_rand(numbers[first], numbers[second])))
        by_k += [
            (k, heading, adjusted_rand(ours[k].labels, theirs[k].labels)) for k in sorted(ours) if k in theirs and k > 1
        ]
    leading = numbers[parameters.analyses[0]]
    labels, confidence = consensus([one - 1 for one in numbers.values()], int(leading.max()))
    agreement = Agreement(
        pairs=pd.DataFrame(pairs, columns=["analyses", "clusters", "ari"]),
        by_k=pd.DataFrame(by_k, columns=["k", "analyses", "ari"]).astype({"k": int, "ari": float}),
        clusters=int(labels.max()) + 1,
        unanimous=int((confidence == 1).sum()),
        confidence=float(confidence.mean()),
    )
    return Compared(agreement=agreement, numbers=labels + 1, confidence=confidence)
