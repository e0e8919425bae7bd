"""Red Dog: a bet that the third card ranks between the first two."""

from upcard.actors import authoring as upcard

RANKS = "23456789TJQKA"
ODDS_BY_SPREAD = {1: 5, 2: 4, 3: 2}  # a wider spread pays 1 to 1


class Rules(upcard.Rules, tag="red-dog"):
    trips_pay: int


RULEBOOK = upcard.Rulebook(
    Rules,
    settings={
        **upcard.SHOE_SETTINGS,
        "trips-pay": upcard.Setting.from_range(1, 50, "Odds for three of a kind."),
    },
    presets={
        "classroom": {"decks": 1, "penetration": 0, "trips-pay": 11},
        "casino": {"decks": 6, "penetration": "75%"},
    },
)


class RaiseReply(upcard.Answer):
    raises: bool


class RaiseOffer(upcard.Question):
    """Offers to double the bet. `spread` is the number of winning ranks."""

    cards: tuple[upcard.Card, ...]
    spread: int

    answer_types = (RaiseReply,)

    def find_answer_error(self, answer):
        if isinstance(answer, RaiseReply) and isinstance(answer.raises, bool):
            return None
        return "a RaiseOffer needs a RaiseReply in which raises is true or false"


class Settled(upcard.Settled):
    cards: tuple[upcard.Card, ...]
    raised: bool


class Dealer(upcard.BaseDealer):
    def play_round(self, funds):
        bet = yield self.send_question(0, self.create_bet_request(0, funds[0]))
        if isinstance(bet, upcard.Leave):
            self.table(upcard.Left())
            return

        cards = (yield self.deck(upcard.Deal(2))).cards
        low, high = sorted(RANKS.index(card.rank) for card in cards)
        spread, raised, odds = high - low - 1, False, 0
        if spread > 0 and (funds[0] is None or funds[0] >= 2 * bet.amount):
            offer = RaiseOffer(self.question_number, cards, spread)
            raised = (yield self.send_question(0, offer)).raises

        if spread != 0:  # consecutive ranks push
            cards += ((yield self.deck(upcard.Draw())).card,)
            third = RANKS.index(cards[2].rank)
            if low == high:
                odds = self.rules.trips_pay if third == low else 0
            else:
                odds = ODDS_BY_SPREAD.get(spread, 1) if low < third < high else -1

        outcome = "win" if odds > 0 else "loss" if odds < 0 else "push"
        stake = 2 * bet.amount if raised else bet.amount
        score = upcard.Score(outcome, bet.amount, odds * stake)
        result = Settled((score,), len(cards), cards, raised)
        self.broadcast(result)
        self.table(result)


class Player(upcard.Player):
    """Never raises. A subclass overrides `should_raise`."""

    def should_raise(self, offer):
        return False

    def on_raise_offer(self, offer):
        self.send_answer(RaiseReply(offer.number, self.should_raise(offer)))


class BasicPlayer(Player):
    def should_raise(self, offer):
        return offer.spread >= 7


GAME = upcard.Game(
    rulebook=RULEBOOK,
    dealer_class=Dealer,
    messages=[RaiseOffer, Settled],
    player_class=Player,
    strategies={"basic": BasicPlayer, "never-raise": Player},
)
