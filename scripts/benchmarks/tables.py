"""Reading a large table."""

import numpy as np

import isoloss as iso

from .harness import Race, case, scratch

ROWS = 1_000_000
NAMES = ["a", "b", "c", "d", "y"]


def race(spoil=lambda frame, random: None):
    import pandas as pd

    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(ROWS, len(NAMES))).round(6), columns=NAMES)
    spoil(frame, random)
    path = scratch("table.csv")

    def agree(ours, theirs):
        numbers = theirs.select_dtypes("number").dropna()
        np.testing.assert_allclose(np.column_stack([ours.X, ours.y]), numbers, rtol=1e-14)

    frame.to_csv(path, index=False)
    return Race(lambda _: iso.read_table(path, "y"), lambda _: pd.read_csv(path), agree, their_rounds=5)


def row(name, work):
    return case(name, work=work, alternative="pandas.read_csv", target=1 / 3)


@row("read-table", "reading a table of a million rows, five columns")
def clean():
    return race()


@row("read-table-gaps", "the same with a thousand empty cells")
def with_gaps():
    def spoil(frame, random):
        for name in NAMES:
            frame.loc[random.choice(ROWS, 200), name] = np.nan

    return race(spoil)


@row("read-table-text", "the same with one column of text")
def with_text():
    def spoil(frame, random):
        frame["a"] = random.choice(["Adelie", "Chinstrap", "Gentoo"], ROWS)

    return race(spoil)
