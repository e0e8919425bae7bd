"""A Dealer that follows the assignment passes the audit, whatever it chooses."""
import pytest

from upcard.actors import blackjack
from upcard.actors.blackjack import BaseDealer, FinishedHand, Hand
from upcard.actors.floor import simulate
from upcard.actors.records.tools import check_trace
from upcard.actors.testing import check_dealer, rehearse, scripted, stacked
from upcard.protocol.errors import RunError


class AssignmentDealer(BaseDealer):
    """`order` has P for the player's card, U for the upcard and H for the hole card."""

    order = "PPUH"
    asks_at_21 = True
    omits_unneeded_hole_card = False
    natural_percent = 150

    def play(self, seats):
        [seat] = seats
        cards = {"P": [], "U": [], "H": []}
        for receiver in self.order:
            cards[receiver].append((yield from self.draw(face_down=receiver == "H")))
        hand, [upcard] = Hand.of(*cards["P"]), cards["U"]
        while not hand.natural and hand.total < 21 + self.asks_at_21:
            move = yield from self.ask_move(seat, hand, upcard, ["hit", "stand"])
            if move == "stand":
                break
            hand = hand.add((yield from self.draw()))

        dealer = Hand.of(upcard)
        is_decided = hand.bust or (hand.natural and upcard.pips not in (1, 10))
        if not (is_decided and self.omits_unneeded_hole_card):
            dealer = dealer.add(
                cards["H"][0] if cards["H"] else (yield from self.draw())
            )
        while dealer.total < 17 and not (hand.bust or hand.natural):
            dealer = dealer.add((yield from self.draw()))

        if hand.bust:
            seat.outcome, seat.won = "bust", -seat.bet
        elif hand.natural and not dealer.natural:
            seat.outcome, seat.won = "natural", seat.bet * self.natural_percent // 100
        elif dealer.bust or hand.total > dealer.total:
            seat.outcome, seat.won = "win", seat.bet
        elif hand.total == dealer.total:
            seat.outcome, seat.won = "push", 0
        else:
            seat.outcome, seat.won = "loss", -seat.bet
        seat.finished_hands.append(FinishedHand(hand))
        self.settle(seats, dealer)


def create_dealer(**choices):
    return type("Dealer", (AssignmentDealer,), choices)


@pytest.mark.parametrize("omits", [False, True])
@pytest.mark.parametrize("order", ["PPUH", "PUPH", "HUPP", "PHPU", "PPU", "UPP"])
def test_run_and_its_trace_pass_the_audit(order, omits):
    dealer = create_dealer(order=order, omits_unneeded_hole_card=omits)
    simulate(dealer=dealer, hands=150, seed=1, trace="trace")
    result = check_trace("trace")
    assert (result.problem, result.hands) == (None, 150)


def test_dealer_with_every_choice_passes_grading():
    dealer = create_dealer(order="PPU", omits_unneeded_hole_card=True)
    check_dealer(dealer, blackjack.rules("classroom"))


def test_player_may_hit_a_drawn_21():
    terms = stacked(blackjack.rules(), "5 6 9 8 T 2")
    lines = rehearse(terms, scripted("hit", "hit"), dealer=AssignmentDealer).lines
    [score] = next(ln.message.scores for ln in lines if hasattr(ln.message, "scores"))
    assert (score.outcome, score.won) == ("bust", -100)


def test_wrong_payout_fails_the_audit_and_the_trace():
    dealer = create_dealer(order="PPU", natural_percent=200)
    problem = "was settled as a gain of $2.00; these rules give a gain of $1.50"
    with pytest.raises(RunError) as error:
        simulate(dealer=dealer, cards="A K 9 8", hands=1)
    assert problem in str(error.value)
    simulate(dealer=dealer, cards="A K 9 8", hands=1, audit=False, trace="trace")
    assert problem in check_trace("trace").problem


def test_order_may_not_change_between_rounds():
    class AlternatingDealer(AssignmentDealer):
        def play(self, seats):
            self.order = "PUPH" if self.order == "PPUH" else "PPUH"
            yield from super().play(seats)

    terms = stacked(blackjack.rules(), "T 9 8 K  Q 7 J T", rounds=2)
    with pytest.raises(RunError, match="the order of dealing makes it 7"):
        rehearse(terms, dealer=AlternatingDealer)


def test_casino_rules_fix_the_order():
    with pytest.raises(RunError, match="the order of dealing makes it 9"):
        rehearse(stacked(blackjack.rules("casino"), "T 9 8 K"), dealer=AssignmentDealer)
