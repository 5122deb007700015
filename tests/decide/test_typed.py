import pytest

from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.training.settings import Settings
from epsilon_lab.ui.typed import read


@pytest.mark.parametrize(
    ("text", "whole", "value"),
    [("7,5", False, 7.5), (" 90 %", False, 90), ("0,001", False, 0.001), ("1e-5", False, 1e-5), ("1.250", False, 1.25)]
    + [(text, True, 1024) for text in ("1,024", "1.024", "1 024", "1'024", "1024.0")],
)
def test_a_number_is_read_as_it_was_meant(text, whole, value):
    assert read(text, "It", whole=whole) == value


@pytest.mark.parametrize(
    ("text", "whole", "cause"),
    [("1,000", False, "two ways"), ("150", False, "from 0 to 100"), ("nan", False, "a number"), ("2,5", True, "whole")],
)
def test_a_number_that_is_unclear_or_out_of_range_is_refused(text, whole, cause):
    with pytest.raises(InputError, match=cause):
        read(text, "It", whole=whole, low=0, high=100)


def test_a_long_value_is_not_echoed_whole():
    with pytest.raises(InputError) as refused:
        read("x" * 20_000, "It")
    assert len(str(refused.value)) < 200


def test_too_many_layers_are_refused_in_plain_words():
    with pytest.raises(InputError, match="there can be at most 4"):
        Settings.from_user(hidden=[8] * 5)
