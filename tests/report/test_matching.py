import numpy as np

from epiclust.estimate.groups import groups_of


def test_only_clusters_that_share_rows_beyond_chance_share_a_colour():
    rng = np.random.default_rng(0)
    main, unrelated = rng.choice(3, (2, 1000), p=[0.8, 0.1, 0.1])
    renumbered = np.where(rng.random(1000) < 0.9, 2 - main, unrelated)
    assert groups_of(unrelated + 1, main)[0].hues == [3, 4, 5]
    assert groups_of(renumbered + 1, main)[0].hues == [2, 1, 0]
    assert groups_of(np.ones(9, dtype=int), np.zeros(9, dtype=int))[0].hues == [0]
