from upcard.actors.blackjack import Player


class EagerDoubler(Player):
    def decide(self, turn):
        return "double" if turn.hand.total == 11 else "stand"
