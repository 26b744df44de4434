"""Filling gaps from the nearest rows that have the value."""

import numpy as np

from epiclust.arrays import Floats
from epiclust.compiled import kernel
from epiclust.parallel import spread

_DONOR_BLOCK = 256
_ROWS_PER_TASK = 128


@kernel(fastmath={"contract"})
def _add_squares(sums: Floats, block: Floats, row: Floats) -> None:
    """Squared distances from a row to a block of donors (features × donors), over the features both have."""
    for donor in range(len(sums)):
        sums[donor] = 0.0
    for feature in range(0, len(row), 4):
        a, b, c, d = row[feature], row[feature + 1], row[feature + 2], row[feature + 3]
        for donor in range(len(sums)):
            first = (block[feature, donor] - a) ** 2
            second = (block[feature + 1, donor] - b) ** 2
            third = (block[feature + 2, donor] - c) ** 2
            fourth = (block[feature + 3, donor] - d) ** 2
            # A gap on either side gives NaN, which fails the test and adds nothing.
            sums[donor] += ((first if first > 0 else 0.0) + (second if second > 0 else 0.0)) + (
                (third if third > 0 else 0.0) + (fourth if fourth > 0 else 0.0)
            )


@kernel
def _find_donors(rows: Floats, blocks: Floats, width: int, distances: Floats, donors: np.ndarray) -> None:
    """For each gap (row, feature), the nearest donors that have the feature, nearest first."""
    count, sums = distances.shape[2], np.empty(blocks.shape[2])
    worst = np.full(len(rows), np.inf)
    observed = np.zeros(len(rows))
    for row in range(len(rows)):
        for feature in range(width):
            observed[row] += not np.isnan(rows[row, feature])
    for number in range(len(blocks)):
        block = blocks[number]
        for row in range(len(rows)):
            _add_squares(sums, block, rows[row])
            # The mean is over at most the row's own features, so larger sums cannot be among the nearest.
            limit = worst[row] * observed[row] * (1 + 1e-12)
            for donor in range(len(sums)):
                if sums[donor] > limit:
                    continue
                shared = 0
                for feature in range(width):
                    shared += not np.isnan(rows[row, feature] + block[feature, donor])
                if shared == 0 or sums[donor] / shared >= worst[row]:
                    continue
                distance, worst[row] = sums[donor] / shared, 0.0
                for feature in range(width):
                    if not np.isnan(rows[row, feature]):
                        continue
                    kept, chosen, place = distances[row, feature], donors[row, feature], count - 1
                    if distance < kept[place] and not np.isnan(block[feature, donor]):
                        while place > 0 and kept[place - 1] > distance:
                            kept[place], chosen[place] = kept[place - 1], chosen[place - 1]
                            place -= 1
                        kept[place], chosen[place] = distance, number * len(sums) + donor
                    worst[row] = max(worst[row], kept[count - 1])
                limit = worst[row] * observed[row] * (1 + 1e-12)


def donor_values(rows: Floats, donors: Floats, scales: Floats, neighbours: int) -> Floats:
    """For each gap in `rows`, in row-major order, its nearest donors' values (gaps × neighbours; NaN if too few).

    Distance is the mean squared difference, in units of `scales`, over the features that both rows have.
    Of equally near donors, the first wins.
    """
    width = rows.shape[1]
    padding = ((0, -len(donors) % _DONOR_BLOCK), (0, -width % 4))
    padded = np.pad(donors / scales, padding, constant_values=np.nan)
    blocks = np.ascontiguousarray(padded.reshape(-1, _DONOR_BLOCK, padded.shape[1]).transpose(0, 2, 1))
    scaled = np.ascontiguousarray(np.pad(rows / scales, ((0, 0), padding[1]), constant_values=np.nan))

    def task(start: int) -> Floats:
        part = scaled[start : start + _ROWS_PER_TASK]
        found = np.full((len(part), width, neighbours), -1)
        _find_donors(part, blocks, width, np.full(found.shape, np.inf), found)
        gap_rows, features = np.nonzero(np.isnan(part[:, :width]))
        chosen = found[gap_rows, features]
        return np.where(chosen >= 0, donors[chosen, features[:, None]], np.nan)

    return np.concatenate(spread(task, range(0, len(rows), _ROWS_PER_TASK)))
