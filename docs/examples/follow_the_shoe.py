from upcard.actors.bac import Player


class FollowTheShoe(Player):
    """Bets on the side that last won, and on Banker until one has."""

    side = "banker"

    def choose(self, request):
        return self.side

    def on_settled(self, result):
        if result.winner != "tie":
            self.side = result.winner
