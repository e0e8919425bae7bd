"""The blackjack rules, shared by the Dealer, the solver and the compiled engine."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, Literal, Optional

from msgspec import Struct

from upcard.protocol import rules
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.cards import Card
from upcard.protocol.errors import InputError
from upcard.protocol.messages import Score, intern_score
from upcard.protocol.money import DOLLAR, compute_exact_payout, compute_payout
from upcard.protocol.rules import Payout

HIT, STAND, DOUBLE, SPLIT, SURRENDER = "hit", "stand", "double", "split", "surrender"
MOVES = (HIT, STAND, DOUBLE, SPLIT, SURRENDER)
HIT_OR_STAND, HIT_STAND_OR_DOUBLE = MOVES[:2], MOVES[:3]

NATURAL, WIN, PUSH, LOSS, BUST = "natural", "win", "push", "loss", "bust"
OUTCOMES = (WIN, NATURAL, PUSH, LOSS, BUST, SURRENDER)

#: The upcards with which the dealer can have a natural.
NATURAL_PIPS = (1, 10)

#: The upcards among those against which each `surrender` rule makes an early offer.
EARLY_SURRENDER_PIPS = {"early": NATURAL_PIPS, "early-ten": (10,)}

#: The upcards under which each `hole-card` rule checks for a natural before play.
PEEK_PIPS = {"peek": NATURAL_PIPS, "peek-ace": (1,)}

#: The numbers of cards at which a `charlie` rule can make a hand win.
CHARLIE_CARD_COUNTS = (5, 6, 7)

#: The hard totals that may double, for each `double` value except `any`.
DOUBLE_TOTALS = {"none": (), "9-11": (9, 10, 11), "10-11": (10, 11)}


class FinishedHand(Struct, frozen=True, gc=False, omit_defaults=True):
    """A finished hand. `bets` is 2 after doubling."""

    hand: Hand
    bets: int = 1
    surrendered: bool = False


#: msgspec omits a value only if it is the default object itself. No other string is
#: this one, so `natural_takes` is always encoded, and `charlie` only if it is set.
_ALL_BETS: Any = "ALL".lower()


class Rules(rules.Rules, tag="blackjack", omit_defaults=True):
    """A table's blackjack settings, and the rules of play that follow from them."""

    soft_17: Literal["stand", "hit"]
    blackjack_pays: str
    hole_card: Literal["peek", "peek-ace", "no-peek", "none"]
    natural_beats_21: bool
    double: Literal["none", "any", "9-11", "10-11"]
    double_after_split: bool
    split_hands: int
    resplit_aces: bool
    hit_split_aces: bool
    surrender: Literal["none", "late", "early", "early-ten"]
    insurance: bool
    natural_takes: Literal["all", "original"] = _ALL_BETS
    charlie: Optional[int] = None

    def validate(self) -> None:
        if self.natural_takes == "original" and not self.natural_beats_21:
            # A doubled 21 would both push and lose its original bet.
            raise InputError("requires `natural-beats-21`", "natural-takes")
        if self.charlie and self.natural_takes == "original" and self.split_hands > 1:
            if self.hole_card != "peek":
                raise InputError(
                    "cannot be used with `natural-takes` original and splitting: a "
                    "split hand could win while the seat must lose one bet",
                    "charlie",
                )

    def list_payouts(self, bet: int) -> list[Payout]:
        natural_cents = compute_exact_payout(bet, self.blackjack_pays)
        payouts = [Payout("the payout of a natural", natural_cents)]
        if self.surrender != "none":
            payouts.append(Payout("the surrender refund", Fraction(bet, 2)))
        if self.insurance:
            payouts.append(Payout("the insurance bet", Fraction(bet, 2)))
        return payouts

    def list_missing_features(self) -> list[str]:
        missing = {"doubling": self.double == "none", "splitting": self.split_hands < 2}
        return [feature for feature, is_missing in missing.items() if is_missing]

    def find_unmet_requirements(self) -> dict[str, str]:
        requirements = {}
        missing_features = " and ".join(self.list_missing_features())
        if self.double_after_split and missing_features:
            hint = "set `double` and `split-hands`, or use `rules` casino"
            requirements["double-after-split"] = f"{missing_features}; {hint}"
        split_hint = "or more; set it, or use `rules` casino"
        if self.resplit_aces and self.split_hands < 3:
            requirements["resplit-aces"] = f"`split-hands` 3 {split_hint}"
        if self.hit_split_aces and self.split_hands < 2:
            requirements["hit-split-aces"] = f"`split-hands` 2 {split_hint}"
        if self.natural_takes == "original":
            if self.hole_card == "peek":
                requirements["natural-takes"] = "`hole-card` peek-ace, no-peek or none"
            elif self.double == "none" and self.split_hands < 2:
                requirements["natural-takes"] = "doubling or splitting"
        return requirements

    def list_required_settings(self) -> list[str]:
        """Return the `classroom` defaults that do not suit a game with casino moves."""
        has_offers = self.surrender != "none" or self.insurance
        if has_offers or self.double != "none" or self.split_hands > 1:
            return ["hole-card", "natural-beats-21", "penetration"]
        return []

    def get_state_key(self, hand: Hand) -> tuple[object, ...]:
        """Return every property of `hand` that a rule or a chart may depend on.

        The solver and the kernels play one hand for each distinct key, and know only
        the pips of an upcard. A rule that reads more, such as the suits, must add
        that property here.
        """
        if hand.bust:
            return ("bust",)
        if len(hand.cards) > 2:
            return (hand.total, hand.soft, min(len(hand.cards), self.charlie or 0))
        starts_with_ace = bool(hand.cards) and hand.cards[0].pips == 1
        return (hand.total, hand.soft, len(hand.cards), hand.pair, starts_with_ace)

    # Before play

    @property
    def offer_pips(self) -> tuple[int, ...]:
        """The upcards against which there is early surrender or insurance."""
        return EARLY_SURRENDER_PIPS.get(self.surrender, ()) + (1,) * self.insurance

    @property
    def peek_pips(self) -> tuple[int, ...]:
        """The upcards with which a dealer's natural ends the round before play."""
        return PEEK_PIPS.get(self.hole_card, ())

    def offers_early_surrender(self, upcard: Card) -> bool:
        """Return whether surrender is a separate offer against `upcard`.

        If the dealer cannot have a natural, early surrender equals late surrender and
        is an ordinary first move.
        """
        return upcard.pips in EARLY_SURRENDER_PIPS.get(self.surrender, ())

    def offers_insurance(self, upcard: Card) -> bool:
        return self.insurance and upcard.pips == 1

    # Play

    def is_charlie(self, hand: Hand) -> bool:
        """Return whether `hand` wins by its number of cards."""
        card_count = self.charlie
        return (
            card_count is not None and len(hand.cards) >= card_count and not hand.bust
        )

    def get_legal_moves(
        self, hand: Hand, upcard: Card, hand_count: int = 1, has_funds: bool = True
    ) -> tuple[str, ...]:
        """Return the legal moves for `hand`, or an empty tuple if it is finished.

        `hand_count` is the number of hands at the seat. `has_funds` is whether the seat
        can afford an additional bet.
        """
        if hand.total >= 21:
            return ()
        if len(hand.cards) != 2:
            return () if self.charlie and self.is_charlie(hand) else HIT_OR_STAND
        first, second = hand.cards
        may_split = (
            first.pips == second.pips and has_funds and hand_count < self.split_hands
        )
        if hand_count > 1 and first.pips == 1:  # a split ace
            may_split = may_split and self.resplit_aces
            if not self.hit_split_aces:
                return (STAND, SPLIT) if may_split else ()
        moves: tuple[str, ...] = HIT_OR_STAND
        if self.double == "any" or hand.total in DOUBLE_TOTALS[self.double]:
            if has_funds and (hand_count == 1 or self.double_after_split):
                moves = HIT_STAND_OR_DOUBLE  # no two cards make a soft 9, 10 or 11
        if may_split:
            moves += (SPLIT,)
        if self.surrender != "none" and hand_count == 1:
            if self.surrender == "late" or upcard.pips not in NATURAL_PIPS:
                moves += (SURRENDER,)
        return moves

    def get_available_moves(self, hand: Hand, upcard: Card) -> tuple[str, ...]:
        """Return the legal moves of an unsplit `hand`, and any early surrender."""
        moves = self.get_legal_moves(hand, upcard)
        if moves and len(hand.cards) == 2 and self.offers_early_surrender(upcard):
            return (*moves, SURRENDER)
        return moves

    def requires_dealer_play(self, hands: tuple[FinishedHand, ...]) -> bool:
        """Return whether the result of any of a seat's `hands` depends on a draw."""
        for finished in hands:
            if self.charlie and self.is_charlie(finished.hand):
                continue
            if finished.hand.total < 21 and not finished.surrendered:
                return True
            if finished.hand.total == 21 and (
                len(hands) > 1 or not finished.hand.natural
            ):
                return True
        return False

    def dealer_hits(self, hand: Hand) -> bool:
        if hand.total == 17:
            return hand.soft and self.soft_17 == "hit"
        return hand.total < 17

    # Settlement

    def determine_outcome(
        self, finished: FinishedHand, is_split: bool, dealer: Hand
    ) -> str:
        """Return the member of `OUTCOMES` for `finished` against `dealer`."""
        total = finished.hand.total
        if total > 21:
            return BUST
        if finished.surrendered:
            return LOSS if dealer.natural and self.surrender == "late" else SURRENDER
        if self.charlie and self.is_charlie(finished.hand):
            return WIN
        if total == 21:
            if finished.hand.natural and not is_split:
                return PUSH if dealer.natural else NATURAL
            if dealer.natural and self.natural_beats_21:
                return LOSS
        if total > dealer.total or dealer.total > 21:
            return WIN
        return PUSH if total == dealer.total else LOSS

    def limits_loss(self, dealer: Hand) -> bool:
        """Return whether a seat loses only its original bet to `dealer`."""
        return self.natural_takes == "original" and dealer.natural

    def compute_winnings(self, outcome: str, stake: int) -> int:
        """Return the net result of `stake`, rounded down to the cent."""
        return _compute_winnings(outcome, stake, self.blackjack_pays)

    def score_round(
        self,
        bet: int,
        hands: tuple[FinishedHand, ...],
        insured: bool,
        dealer: Hand,
        true_count: Optional[int] = None,
    ) -> Score:
        """Return a seat's score. Split hands get the outcome of their net result."""
        if len(hands) == 1:
            outcome = self.determine_outcome(hands[0], False, dealer)
            bets = hands[0].bets
        else:
            outcome, bets = get_split_outcome(
                sum(
                    self.compute_winnings(
                        self.determine_outcome(finished, True, dealer), finished.bets
                    )
                    for finished in hands
                )
            )
        if bets > 1 and self.limits_loss(dealer):
            bets = 1
        insurance = ("won" if dealer.natural else "lost") if insured else None
        return _build_score(
            bet, outcome, bets, insurance, true_count, self.blackjack_pays
        )

    def build_score(
        self,
        bet: int,
        outcome: str,
        bets: int,
        insurance: Optional[str],
        true_count: Optional[int],
    ) -> Score:
        """Return the score for an `outcome` with `bets` times `bet` at stake.

        `insurance` is `won`, `lost`, or None if it was not taken.
        """
        return _build_score(
            bet, outcome, bets, insurance, true_count, self.blackjack_pays
        )


def _compute_winnings(outcome: str, stake: int, blackjack_pays: str) -> int:
    if outcome == WIN:
        return stake
    if outcome == NATURAL:
        return compute_payout(stake, blackjack_pays)
    if outcome == SURRENDER:
        return halve_bet(stake) - stake
    return 0 if outcome == PUSH else -stake


@lru_cache(maxsize=4096)  # a run stores one Score per hand, but has few distinct ones
def _build_score(
    bet: int,
    outcome: str,
    bets: int,
    insurance: Optional[str],
    true_count: Optional[int],
    blackjack_pays: str,
) -> Score:
    def compute_net(stake: int) -> int:
        side_bet = insurance and compute_insurance_winnings(stake, insurance == "won")
        winnings = _compute_winnings(outcome, stake * bets, blackjack_pays)
        return winnings + (side_bet or 0)

    per_dollar = None if true_count is None else compute_net(DOLLAR)
    return Score(outcome, bet, compute_net(bet), insurance, true_count, per_dollar)


def merge_scores(scores: Sequence[Score]) -> Score:
    """Return one score for hands that a seat played at once, each with a true count.

    Its outcome is that of their net result per $1.
    """
    per_dollar = sum(score.per_dollar or 0 for score in scores)
    return intern_score(
        get_split_outcome(per_dollar)[0],
        sum(score.bet for score in scores),
        sum(score.won for score in scores),
        None,
        scores[0].true_count,
        per_dollar,
        len(scores),
    )


def halve_bet(bet: int) -> int:
    """Return the cost of insurance, which is also the refund on surrender."""
    return bet // 2


def compute_insurance_winnings(bet: int, dealer_has_natural: bool) -> int:
    return 2 * halve_bet(bet) if dealer_has_natural else -halve_bet(bet)


def get_split_outcome(bets_won: int) -> tuple[str, int]:
    """Return the outcome and bet count equivalent to a net of `bets_won` bets."""
    return WIN if bets_won > 0 else LOSS if bets_won < 0 else PUSH, abs(bets_won)
