"""Joining points by name, and guessing the name columns."""

import numpy as np
import pytest

from datumfit.core.errors import InputError
from datumfit.core.matching import Side, guess_name_columns, match, name_text


def matched(source, target):
    sides = (
        Side(title, [name_text(name) for name in names], range(1, len(names) + 1))
        for title, names in (("old", source), ("new", target))
    )
    return match(*sides)


def pairs(source, target):
    found = matched(source, target)
    return [(source[a], target[b]) for a, b in zip(found.source_rows, found.target_rows)]


@pytest.mark.parametrize(
    "first, second",
    [
        ("k01", "K01"),
        (" K01\t", "K01\xa0"),
        (7, 7.0),
        ("7.0", 7),
        ('"7"', 7),
        ("007", 7),
        (0, "0.0"),
        ("Ｋ１", "k1"),
        ("İZMİR", "izmir"),
        ("SARI", "sarı"),
    ],
)
def test_spellings_of_one_name_match(first, second):
    assert pairs([first], [second]) == [(first, second)]


@pytest.mark.parametrize(
    "first, second", [("1.1", "1.10"), ("1E3", 1000), ("K1", "K01"), ("K 1", "K1"), ("70", "7")]
)
def test_other_names_do_not(first, second):
    assert pairs([first, "A"], [second, "A"]) == [("A", "A")]


def test_spelling_counts_where_ignoring_it_would_make_two_names_one():
    assert pairs(["a1", "A1", "b"], [" A1", "a1", "B"]) == [("a1", "a1"), ("A1", " A1"), ("b", "B")]
    assert pairs(["7", "07"], [7]) == [("7", 7)]
    assert pairs(["ab", "AB", "C"], ["Ab", "C"]) == [("C", "C")]
    assert matched(["A", "A "], ["A ", "A"]).names == ("A", "A ")


def test_a_name_twice_is_refused_with_both_features():
    with pytest.raises(InputError, match=r"K1 \(features 1, 3 of new\)"):
        matched(["k1", "K2"], ["K1", "K2", "K1"])


def test_what_is_left_out_is_named():
    notes = matched(["A", "tree", "tree", None, "b"], ["B", "A", "Z9", float("nan")]).notes

    assert notes == (
        "Only in old, so left out (2): tree, tree.",
        "No name in old, so left out: features 4.",
        "Only in new, so left out (1): Z9.",
        "No name in new, so left out: features 4.",
        "Matched although spelt differently: b = B.",
    )


def test_no_match_shows_names_of_both_sides():
    with pytest.raises(InputError, match="No names match: old has A, B; new has 1, 2"):
        matched(["A", "B"], [1, 2])


def test_the_order_of_the_target_changes_nothing():
    random = np.random.RandomState(0)
    spellings = [f"{a}{n}{b}" for n in range(9) for a in ("k", "K", "", "0") for b in ("", " ")]
    for _ in range(50):
        source, target = (random.choice(spellings, 30, replace=False).tolist() for _ in range(2))
        found = pairs(source, target)

        assert found == pairs(source, target[::-1])
        assert {(name, name) for name in source if name in target} <= set(found)
        assert len(set(matched(source, target).names)) == len({b for _, b in found}) == len(found)


def test_names_are_preferred_to_row_counters_codes_and_heights():
    first = {"fid": [1, 2, 3], "id": [1, 2, 3], "code": ["CP"] * 3, "top": [1.5, 2.5, 3.5]}
    second = {**first, "Nokta No": ["X", "b", "Y"]}

    assert guess_name_columns({**first, "点名": ["A", "B", "C"]}, second) == ("点名", "Nokta No")


def test_names_with_no_heading_are_found_by_their_values():
    first = {"field_1": ["CP", "CP", "CP"], "field_2": [101, 205, 307]}
    second = {"a": ["205", "101"], "b": ["CP", "CP"]}

    assert guess_name_columns(first, second) == ("field_2", "a")


def test_row_counters_do_not_hide_that_no_name_matches():
    first, second = {"id": [1, 2], "name": ["A", "B"]}, {"id": [1, 2], "name": ["C", "D"]}

    assert guess_name_columns(first, second) == ("name", "name")
    assert guess_name_columns({"id": [1, 2]}, {"id": [1, 2]}) == ("id", "id")
    assert guess_name_columns({"fid": [1, 2]}, {"fid": [1, 2]}) == ("", "")
