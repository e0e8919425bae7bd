import pytest

from upcard.actors import blackjack
from upcard.actors.floor import simulate
from upcard.actors.strategy.counting.count_file import load_counting_system
from upcard.protocol.errors import InputError

CASINO = blackjack.rules("casino")
TAGS_TOML = "[tags]\n" + "".join(
    f"{rank} = {tag}\n" for rank, tag in zip("23456789TA", [1] * 5 + [0] * 3 + [-1] * 2)
)


def test_system_without_indices_plays_base_chart(write):
    counter = blackjack.strategy(CASINO, count=write("system.toml", TAGS_TOML))
    counter_result, basic_result = (
        simulate(CASINO, player, hands=5000, seed=3) for player in (counter, "basic")
    )
    assert counter_result.net_cents == basic_result.net_cents


@pytest.mark.parametrize(
    "text, expected_error",
    [
        (TAGS_TOML.replace("7 = 0", "7 = 0.25"), "must be an integer or a half"),
        (TAGS_TOML.replace("7 = 0", ""), "no tag for 7"),
        (TAGS_TOML + "K = 0", "conflicts with another tag for 10"),
        (TAGS_TOML + '[stnad]\n"16 v 10" = 0', "did you mean stand"),
        (TAGS_TOML + '[stand]\n"16" = 0', "not a hand and an upcard"),
        (TAGS_TOML + '[split]\n"16 v 10" = 0', "pairs belong in"),
    ],
    ids=range(6),
)
def test_load_counting_system_error_names_file_and_cause(write, text, expected_error):
    with pytest.raises(InputError, match=f"^system.toml: .*{expected_error}"):
        load_counting_system(write("system.toml", text))
