import numpy as np

import isoloss as iso

TABLE = iso.Dataset(np.arange(50.0), 2 * np.arange(50.0), name="counts")


def test_a_sample_has_whole_distinct_rows_and_says_where_they_came_from():
    sample = iso.datasets.sample(TABLE, 20, seed=1)
    assert len(set(sample.y)) == 20 and np.array_equal(sample.y, 2 * sample.X[:, 0])
    assert (sample.name, TABLE.name) == ("counts (sampled from 50 rows)", "counts")


def test_the_seed_chooses_the_rows():
    first, again, other = (iso.datasets.sample(TABLE, 20, seed=seed).y.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_a_small_table_is_kept_whole():
    assert iso.datasets.sample(TABLE, 50) is TABLE
