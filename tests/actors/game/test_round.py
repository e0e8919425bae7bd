import pytest

from upcard.actors import blackjack
from upcard.actors.game.round import Round, is_public
from upcard.actors.play import play
from upcard.protocol.blackjack.messages import Settled, Turn
from upcard.protocol.terms import Terms


class RandomPlayer(blackjack.Player):
    def accept(self, offer):
        return self.random.random() < 0.3

    def decide(self, turn):
        return "split" if "split" in turn.moves else self.random.choice(turn.moves)


def record_game(**settings):
    rules = blackjack.rules("casino", seats=3, **settings)
    terms, lines = Terms(rules, 1, bankroll=10**6, rounds=150), []
    play(terms, seats=[RandomPlayer] * 3, on_line=lines.append)
    return terms, lines


@pytest.mark.parametrize("settings", [{"surrender": "early"}, {"hole_card": "none"}])
def test_hands_at_each_turn_hold_the_seen_cards_and_begin_the_final_hands(settings):
    terms, lines = record_game(**settings)
    current, earlier_hands, split_count = Round(terms), {}, 0
    for line in filter(is_public, lines):
        current.apply_line(line)
        if isinstance(turn := line.message, Turn):
            earlier_hands = {n: list(seat.hands) for n, seat in current.seats.items()}
            hands = [each.hand for each in sum(earlier_hands.values(), [])]
            cards = [turn.upcard, *(card for hand in hands for card in hand.cards)]
            assert sorted(map(str, cards)) == sorted(map(str, turn.seen))
            split_count += turn.hands > 1
            last_seat = int(line.receiver[-1])
        elif isinstance(result := line.message, Settled) and earlier_hands:
            for seat in range(1, last_seat):
                assert tuple(earlier_hands[seat]) == result.hands[seat - 1]
            earlier_hands = {}
    assert split_count > 20


def test_lines_of_the_deck_are_not_public():
    _, lines = record_game()
    public = {type(line.message).__name__ for line in lines if is_public(line)}
    assert public == {
        *"OpenRound Reshuffled BetRequest Bet Offer Reply Turn Decision".split(),
        *"Settled Close".split(),
    }
