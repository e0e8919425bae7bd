"""A blackjack Dealer for every rule. Amounts are in cents.

Check it with: upcard check blackjack --all-rules --dealer dealer.py:Dealer
"""

from upcard.actors.blackjack import BaseDealer, FinishedHand, Hand


class Dealer(BaseDealer):
    def play(self, seats):
        # A card to each seat, the upcard, another to each seat, the hole card.
        count, hidden = len(seats), int(self.rules.hole_card != "none")
        cards = yield from self.deal(2 * count + 1 + hidden, face_down=hidden)
        for index, seat in enumerate(seats):
            seat.hand = Hand.of(cards[index], cards[count + 1 + index])
        self.upcard = cards[count]
        self.hand = Hand.of(self.upcard, *cards[2 * count + 1 :])

        yield from self.make_offers(seats)
        peeked_natural = self.hand.natural and self.peeks()
        for seat in seats:
            if seat.finished_hands:  # it surrendered early
                continue
            if peeked_natural:
                seat.finished_hands.append(FinishedHand(seat.hand))
            else:
                yield from self.play_seat(seat)

        if self.rules.hole_card == "none":
            self.hand = self.hand.add((yield from self.draw()))
        if any(map(self.has_live_hand, seats)) or self.has_bet_on_final_hand():
            while self.must_hit():
                self.hand = self.hand.add((yield from self.draw()))

        for seat in seats:
            self.pay_seat(seat)
        self.settle(seats, self.hand)

    def peeks(self):
        if self.rules.hole_card == "peek-ace":
            return self.upcard.pips == 1
        return self.rules.hole_card == "peek"

    def offers_early_surrender(self):
        if self.rules.surrender == "early-ten":
            return self.upcard.pips == 10
        return self.rules.surrender == "early" and self.upcard.pips in (1, 10)

    def make_offers(self, seats):
        upcard = self.upcard
        for seat in seats:
            if self.offers_early_surrender() and not seat.hand.natural:
                if (yield from self.ask_offer(seat, "surrender", seat.hand, upcard)):
                    finished = FinishedHand(seat.hand, surrendered=True)
                    seat.finished_hands.append(finished)
        if self.rules.insurance and upcard.pips == 1:
            for seat in seats:
                cost = seat.bet // 2
                if seat.finished_hands or seat.available_cents < cost:
                    continue
                if (yield from self.ask_offer(seat, "insurance", seat.hand, upcard)):
                    seat.insured = True
                    seat.available_cents -= cost

    def play_seat(self, seat):
        unfinished = [seat.hand]  # the first is being played
        while unfinished:
            if len(unfinished[0].cards) == 1:  # it was split
                unfinished[0] = unfinished[0].add((yield from self.draw()))
            hand = unfinished.pop(0)
            count = len(seat.finished_hands) + 1 + len(unfinished)
            moves = self.list_moves(seat, hand, count)
            move = "stand"
            if moves:
                move = yield from self.ask_move(seat, hand, self.upcard, moves, count)

            if move == "hit":
                unfinished.insert(0, hand.add((yield from self.draw())))
            elif move == "double":
                seat.available_cents -= seat.bet
                hand = hand.add((yield from self.draw()))
                seat.finished_hands.append(FinishedHand(hand, bets=2))
            elif move == "split":
                seat.available_cents -= seat.bet
                unfinished = [Hand.of(card) for card in hand.cards] + unfinished
            elif move == "surrender":
                seat.finished_hands.append(FinishedHand(hand, surrendered=True))
            else:
                seat.finished_hands.append(FinishedHand(hand))

    def list_moves(self, seat, hand, hand_count):
        """Return the legal moves, or none if the hand stands by itself."""
        rules = self.rules
        if hand.total >= 21 or self.is_charlie(hand):
            return []
        if len(hand.cards) > 2:
            return ["hit", "stand"]

        can_pay = seat.available_cents >= seat.bet
        is_split = hand_count > 1
        can_split = hand.pair and can_pay and hand_count < rules.split_hands
        if is_split and hand.cards[0].pips == 1:
            can_split = can_split and rules.resplit_aces
            if not rules.hit_split_aces:
                return ["stand", "split"] if can_split else []

        moves = ["hit", "stand"]
        can_double = (
            rules.double == "any"
            or (rules.double == "9-11" and 9 <= hand.total <= 11)
            or (rules.double == "10-11" and 10 <= hand.total <= 11)
        )
        if can_double and can_pay and (rules.double_after_split or not is_split):
            moves.append("double")
        if can_split:
            moves.append("split")
        if rules.surrender != "none" and not is_split:
            if rules.surrender == "late" or self.upcard.pips not in (1, 10):
                moves.append("surrender")
        return moves

    def is_charlie(self, hand):
        return len(hand.cards) == self.rules.charlie and not hand.bust

    def has_natural(self, seat):
        return len(seat.finished_hands) == 1 and seat.hand.natural

    def has_live_hand(self, seat):
        """Return whether the seat's result depends on the dealer's final total."""
        if self.has_natural(seat):
            return False
        return any(
            not (finished.hand.bust or finished.surrendered)
            and not self.is_charlie(finished.hand)
            for finished in seat.finished_hands
        )

    def must_hit(self):
        if self.hand.total == 17 and self.hand.soft:
            return self.rules.soft_17 == "hit"
        return self.hand.total < 17

    def judge_hand(self, seat, finished):
        """Return the outcome of one hand, and its net winnings."""
        hand, stake = finished.hand, seat.bet * finished.bets
        if hand.bust:
            return "bust", -stake
        if finished.surrendered:
            if self.hand.natural and self.rules.surrender == "late":
                return "loss", -stake
            return "surrender", stake // 2 - stake
        if self.is_charlie(hand):
            return "win", stake
        if self.has_natural(seat):
            if self.hand.natural:
                return "push", 0
            numerator, denominator = self.rules.blackjack_pays.split(":")
            return "natural", stake * int(numerator) // int(denominator)
        if self.hand.natural and self.rules.natural_beats_21:
            return "loss", -stake
        if self.hand.bust or hand.total > self.hand.total:
            return "win", stake
        if hand.total == self.hand.total:
            return "push", 0
        return "loss", -stake

    def pay_seat(self, seat):
        bets_won = 0  # counted apart from cents, because a bet can be 0
        for finished in seat.finished_hands:
            seat.outcome, won = self.judge_hand(seat, finished)
            seat.won += won
            if seat.outcome == "win":
                bets_won += finished.bets
            elif seat.outcome != "push":
                bets_won -= finished.bets
        if self.hand.natural and self.rules.natural_takes == "original":
            seat.won += seat.bet * max(
                0, -1 - bets_won
            )  # doubles and splits are returned
        if len(seat.finished_hands) > 1:  # split hands get the outcome of their sum
            seat.outcome = "win" if bets_won > 0 else "loss" if bets_won < 0 else "push"
        if seat.insured:
            cost = seat.bet // 2
            seat.won += 2 * cost if self.hand.natural else -cost
