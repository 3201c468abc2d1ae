"""Text that stands for a time or an amount sorts as it should, or is refused."""

import pytest

import frozenrope as fr

HITS = fr.column("hits")


def log_of(whens):
    return fr.from_frame({"when": whens, "hits": [1, 2, 3]})


@pytest.mark.parametrize(
    "whens",
    [
        ["Week 1", "Week 2", "Week 10"],
        ["1st", "2nd", "10th"],
        ["2023-9", "2024-4", "2024-10"],
        ["1.25 in", "1.5 in", "10 in"],
        ["G1", "G02", "G3"],
    ],
)
def test_numbers_in_text_sort_as_numbers(whens):
    backwards = log_of(whens).sort_by(HITS, descending=True)
    assert HITS(backwards.sort_by("when")).tolist() == [1, 2, 3]
    assert HITS.cumulative(order="when")(backwards).tolist() == [6, 3, 1]


@pytest.mark.parametrize(
    "whens",
    [
        ["Sat 4/6", "Sun 4/7", "Fri 4/12"],
        ["Sat, 4/6/24", "Sun, 4/7/24", "Fri, 4/12/24"],
        ["March/April", "May", "June"],
        ["Apr-24", "May-24", "Jun-24"],
        ["9/2023", "4/2024", "10/2024"],
        ["2024 Apr", "2024 May", "2024 Jun"],
        ["Monday", "Tuesday", "Friday"],
        ["11 AM", "12 PM", "1 PM"],
        ["$750K", "$1.5M", "$20M"],
    ],
)
def test_text_that_would_sort_wrongly_is_refused(whens):
    with pytest.raises(fr.FrozenropeError, match="would sort wrongly"):
        log_of(whens).sort_by("when")
    with pytest.raises(fr.FrozenropeError, match="would sort wrongly"):
        HITS.cumulative(order="when")(log_of(whens))


def test_names_that_begin_like_dates_sort_as_text():
    names = ["Augie Ojeda", "Carlos May", "Sun-Woo Kim"]
    assert HITS(log_of(names).sort_by("when", descending=True)).tolist() == [3, 2, 1]
