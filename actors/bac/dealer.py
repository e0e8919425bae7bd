"""The Bac Dealer: the order of play, from the bet to the payout."""

from upcard.actors.dealer import DRAW, BaseDealer, DealerGenerator, Funds
from upcard.protocol.bac.hand import Hand
from upcard.protocol.bac.messages import Settled
from upcard.protocol.bac.rules import Rules, determine_winner
from upcard.protocol.messages import ABSENT, Deal, intern_score

DEAL = Deal(4)


class Dealer(BaseDealer[Rules]):
    game_name = "bac"

    __slots__ = ()

    def play_round(self, funds: Funds) -> DealerGenerator[None]:
        rules = self.rules
        bets = yield from self.take_bets(funds, range(len(funds)))
        if bets is None:
            return

        # Player, Banker, Player, Banker, all face up.
        player_1, banker_1, player_2, banker_2 = (yield self.deck(DEAL)).cards
        player = Hand.from_two_cards(player_1, player_2)
        banker = Hand.from_two_cards(banker_1, banker_2)

        # Third cards, if the rules allow them.
        initial_value, third_card = player.value, None
        if rules.player_draws(initial_value, banker.value):
            third_card = (yield self.deck(DRAW)).card
            player = player.add(third_card)
        if rules.banker_draws(initial_value, banker.value, third_card):
            banker = banker.add((yield self.deck(DRAW)).card)

        winner = determine_winner(player.value, banker.value)
        scores, sides = [ABSENT] * len(funds), [""] * len(funds)
        for index, bet in bets.items():
            outcome, won = rules.settle_bet(
                bet.side, bet.amount, winner, banker.value, len(banker.cards)
            )
            scores[index], sides[index] = (
                intern_score(outcome, bet.amount, won),
                bet.side,
            )
        cards_used = len(player.cards) + len(banker.cards)
        all_sides = tuple(sides) if len(sides) > 1 else ()
        result = Settled(
            tuple(scores),
            cards_used,
            sides[min(bets)],
            player,
            banker,
            winner,
            all_sides,
        )
        if self.side_bet_book:
            result = self.side_bet_book.settle_bets(result)
        for send in self.players:
            send(result)
        self.table(result)
