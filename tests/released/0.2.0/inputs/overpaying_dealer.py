"""Pays one cent too much, so that `upcard check` reports a failing deal."""

from dealer import Dealer as ExampleDealer


class Dealer(ExampleDealer):
    def pay_seat(self, seat):
        super().pay_seat(seat)
        if seat.outcome == "win":
            seat.won += 1
