"""A custom Dealer's invalid argument is reported at the line that passes it."""

from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "docs/examples"
EXAMPLE_FILES = {"blackjack": "dealer.py", "bac": "bac_dealer.py"}


@pytest.mark.parametrize(
    "game, original, replacement, expected",
    [
        ("blackjack", '"loss"', '"lose"', "seat.outcome must be one of"),
        (
            "blackjack",
            "(seats, self.hand)",
            "(seats, [])",
            "dealer_hand must be a Hand",
        ),
        (
            "blackjack",
            "self.pay_seat(seat)",
            "self.pay_seat(seat); seat.finished_hands = [seat.hand]",
            "must be a FinishedHand, not Hand",
        ),
        (
            "blackjack",
            "self.pay_seat(seat)",
            "self.pay_seat(seat); seat.finished_hands = [FinishedHand([])]",
            "FinishedHand.hand must be a Hand, not list",
        ),
        (
            "blackjack",
            "self.pay_seat(seat)",
            "self.pay_seat(seat); seat.finished_hands.clear()",
            "must have at least one FinishedHand",
        ),
        ("blackjack", "hand, self.upcard,", "hand.cards, self.upcard,", "not tuple"),
        (
            "blackjack",
            "hand, self.upcard,",
            "hand, self.hand,",
            "upcard must be a Card",
        ),
        ("blackjack", '"insurance"', '"insure"', "offer must be one of"),
        ("bac", '"loss"', '"lose"', "outcome must be one of"),
        ("bac", 'ratio = "tie"', 'ratio = "draw"', "winner must be one of"),
        ("bac", "settle(player,", "settle(player.cards,", "player must be a Hand"),
    ],
)
def test_simulate_rejects_invalid_dealer_argument(
    upcard, write, game, original, replacement, expected
):
    source = (EXAMPLES / EXAMPLE_FILES[game]).read_text("utf-8")
    write("submission.py", source.replace(original, replacement))
    rules = "casino" if game == "blackjack" else "punto-banco"
    result = upcard(
        f"simulate {game} --rules {rules} --dealer submission.py:Dealer "
        "--hands 500 --seed 1"
    )
    assert result.status == 1
    assert "dealer crashed in submission.py, line " in result.err
    assert expected in result.err
