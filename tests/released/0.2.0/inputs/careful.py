from upcard.actors.blackjack import Player


class Careful(Player):
    def decide(self, turn):
        if "double" in turn.moves and turn.hand.total == 11:
            return "double"
        weak_upcard = 2 <= turn.upcard.pips <= 6
        stand_threshold = 18 if turn.hand.soft else 13 if weak_upcard else 17
        return "stand" if turn.hand.total >= stand_threshold else "hit"
