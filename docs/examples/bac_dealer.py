"""A Bac Dealer for every rule. Amounts are in cents.

Check it with: upcard check bac --all-rules --dealer bac_dealer.py:Dealer
"""

from upcard.actors.bac import BaseDealer, Hand


class Dealer(BaseDealer):
    def play(self, bet):
        cards = yield from self.deal(4)
        player = Hand.from_two_cards(cards[0], cards[2])
        banker = Hand.from_two_cards(cards[1], cards[3])

        if self.rules.third_cards and player.value < 8 and banker.value < 8:
            third_value = None
            if player.value <= 5:
                card = yield from self.draw()
                player = player.add(card)
                third_value = card.pips % 10
            if self.must_banker_draw(banker.value, third_value):
                banker = banker.add((yield from self.draw()))

        if player.value > banker.value:
            winner, ratio = "player", self.rules.player_pays
        elif banker.value > player.value:
            winner, ratio = "banker", self.rules.banker_pays
        else:
            winner, ratio = "tie", self.rules.tie_pays

        exception = self.rules.banker_exception if winner == "banker" else "none"
        if exception == "super-6" and banker.value == 6:
            ratio = "1:2"
        is_dragon_7 = banker.value == 7 and len(banker.cards) == 3

        if bet.side == winner and exception == "ez" and is_dragon_7:
            outcome, won = "push", 0
        elif bet.side == winner:
            numerator, denominator = ratio.split(":")
            outcome, won = "win", bet.amount * int(numerator) // int(denominator)
        elif winner == "tie" and self.rules.on_tie == "push":
            outcome, won = "push", 0
        else:
            outcome, won = "loss", -bet.amount
        self.settle(player, banker, winner, outcome, won)

    def must_banker_draw(self, value, third_value):
        """`third_value` is that of the Player's third card, or None if it stood."""
        if third_value is None:
            return value <= 5
        if value == 3:
            return third_value != 8
        if value == 4:
            return 2 <= third_value <= 7
        if value == 5:
            return 4 <= third_value <= 7
        if value == 6:
            return 6 <= third_value <= 7
        return value <= 2
