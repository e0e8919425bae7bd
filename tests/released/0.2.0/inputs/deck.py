"""A Deck for either game. Check it with: upcard check blackjack --deck deck.py:Deck"""

from upcard.actors.deck import BaseDeck


class Deck(BaseDeck):
    def shuffle(self):
        """Fisher-Yates: fill each index with one of the cards not yet chosen."""
        cards = self.cards
        for index in range(len(cards) - 1):
            other = self.random.randrange(index, len(cards))
            cards[index], cards[other] = cards[other], cards[index]

    def deal(self):
        return self.cards.pop()
