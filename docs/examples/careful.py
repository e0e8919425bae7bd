from upcard.actors.blackjack import Player


class Careful(Player):
    def decide(self, turn):
        if "double" in turn.moves and turn.hand.total == 11:
            return "double"
        weak_dealer = 2 <= turn.upcard.pips <= 6
        enough = 18 if turn.hand.soft else 13 if weak_dealer else 17
        return "stand" if turn.hand.total >= enough else "hit"
