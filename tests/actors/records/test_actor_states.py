import pytest

from upcard.actors.records.excerpt import read_excerpt
from upcard.protocol.cards import format_cards

SIMULATE = "simulate blackjack --rules casino --seed 1 --trace t"


def list_states(message_type, role_index):
    """Return an actor's state after each message of the type that it has received."""
    roles = ["table", "deck", "dealer", "player1", "player2", "player3"]
    return [
        step.snapshot.actors[role_index]
        for step in read_excerpt("t").steps
        if type(step.line.message).__name__ == message_type
        and step.line.receiver == roles[role_index]
    ]


def get_hands(state):
    groups = state.card_groups
    return {label: format_cards(cards) for label, cards in groups if "hand" in label}


def test_split_keeps_every_hand_and_adds_each_wager(upcard):
    # 8s against a 6: resplit, double 11, stand on 18 and 17. The dealer busts.
    upcard(f"{SIMULATE} --hands 1 --cards '8S 6H 8D TC 8C 3S KD TH 9H QS'")
    turns = list_states("Turn", 3)
    assert [state.bet for state in turns] == [100, 200, 300, 400, 400]
    assert get_hands(turns[1]) == {"hand 1 (in play)": "8S 8C", "hand 2": "8D"}
    assert get_hands(turns[3]) == {
        "hand 1": "8S 3S KD",
        "hand 2 (in play)": "8C TH",
        "hand 3": "8D",
    }
    [state] = list_states("Settled", 3)
    assert (state.bet, state.won) == (400, 400)


def test_settlement_shows_only_own_hands_under_each_player(upcard):
    cards = "8S TD 6H 8D 9D TC TS TH QS"
    upcard(f"{SIMULATE} --hands 2 --seat basic --seat basic --cards '{cards}'")
    [table], [first], [second] = (list_states("Settled", i) for i in (0, 3, 4))
    assert get_hands(first) == {"hand 1": "8S TS", "hand 2": "8D TH"}
    assert get_hands(second) == {"hand": "TD 9D"}
    assert get_hands(table)["player1 hand 2"] == "8D TH"
    assert (table.bet, table.won) == (300, 300)


def test_table_wager_covers_spots_and_omits_other_players(upcard):
    # The counter doubles 11 and stands on 20. The dealer busts.
    options = "--count hi-lo --indices none --ramp 0:2x1 --other-players 1 --hands 1"
    result = upcard(f"{SIMULATE} {options} --cards 'TS 6S KS 6H 9S 5S QS TC 9D TH'")
    assert result.status == 0, result.err
    assert [state.bet for state in list_states("Turn", 4)] == [200, 300]
    table = list_states("Settled", 0)[0]
    assert (table.bet, table.won, table.net) == (300, 300, 300)


@pytest.mark.parametrize("accept, expected_bet", [(True, 150), (False, 100)])
def test_wager_includes_insurance(upcard, write, accept, expected_bet):
    write(
        "insuring.py",
        "from upcard.actors import blackjack\n"
        "class Player(blackjack.Player):\n"
        f"    def accept(self, offer): return {accept}\n"
        "    def decide(self, turn): return 'stand'\n",
    )
    options = "--hands 1 --player insuring.py:Player --cards 'TS AH 7D 9C'"
    result = upcard(f"{SIMULATE} {options}")
    assert result.status == 0, result.err
    [state] = list_states("Settled", 3)
    assert (state.bet, state.won) == (expected_bet, -expected_bet)
