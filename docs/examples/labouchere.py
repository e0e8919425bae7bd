from upcard.actors import bac, blackjack


class Labouchere:
    """Bets the sum of the first and last numbers of a list, in minimum bets."""

    def __init__(self):
        self.units = [1, 2, 3, 4]

    def count_units(self):
        return self.units[0] + (self.units[-1] if len(self.units) > 1 else 0)

    def bet(self, request):
        return min(self.count_units() * request.minimum, request.maximum)

    def on_settled(self, result):
        won = result.scores[self.seat - 1].won
        if won > 0:
            self.units = self.units[1:-1] or [1, 2, 3, 4]
        elif won < 0:
            self.units.append(self.count_units())


class BlackjackLabouchere(Labouchere, blackjack.BasicPlayer):
    """Plays basic strategy."""


class BacLabouchere(Labouchere, bac.Player):
    def choose(self, request):
        return "player"
