"""The Bac Dealer: the order of play, from the bet to the payout."""

from upcard.actors.dealer import DRAW, BaseDealer, DealerGenerator
from upcard.protocol.bac.hand import Hand
from upcard.protocol.bac.messages import Settled
from upcard.protocol.bac.rules import Rules, determine_winner
from upcard.protocol.messages import ABSENT, Deal, Score, intern_score

DEAL = Deal(4)


class Dealer(BaseDealer[Rules]):
    game_name = "bac"

    __slots__ = ()

    def play_rounds(self) -> DealerGenerator[None]:
        seat_indices = (*range(len(self.players)),)
        while True:
            opening = yield
            if opening.new_shoe or opening.seats is not None:
                self.apply_open_round(opening)
            rules = self.rules
            bets = yield from self.take_bets(opening.funds, seat_indices)
            if bets is None:
                continue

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

            # Settlement.
            winner = determine_winner(player.value, banker.value)
            scores: tuple[Score, ...] = ()
            sides: tuple[str, ...] = ()
            first_side, banker_card_count = "", len(banker.cards)
            for index in seat_indices:
                side, score = "", ABSENT
                if bet := bets.get(index):
                    side, amount = bet.side, bet.amount
                    outcome, won = rules.settle_bet(
                        side, amount, winner, banker.value, banker_card_count
                    )
                    score = intern_score(outcome, amount, won)
                scores += (score,)
                sides += (side,)
                first_side = first_side or side
            cards_used = len(player.cards) + banker_card_count
            sides = sides if rules.seats > 1 else ()
            result = Settled(
                scores, cards_used, first_side, player, banker, winner, sides
            )
            if self.side_bet_tracker:
                result = self.side_bet_tracker.settle_bets(result)
            for send in self.players:
                send(result)
            self.table(result)
