import pytest

from upcard.actors import blackjack
from upcard.protocol.errors import InputError

CASINO = blackjack.rules("casino")


@pytest.mark.parametrize(
    "arguments, expected_parameter",
    [
        ({"chart": "basik"}, "chart"),
        ({"count": "hi-low"}, "count"),
        ({"count": "hi-lo", "ramp": "1"}, "ramp"),
        ({"ramp": "0:1"}, "ramp"),
    ],
)
def test_strategy_error_names_python_parameter(arguments, expected_parameter):
    with pytest.raises(InputError) as raised:
        blackjack.strategy(CASINO, **arguments)
    assert raised.value.parameter == expected_parameter
    assert "--" not in str(raised.value)


def test_label_includes_ramp_only_when_counting():
    assert blackjack.strategy(CASINO, "mimic").format_label() == "mimic"
    counter = blackjack.strategy(CASINO, "mimic", "hi-lo", "0:1,2:4")
    assert counter.format_label() == "mimic, counting Hi-Lo, ramp 0:1,2:4"


def test_warnings_list_moves_that_rules_never_allow():
    strategy = blackjack.strategy(CASINO)
    assert strategy.list_warnings(CASINO) == []
    assert strategy.list_warnings(blackjack.rules("casino", double="none")) == [
        "These rules do not allow the chart to double."
    ]
    assert strategy.list_warnings(blackjack.rules()) == [
        "These rules do not allow the chart to double or split. "
        "The casino preset allows doubling and splitting."
    ]
