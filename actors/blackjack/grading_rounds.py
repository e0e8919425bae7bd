"""Generates rounds that cover the states of blackjack, to grade a Dealer on."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations_with_replacement, product
from random import Random
from typing import Any, Optional

from upcard.actors.blackjack import violations as names
from upcard.actors.game.dealer_support import (
    DEALING,
    HAND_TOTALS,
    ODD_BETS,
    PAYOUTS,
    RoundPlayer,
    ScriptedRound,
)
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Settled
from upcard.protocol.blackjack.rules import DOUBLE, HIT, SPLIT, STAND, SURRENDER, Rules
from upcard.protocol.cards import CARD_BY_PIPS, FULL_DECK, parse_cards

Pips = tuple[int, ...]
PIPS = range(1, 11)
TWO_CARDS = tuple(combinations_with_replacement(PIPS, 2))

#: The dealer's cards for 17, 20, a drawn 21, a bust and a natural.
DEALER_HANDS = ((10, 7), (10, 10), (9, 5, 7), (6, 10, 9), (1, 10), (10, 1))
DEALER_17, DEALER_20, DEALER_21, DEALER_BUST = DEALER_HANDS[:4]
DEALER_NATURALS = DEALER_HANDS[4:]

#: How a split hand ends: it stands, busts, doubles, or gets a ten or its own rank.
SPLIT_ENDINGS = (STAND, "bust", DOUBLE, "ten", "pair")


def generate_rounds(
    rules: Rules, play_round: RoundPlayer
) -> dict[str, list[ScriptedRound]]:
    generator = _RoundGenerator(rules, play_round)
    methods = {
        DEALING: generator.generate_deals,
        HAND_TOTALS: generator.generate_short_hands,
        names.PLAYER_TURN: generator.generate_player_hands,
        names.DEALER_DRAWS: generator.generate_dealer_hands,
        names.NATURALS: generator.generate_naturals,
        PAYOUTS: generator.generate_final_pairs,
        names.DOUBLING: generator.generate_doubles,
        names.SPLITTING: generator.generate_splits,
        SURRENDER: generator.generate_surrenders,
        names.INSURANCE: generator.generate_insurance,
    }
    return {name: list(methods[name]()) for name in names.list_rule_names(rules)}


@lru_cache(maxsize=None)
def _build_hand(pips: Pips) -> Hand:
    return _build_hand(pips[:-1]).add(CARD_BY_PIPS[pips[-1]]) if pips else Hand()


@lru_cache
def _list_hands(decks: int, hard_limit: int, soft_limit: int) -> list[Pips]:
    """Return a hand for each total, softness, card count and number of aces that
    drawing below the limits can reach.
    """
    hands: list[Pips] = []
    level: list[Pips] = [(pips,) for pips in PIPS]
    random = Random(0)
    while level:
        states = {}
        random.shuffle(level)  # so that no rank is favoured
        for pips, card in product(level, PIPS):
            hand = _build_hand(pips)
            may_draw = hand.total < (soft_limit if hand.soft else hard_limit)
            if may_draw and pips.count(card) < 4 * decks:
                longer, hand = (*pips, card), hand.add(CARD_BY_PIPS[card])
                states[hand.total, hand.soft, longer.count(1)] = longer
        level = list(states.values())
        hands += level
    return hands


def _select_hands(
    hands: Iterable[Pips], *get_features: Callable[[Pips], Hashable]
) -> list[Pips]:
    """Return a hand for each total and softness, with each value of each feature."""
    selected: dict[Hashable, Pips] = {}
    for pips, get_feature in product(hands, get_features):
        hand = _build_hand(pips)
        key = hand.total, hand.soft, get_feature, get_feature(pips)
        selected.setdefault(key, pips)
    return list(dict.fromkeys(selected.values()))


def _count_aces(pips: Pips) -> int:
    return pips.count(1)


class _RoundGenerator:
    """The first seat gets the planned hand. Any others get any cards, and stand."""

    def __init__(self, rules: Rules, play_round: RoundPlayer) -> None:
        self.rules, self.random = rules, Random(0)
        soft_limit = 18 if rules.soft_17 == "hit" else 17
        self.player_hands = _list_hands(rules.decks, 21, 21)
        self.dealer_hands = _list_hands(rules.decks, 17, soft_limit)
        #: The indices in the deal of the first card, upcard, second and hole card.
        self.order = [0, rules.seats, rules.seats + 1, 2 * rules.seats + 1]
        self.is_hole_card_late = rules.hole_card == "none"
        if rules.seats == 1:
            self.detect_order(play_round)

    def detect_order(self, play_round: RoundPlayer) -> None:
        """Adopt the Dealer's own order, so that it deals the hands as planned."""
        cards = parse_cards("2S 3S 4S 5S 6S KS QS JS")
        result = play_round(ScriptedRound(cards, [HIT]))
        if isinstance(result, Settled):
            first, second, third = map(cards.index, result.hands[0][0].hand.cards)
            upcard, hole_card = map(cards.index, result.dealer.cards[:2])
            self.is_hole_card_late = third == 3
            if self.is_hole_card_late:
                upcard, hole_card = min(upcard, hole_card), 3
            self.order = [first, upcard, second, hole_card]

    def build_round(
        self,
        player: Sequence[Any],
        dealer: Sequence[Any],
        answers: Optional[Sequence[str]] = None,
        bet: Optional[int] = None,
        bankroll: Optional[int] = None,
    ) -> ScriptedRound:
        """By default the seat hits until it has all the cards of `player`."""
        first_cards = [player[0], dealer[0], player[1], dealer[1]]
        count = 3 if self.is_hole_card_late else 4
        cards: list[Any] = [None] * (2 * self.rules.seats + count - 2)
        for index, card in zip(self.order[:count], first_cards):
            cards[index] = card
        cards += [*player[2:], *first_cards[count:], *dealer[2:]]
        answers = [HIT] * (len(player) - 2) if answers is None else answers
        return ScriptedRound(cards, answers, bet, bankroll)

    def choose_dealer(self, upcard: Optional[int] = None) -> Pips:
        """Return two cards that are not a natural. Any others come from the shoe."""
        upcard = upcard or self.random.choice(PIPS)
        return upcard, self.random.choice([p for p in PIPS if {p, upcard} != {1, 10}])

    def generate_deals(self) -> Iterator[ScriptedRound]:
        """Every two cards against every upcard."""
        for player, upcard in product(TWO_CARDS, PIPS):
            cards = self.random.sample(player, 2)
            yield self.build_round(cards, self.choose_dealer(upcard))

    def generate_short_hands(self) -> Iterator[ScriptedRound]:
        """Every three cards. Those that make 21 are also suited, and hit if asked."""
        for player in combinations_with_replacement(PIPS, 3):
            player = player[::-1] if player[0] == 1 else player  # not a natural first
            yield self.build_round(player, DEALER_BUST)
            if _build_hand(player).total == 21:
                suited = [CARD_BY_PIPS[pips] for pips in player]
                for cards, dealer in product((player, suited), DEALER_HANDS[1:3]):
                    yield self.build_round(cards, dealer)
                yield self.build_round((*player, 5), DEALER_20, [HIT, HIT])

    def generate_player_hands(self) -> Iterator[ScriptedRound]:
        """Every state of the seat's hand, as a winner and as a loser."""
        for player in _select_hands(self.player_hands, len, _count_aces):
            yield self.build_round(player, DEALER_BUST)
            if not _build_hand(player).bust:
                yield self.build_round(player, DEALER_21)
            if len(player) == self.rules.charlie:
                for dealer in DEALER_NATURALS:
                    yield self.build_round(player, dealer)

    def generate_dealer_hands(self) -> Iterator[ScriptedRound]:
        """Every state of the dealer's hand, against a low and a high total."""
        hands = _select_hands(self.dealer_hands, len, _count_aces)
        for dealer in [*hands, *product(PIPS, PIPS)]:
            yield self.build_round((10, self.random.randint(3, 6)), dealer)
            yield self.build_round((10, self.random.randint(8, 10)), dealer)

    def generate_final_pairs(self) -> Iterator[ScriptedRound]:
        """Every pair of final hands, dealt or drawn, and every odd bet."""
        players, dealers = (
            _select_hands(hands, lambda pips: len(pips) > 2)
            for hands in (self.player_hands, self.dealer_hands)
        )
        for player, dealer in product(players, dealers):
            if not self.rules.dealer_hits(_build_hand(dealer)):
                if _build_hand(player).total <= 22:
                    yield self.build_round(player, dealer)
        for bet, player in product(ODD_BETS, [(10, 6), (10, 7), (10, 8), (10, 6, 9)]):
            yield self.build_round(player, DEALER_17, bet=bet)

    def generate_naturals(self) -> Iterator[ScriptedRound]:
        """Every natural, against every two cards, and with every odd bet."""
        aces, tens = ([c for c in FULL_DECK if c.pips == pips] for pips in (1, 10))
        for cards in product(aces, tens):
            yield self.build_round(self.random.sample(cards, 2), self.choose_dealer())
            yield self.build_round((9, 5, 7), self.random.sample(cards, 2))
        for dealer in product(PIPS, PIPS):
            yield self.build_round(self.random.sample((1, 10), 2), dealer)
        for bet in ODD_BETS:
            yield self.build_round((1, 10), DEALER_20, bet=bet)

    def generate_doubles(self) -> Iterator[ScriptedRound]:
        for player, dealer in product(TWO_CARDS, DEALER_HANDS):
            cards = (*player, self.random.choice(PIPS))
            yield self.build_round(cards, dealer, [DOUBLE])
        for card, dealer in product(PIPS, DEALER_HANDS):
            yield self.build_round((6, 4, card), dealer, [DOUBLE])
        yield from self.generate_low_funds((6, 5, 9), [DOUBLE])

    def generate_splits(self) -> Iterator[ScriptedRound]:
        """Every ending at every position, and every pair at every number of hands."""
        choose = self.random.choice
        for count in range(2, self.rules.split_hands + 1):
            plans = [
                (choose(PIPS[1:]), endings)
                for endings in product(SPLIT_ENDINGS[:3], repeat=count)
            ]
            for pips, index, ending in product(PIPS, range(count), SPLIT_ENDINGS):
                others = ["bust"] * count
                plans.append((pips, (*others[:index], ending, *others[index + 1 :])))
            for pips, endings in plans:
                cards, answers = self.plan_split(pips, endings)
                dealer = choose([DEALER_BUST, DEALER_21, self.choose_dealer()])
                yield self.build_round(cards, dealer, answers)
                if count == 2:
                    yield self.build_round(cards, choose(DEALER_HANDS), answers)
            cards, answers = self.plan_split(8, [DOUBLE] * count)
            yield from self.generate_low_funds(cards, answers)
        if self.rules.charlie:  # the first split hand is a Charlie
            draws = (2, 3, 2, 3, 2, 3)[: self.rules.charlie - 1]
            answers = [SPLIT, *[HIT] * (len(draws) - 1)]
            for dealer in DEALER_HANDS:
                yield self.build_round((4, 4, *draws, 10), dealer, answers)

    def plan_split(self, pips: int, endings: Sequence[str]) -> tuple[Pips, list[str]]:
        """Return the cards and moves that split a pair into a hand for each ending."""
        cards, answers, hand_count = [pips, pips], [SPLIT], 2
        random, upcard = self.random, CARD_BY_PIPS[6]

        def list_moves(hand: Sequence[int]) -> Sequence[str]:
            built = _build_hand(tuple(hand))
            return self.rules.get_legal_moves(built, upcard, hand_count)

        for position, ending in enumerate(endings[: self.rules.split_hands], 1):
            if position > hand_count:
                break
            while (
                hand_count < len(endings)
                and SPLIT in list_moves([pips, pips])
                and (position == hand_count or random.random() < 0.5)
            ):
                cards.append(pips)
                answers.append(SPLIT)
                hand_count += 1
            seconds = {"ten": 10, "pair": pips, DOUBLE: max(11 - pips, 2)}
            hand = [pips, seconds.get(ending) or random.randint(2, 9)]
            while ending == "bust" and HIT in list_moves(hand):
                hand.append(9 if _build_hand((*hand, 10)).total == 21 else 10)
                answers.append(HIT)
            if ending == DOUBLE and DOUBLE in list_moves(hand):
                hand.append(random.choice(PIPS))
                answers.append(DOUBLE)
            elif list_moves(hand):
                answers.append(STAND)
            cards += hand[1:]
        return tuple(cards), answers

    def generate_surrenders(self) -> Iterator[ScriptedRound]:
        def build_surrender(player: Pips, dealer: Pips, bet: Any) -> ScriptedRound:
            is_offer = self.rules.offers_early_surrender(CARD_BY_PIPS[dealer[0]])
            answer = "yes" if is_offer else SURRENDER
            return self.build_round(player, dealer, [answer], bet)

        for player, dealer in product(TWO_CARDS, [*DEALER_HANDS[2:], (1, 5)]):
            yield build_surrender(player, dealer, None)
        for bet in ODD_BETS:
            yield build_surrender((10, 6), self.choose_dealer(), bet)

    def generate_insurance(self) -> Iterator[ScriptedRound]:
        plans: list[tuple[Pips, list[str]]] = [
            ((1, 10), []),
            ((10, 10), []),
            ((10, 6, 5), [HIT]),
            ((10, 6, 9), [HIT]),
            ((10, 6), [SURRENDER]),
            ((6, 5, 9), [DOUBLE]),
            ((8, 8, 10, 10), [SPLIT]),
        ]
        for (player, moves), hole_card in product(plans, PIPS):
            answers = self.list_insurance_answers(player) + moves
            yield self.build_round(player, (1, hole_card), answers)
        for bet, hole_card in product(ODD_BETS, (7, 10)):
            answers = self.list_insurance_answers((10, 9))
            yield self.build_round((10, 9), (1, hole_card), answers, bet)
        yield from self.generate_low_funds((10, 9), [])

    def list_insurance_answers(self, player: Pips) -> list[str]:
        is_early = self.rules.offers_early_surrender(CARD_BY_PIPS[1])
        offer_count = self.rules.seats - _build_hand(player[:2]).natural
        return ["no"] * (offer_count * is_early) + ["yes"]

    def generate_low_funds(
        self, player: Pips, moves: list[str]
    ) -> Iterator[ScriptedRound]:
        """Funds that just cover, or just miss, each further bet."""
        bet = 333
        extra_bets = range(sum(move in (DOUBLE, SPLIT) for move in moves) + 1)
        for count, is_insured, shortfall in product(extra_bets, (0, 1), (0, 1)):
            bankroll = max(bet, (1 + count) * bet + is_insured * (bet // 2) - shortfall)
            if not is_insured:
                yield self.build_round(player, DEALER_17, moves, bet, bankroll)
            elif self.rules.insurance:
                answers = self.list_insurance_answers(player) + moves
                yield self.build_round(player, (1, 7), answers, bet, bankroll)
