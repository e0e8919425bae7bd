"""Names the rule of blackjack that a rejected message breaks."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, Optional, Union

from upcard.actors.game.dealer_support import (
    DEALING,
    HAND_TOTALS,
    PAYOUTS,
    Discrepancy,
    RuleViolation,
    find_unused_cards,
    format_wrong_score,
)
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Decision, Offer, Settled, Turn
from upcard.protocol.blackjack.rules import (
    DOUBLE,
    HIT,
    MOVES,
    NATURAL,
    SPLIT,
    STAND,
    SURRENDER,
    FinishedHand,
    Rules,
)
from upcard.protocol.cards import format_cards
from upcard.protocol.messages import get_player_roles, list_cards
from upcard.protocol.money import format_dollars

PLAYER_TURN, DEALER_DRAWS, NATURALS = "player's turn", "dealer draws", "naturals"
DOUBLING, SPLITTING, INSURANCE = "doubling", "splitting", "insurance"

#: A violation is of the first of these rules that is among its features.
SPECIFIC_RULES = (INSURANCE, SURRENDER, SPLITTING, DOUBLING, NATURALS)
MOVE_RULES = {DOUBLE: DOUBLING, SPLIT: SPLITTING, SURRENDER: SURRENDER}


def list_rule_names(rules: Rules) -> list[str]:
    options = {
        DOUBLING: rules.double != "none",
        SPLITTING: rules.split_hands > 1,
        SURRENDER: rules.surrender != "none",
        INSURANCE: rules.insurance,
    }
    basics = [DEALING, HAND_TOTALS, PLAYER_TURN, DEALER_DRAWS, NATURALS, PAYOUTS]
    return basics + [name for name, is_allowed in options.items() if is_allowed]


def find_violation(discrepancy: Discrepancy) -> Optional[RuleViolation]:
    """Return the earliest violation in the order of play, which causes the others."""
    return next(_Diagnosis(discrepancy).generate_violations(), None)


def _format_hand(hand: Hand) -> str:
    return f"{hand.total_text} ({format_cards(hand.cards)})"


def _format_hands(hands: tuple[FinishedHand, ...]) -> str:
    return " and ".join(
        "doubled " * (each.bets == 2)
        + f"{each.bets} bets on " * (each.bets not in (1, 2))
        + "surrendered " * bool(each.surrendered)
        + _format_hand(each.hand)
        for each in hands
    )


def _create_violation(
    rule: str, problem: str, *features: str, is_isolated: bool = False
) -> RuleViolation:
    name = next((each for each in SPECIFIC_RULES if each in features), rule)
    return RuleViolation(name, problem, frozenset({rule, *features}), is_isolated)


class _Diagnosis:
    """Each generator may assume that the earlier ones yielded nothing."""

    def __init__(self, discrepancy: Discrepancy) -> None:
        self.discrepancy, self.reference = discrepancy, discrepancy.reference
        self.rules: Rules = self.reference.rules
        actual, expected = discrepancy.actual, discrepancy.expected
        self.actual: Any = actual.message
        self.expected, self.receiver = expected and expected.message, actual.receiver
        self.is_expected_receiver = expected and expected.receiver == actual.receiver
        self.roles = get_player_roles(self.rules.seats)
        self.dealt = [c for ln in discrepancy.history for c in list_cards(ln.message)]
        self.spots = {self.roles[spot.index]: spot for spot in self.reference.spots}

    def generate_violations(self) -> Iterator[RuleViolation]:
        actual, expected = self.actual, self.expected
        if len(self.spots) < len(self.reference.spots):
            return  # a seat plays several spots, which its messages do not separate
        yield from self.check_totals()
        yield from self.check_deal()
        if isinstance(actual, Offer) or isinstance(expected, Offer):
            yield from self.check_offer()
        elif isinstance(actual, Turn):
            yield from self.check_turn(actual)
        else:
            yield from self.check_skipped_turn()
            yield from self.check_finished_hands(actual)
            yield from self.check_dealer_draws(actual)
            yield from self.check_scores(actual)

    def list_moves(self, role: str) -> list[tuple[Turn, str]]:
        """Return the turns that `role` has played in this round, with their moves."""
        moves, turn = [], None
        for line in self.discrepancy.history:
            message = line.message
            if isinstance(message, Turn) and line.receiver == role:
                turn = message
            elif isinstance(message, Decision) and line.sender == role and turn:
                moves += [(turn, message.move)] * (message.move in turn.moves)
        return moves

    def list_features(self, role: str) -> list[str]:
        return [MOVE_RULES[m] for _, m in self.list_moves(role) if m in MOVE_RULES]

    def list_hands(self) -> list[tuple[str, Hand]]:
        """Return the seats' hands in the rejected message, each with its role."""
        if not isinstance(self.actual, Settled):
            return [(self.receiver, self.actual.hand)]
        seats = zip(self.roles, self.actual.hands)
        return [(role, each.hand) for role, hands in seats for each in hands]

    def check_totals(self) -> Iterator[RuleViolation]:
        hands = [hand for _, hand in self.list_hands()]
        hands += [self.actual.dealer] if isinstance(self.actual, Settled) else []
        for hand in hands:
            if hand != (correct := Hand.of(*hand.cards)):
                yield RuleViolation(
                    HAND_TOTALS,
                    f"{format_cards(hand.cards)} was counted as {hand.total_text}; "
                    f"it is {correct.total_text}",
                )

    def check_deal(self) -> Iterator[RuleViolation]:
        actual, dealt = self.actual, format_cards(self.dealt) or "no cards"
        if self.expected is None and self.discrepancy.unused_cards == self.dealt:
            hole_card = " and a hole card" * (self.rules.hole_card != "none")
            yield RuleViolation(
                DEALING,
                f"the dealer took only {dealt}; these rules deal two cards to each "
                f"seat, an upcard{hole_card}",
            )
        upcard = self.reference.seen[len(self.spots)]
        shown = actual.dealer.cards if isinstance(actual, Settled) else [actual.upcard]
        if upcard not in shown[:2]:
            yield RuleViolation(
                DEALING,
                f"from {dealt}, the upcard was {format_cards(shown[:1]) or 'missing'}; "
                f"the order of dealing makes it {upcard}",
            )
        for role, hand in self.list_hands():
            cards = self.spots[role].initial_hand.cards
            if hand.cards[:2] != cards and not self.list_moves(role):
                yield RuleViolation(
                    DEALING,
                    f"from {dealt}, {role} was dealt {format_cards(hand.cards)}; the "
                    f"order of dealing gives it {format_cards(cards)}",
                )

    def check_offer(self) -> Iterator[RuleViolation]:
        actual, expected = self.actual, self.expected
        is_offer = isinstance(actual, Offer)
        if isinstance(expected, Offer):
            if (
                is_offer
                and actual.offer == expected.offer
                and self.is_expected_receiver
            ):
                yield from self.check_seen_cards(actual, expected)
                return
            if not is_offer or actual.offer == INSURANCE or expected.offer == SURRENDER:
                yield RuleViolation(
                    expected.offer,
                    f"{expected.offer} was not offered to "
                    f"{_format_hand(expected.hand)} against {expected.upcard}; "
                    "these rules offer it at this point",
                )
        yield RuleViolation(
            actual.offer,
            f"{actual.offer} was offered to {_format_hand(actual.hand)} against "
            f"{actual.upcard}{self.format_funds()}; these rules make no such offer",
        )

    def format_funds(self) -> str:
        spot = self.spots[self.receiver]
        cents = self.reference.available_cents[spot.index]
        if cents == float("inf"):
            return ""
        left, bet = format_dollars(cents), format_dollars(spot.bet)
        return f", with {left} left and a bet of {bet}"

    def check_seen_cards(
        self, actual: Union[Turn, Offer], expected: Union[Turn, Offer]
    ) -> Iterator[RuleViolation]:
        if actual.seen != expected.seen:
            yield RuleViolation(
                DEALING,
                f"the face-up cards were {format_cards(actual.seen) or 'none'}; these "
                f"rules show {format_cards(expected.seen)}, and hide only a hole card",
                is_isolated=True,
            )

    def check_turn(self, turn: Turn) -> Iterator[RuleViolation]:
        expected, role = self.expected, self.receiver
        features = self.list_features(role)
        if not (
            isinstance(expected, Turn)
            and self.is_expected_receiver
            and turn.hand == expected.hand
        ):
            yield from self.check_extra_turn(turn, role)
            if isinstance(expected, Turn) and not (
                self.is_expected_receiver and turn.position == expected.position
            ):
                yield from self.check_skipped_turn()
            if not features:
                yield from self.check_skipped_cards()
            problem = f"{role} was asked to play {_format_hand(turn.hand)}; "
            if isinstance(expected, Turn):
                problem += f"its hand is {_format_hand(expected.hand)}"
            else:
                problem += "that is not the hand that its moves and the cards give"
            yield _create_violation(PLAYER_TURN, problem, *features)
            return
        hand = "split " * (expected.hands > 1) + _format_hand(turn.hand)
        for move in MOVES:
            if (move in turn.moves) != (move in expected.moves):
                is_split_ace = expected.hands > 1 and HIT not in expected.moves
                yield RuleViolation(
                    SPLITTING if is_split_ace else MOVE_RULES.get(move, PLAYER_TURN),
                    f"{hand} was {'not ' * (move in expected.moves)}allowed to {move} "
                    f"against {turn.upcard}{self.format_funds()}; these rules allow "
                    f"{', '.join(expected.moves)}",
                    is_isolated=True,
                )
        if (turn.position, turn.hands) != (expected.position, expected.hands):
            yield RuleViolation(
                SPLITTING if features else PLAYER_TURN,
                f"{hand} was called hand {turn.position} of {turn.hands}; it is hand "
                f"{expected.position} of {expected.hands}",
                is_isolated=True,
            )
        yield from self.check_seen_cards(turn, expected)

    def check_skipped_cards(self) -> Iterator[RuleViolation]:
        """A card that is in no hand, such as a burnt one, shifts all later cards."""
        actual = self.actual
        if isinstance(actual, Settled):
            used, hidden_count = actual.cards, len(actual.dealer.cards) < 2
        else:
            used, hidden_count = actual.seen, self.rules.hole_card != "none"
        missing = list((Counter(self.dealt) - Counter(used)).elements())
        if violation := find_unused_cards(missing[hidden_count:]):
            yield violation

    def check_extra_turn(self, turn: Turn, role: str) -> Iterator[RuleViolation]:
        hand, spot, moves = turn.hand, self.spots[role], self.list_moves(role)
        is_split = SPLITTING in self.list_features(role)
        last_move = None
        if moves and hand.cards[: len(moves[-1][0].hand.cards)] == (
            moves[-1][0].hand.cards
        ):
            last_move = moves[-1][1] if turn.position == moves[-1][0].position else None
        has_peeked_natural = (
            isinstance(self.expected, Settled)
            and self.expected.dealer.natural
            and self.expected.dealer.cards[0].pips in self.rules.peek_pips
        )
        if any(each.surrendered for each in spot.finished_hands):
            rule, reason = SURRENDER, "it has surrendered"
        elif last_move in (STAND, DOUBLE):
            rule = MOVE_RULES.get(last_move, PLAYER_TURN)
            reason = f"its turn ends after it chooses to {last_move}"
        elif hand.natural and not is_split:
            rule, reason = NATURALS, "a natural takes no turn"
        elif has_peeked_natural:
            rule, reason = NATURALS, "the peek finds a natural, which ends the round"
        elif hand.bust:
            rule, reason = PLAYER_TURN, "a bust ends its turn"
        elif self.rules.is_charlie(hand):
            rule, reason = PLAYER_TURN, "a Charlie wins at once"
        elif hand.total == 21:
            rule, reason = PLAYER_TURN, "under these rules 21 stands by itself"
        elif is_split and hand.cards[0].pips == 1 and not self.rules.hit_split_aces:
            rule, reason = SPLITTING, "a split ace gets one card"
        else:
            return
        yield RuleViolation(
            rule, f"{role} was asked to play {_format_hand(hand)}; {reason}"
        )

    def check_skipped_turn(self) -> Iterator[RuleViolation]:
        turn, line = self.expected, self.discrepancy.expected
        if line and isinstance(turn, Turn):
            features = [SPLITTING] * (turn.hands > 1)
            context = ""
            if isinstance(self.actual, Settled) and self.actual.dealer.natural:
                features.append(NATURALS)
                context = " before the dealer showed a natural"
            yield _create_violation(
                PLAYER_TURN,
                f"{line.receiver} got no turn with {_format_hand(turn.hand)}{context}; "
                f"these rules allow {', '.join(turn.moves)}",
                *features,
            )

    def check_finished_hands(self, result: Settled) -> Iterator[RuleViolation]:
        for role, spot in self.spots.items():
            hands = result.hands[spot.index]
            if hands != spot.finished_hands:
                features = self.list_features(role)
                features += [SURRENDER for h in spot.finished_hands if h.surrendered]
                if not features:
                    yield from self.check_skipped_cards()
                correct = _format_hands(spot.finished_hands) or "another card"
                yield _create_violation(
                    PLAYER_TURN,
                    f"{role} finished with {_format_hands(hands)}; its moves give it "
                    f"{correct}",
                    *features,
                )

    def check_dealer_draws(self, result: Settled) -> Iterator[RuleViolation]:
        rules, dealer, expected = self.rules, result.dealer, self.expected
        must_play = any(map(rules.requires_dealer_play, result.hands))
        for count in range(2, len(dealer.cards)):
            hand = Hand.of(*dealer.cards[:count])
            problem = f"the dealer drew on {_format_hand(hand)}; "
            if not must_play:
                yield RuleViolation(DEALER_DRAWS, problem + "no hand is left to beat")
            if not rules.dealer_hits(hand):
                yield RuleViolation(DEALER_DRAWS, problem + "these rules stand")
        if must_play and rules.dealer_hits(dealer):
            problem = f"the dealer stood on {_format_hand(dealer)}; these rules draw"
            yield RuleViolation(DEALER_DRAWS, problem)
        if not isinstance(expected, Settled) or dealer != expected.dealer:
            yield from self.check_skipped_cards()
            correct = "another card"
            if isinstance(expected, Settled):
                correct = _format_hand(expected.dealer)
            yield RuleViolation(
                DEALING,
                f"the dealer finished with {_format_hand(dealer)}; the order of "
                f"dealing gives it {correct}",
            )
        if violation := find_unused_cards(self.discrepancy.unused_cards):
            yield violation

    def check_scores(self, result: Settled) -> Iterator[RuleViolation]:
        assert isinstance(self.expected, Settled)
        dealer = result.dealer
        for role, spot in self.spots.items():
            score, correct = result.scores[spot.index], self.expected.scores[spot.index]
            hands = spot.finished_hands
            if score == correct:
                continue
            features = self.list_features(role) + [INSURANCE] * spot.insured
            features += [SURRENDER for each in hands if each.surrendered]
            features += [
                self.rules.determine_outcome(each, len(hands) > 1, dealer)
                for each in hands
            ]
            if dealer.natural or NATURAL in features:
                features.append(NATURALS)
            problem = (
                f"{format_dollars(spot.bet)}{' with insurance' * spot.insured} on "
                f"{_format_hands(hands)} against {_format_hand(dealer)} "
            )
            if wrong_score := format_wrong_score(score, correct):
                problem += wrong_score
            elif score.side_bet != correct.side_bet:
                problem += f"must have seat.insured set to {spot.insured}"
            else:
                problem += f"was reported as {score}; expected {correct}"
            yield _create_violation(PAYOUTS, problem, *features, is_isolated=True)
