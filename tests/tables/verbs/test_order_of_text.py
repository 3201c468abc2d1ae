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


@pytest.mark.parametrize(
    "whens",
    [
        ["Spring 2024", "Fall 2024", "Spring 2025"],
        ["2024 Spring", "2024 Summer", "2024 Fall"],
        ["Fr", "So", "Jr"],
        ["Q4 2023", "Q1 2024", "Q2 2024"],
        ["Top 1", "Bot 1", "Top 2"],
        ["NYA202404010", "BOS202404020", "NYA202404030"],
    ],
)
def test_words_are_no_order_of_time(whens):
    log = log_of(whens)
    for question in (HITS.lag, HITS.cumulative, HITS.last, fr.row_number):
        with pytest.raises(fr.FrozenropeError, match=f"can't tell whether '{whens[0]}' or"):
            question(order="when")(log)
    numbered = fr.category("when").map({when: i for i, when in enumerate(whens)})
    assert HITS.cumulative(order=numbered)(log).tolist() == [1, 3, 6]


def test_names_and_ids_that_start_with_a_day_are_an_order():
    log = log_of(["20240401_NYA", "20240402_BOS", "20240410_ATL"])
    assert HITS.cumulative(order="when")(log).tolist() == [1, 3, 6]
    players = fr.from_frame({"Name": ["Cole", "Ames", "Bell"]})
    assert fr.row_number(order="Name")(players).tolist() == [3, 1, 2]


@pytest.mark.parametrize("figures", [["-20°", "-5°", "3°"], ["3 ft", "950 ft", "1,200 ft"]])
def test_a_sign_or_a_comma_in_a_figure_with_a_unit_is_refused(figures):
    with pytest.raises(fr.FrozenropeError, match="with no unit"):
        log_of(figures).sort_by("when")
