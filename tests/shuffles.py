"""Correct and biased shuffles. Each reorders `cards` in place with `random`."""
from functools import partial
from itertools import chain

from upcard.actors.deck import BaseDeck


def create_deck_class(shuffle):
    class Deck(BaseDeck):
        def shuffle(self):
            shuffle(self.cards, self.random)

    return Deck


def shuffle_with_library(cards, random):
    random.shuffle(cards)


def shuffle_up(cards, random, start=0, omitted=0, offset=0):
    for index in range(start, len(cards) - 1 - omitted):
        other = random.randrange(index + offset, len(cards))
        cards[index], cards[other] = cards[other], cards[index]


def shuffle_down(cards, random, stop=0, choose=lambda random, n: random.randrange(n)):
    for index in range(len(cards) - 1, stop, -1):
        other = choose(random, index + 1)
        cards[index], cards[other] = cards[other], cards[index]


def shuffle_by_choice(choose):
    return partial(shuffle_down, choose=choose)


def sort_by_key(get_key):
    return lambda cards, random: cards.sort(key=lambda _: get_key(random))


def draw_cards(cards, random):
    cards[:] = [cards.pop(random.randrange(len(cards))) for _ in cards[:]]


def insert_cards(cards, random, extra=1):
    pile = []
    for card in cards:
        pile.insert(random.randrange(max(1, len(pile) + extra)), card)
    cards[:] = pile


def swap_with_any(cards, random):
    for index in range(len(cards)):
        other = random.randrange(len(cards))
        cards[index], cards[other] = cards[other], cards[index]


def swap_pair(cards, random):
    first, second = random.randrange(len(cards)), random.randrange(len(cards))
    cards[first], cards[second] = cards[second], cards[first]


def move_top_card(cards, random):
    cards.insert(random.randrange(len(cards)), cards.pop(0))


def riffle(cards, random):
    """Gilbert-Shannon-Reeds: a binomial cut, and a uniform interleaving."""
    bits = f"{random.getrandbits(len(cards)):0{len(cards)}b}"
    halves = {"0": iter(cards[: bits.count("0")]), "1": iter(cards[bits.count("0") :])}
    cards[:] = [next(halves[bit]) for bit in bits]


def cut(cards, random):
    index = random.randrange(len(cards))
    cards[:] = cards[index:] + cards[:index]


def shuffle_overhand(cards, random):
    cuts = [0, *sorted(random.sample(range(len(cards)), 12)), len(cards)]
    cards[:] = chain(*[cards[a:b] for a, b in zip(cuts, cuts[1:])][::-1])


def repeat(shuffle, count):
    return combine(*[shuffle] * count)


def combine(*shuffles):
    def shuffle_all(cards, random):
        for shuffle in shuffles:
            shuffle(cards, random)

    return shuffle_all


def shuffle_slices(*slices):
    def shuffle(cards, random):
        for each in slices:
            cards[each] = random.sample(cards[each], len(cards[each]))

    return shuffle


def shuffle_pairs(cards, random):
    pairs = [cards[index : index + 2] for index in range(0, len(cards), 2)]
    cards[:] = chain(*random.sample(pairs, len(pairs)))


def copy_first_deck(cards, random):
    cards[:] = random.sample(cards[:52], 52) * (len(cards) // 52)


def shuffle_again_if(is_rejected):
    def shuffle(cards, random):
        random.shuffle(cards)
        if is_rejected(cards):
            random.shuffle(cards)

    return shuffle


def reseed(seed_count):
    return lambda cards, random: type(random)(random.randrange(seed_count)).shuffle(
        cards
    )


def sort_by_random_comparison(cards, random):
    class Key:
        def __init__(self, card):
            pass

        def __lt__(self, other):
            return random.random() < 0.5

    cards.sort(key=Key)


def sort_with_weighted_aces(cards, random):
    cards.sort(key=lambda card: random.random() * (0.97 if card.rank == "A" else 1))


def skip_rarely(cards, random):
    (cut if random.random() < 0.005 else shuffle_with_library)(cards, random)


def sort_top_cards(cards, random):
    random.shuffle(cards)
    cards[:3] = sorted(cards[:3], key=lambda card: card.pips)


CORRECT_SHUFFLES = {
    "random.shuffle": shuffle_with_library,
    "Fisher-Yates, upward": shuffle_up,
    "random keys": sort_by_key(lambda random: random.random()),
    "draws without replacement": draw_cards,
    "random insertions": insert_cards,
}

EACH_DECK = shuffle_slices(*(slice(i, i + 52) for i in range(0, 416, 52)))

BIASED_SHUFFLES = {
    "each deck separately": EACH_DECK,
    "upward, one swap short": partial(shuffle_up, omitted=1),
    "downward, one swap short": partial(shuffle_down, stop=1),
    "8 bits modulo n": shuffle_by_choice(lambda random, n: random.getrandbits(8) % n),
    "100 keys": sort_by_key(lambda random: random.randrange(100)),
    "300 swaps": repeat(swap_pair, 300),
    "7 riffles": repeat(riffle, 7),
    "swaps with any index": swap_with_any,
    "Sattolo": partial(shuffle_up, offset=1),
    "first swap omitted": partial(shuffle_up, start=1),
    "a cut": cut,
    "1,000 keys": sort_by_key(lambda random: random.randrange(1000)),
    "1,000 seeds": reseed(1000),
    "two interleaved piles": shuffle_slices(slice(0, None, 2), slice(1, None, 2)),
    # The tests were not designed for the shuffles below.
    "each deck separately, then a cut": combine(EACH_DECK, cut),
    "each deck separately, then a riffle": combine(EACH_DECK, riffle),
    "one shuffled deck, copied": copy_first_deck,
    "a rounded index": shuffle_by_choice(lambda r, n: round(r.random() * (n - 1))),
    "an index from two decimals": shuffle_by_choice(
        lambda random, n: random.randrange(100) * n // 100
    ),
    "9 bits modulo n": shuffle_by_choice(lambda random, n: random.getrandbits(9) % n),
    "11 bits modulo n": shuffle_by_choice(lambda random, n: random.getrandbits(11) % n),
    "never index 0": shuffle_by_choice(lambda random, n: random.randrange(1, n)),
    "no insertion at the end": partial(insert_cards, extra=0),
    "a random comparison": sort_by_random_comparison,
    "10 riffles": repeat(riffle, 10),
    "7 riffles and cuts": repeat(combine(riffle, cut), 7),
    "20 overhand shuffles": repeat(shuffle_overhand, 20),
    "300 top cards moved": repeat(move_top_card, 300),
    "swaps with any index, twice": repeat(swap_with_any, 2),
    "swaps with any index, then a cut": combine(swap_with_any, cut),
    "Sattolo, then a cut": combine(partial(shuffle_up, offset=1), cut),
    "pairs of cards": shuffle_pairs,
    "overlapping parts": shuffle_slices(slice(70), slice(-70, None), slice(70)),
    "aces 3% earlier": sort_with_weighted_aces,
    "only a cut in 1 shoe of 200": skip_rarely,
    "top three cards sorted": sort_top_cards,
    "again if an ace is on top": shuffle_again_if(lambda cards: cards[0].rank == "A"),
    "again if the first hand is a pair": shuffle_again_if(
        lambda cards: cards[0].rank == cards[2].rank
    ),
    "again if the first hand is a natural": shuffle_again_if(
        lambda cards: {cards[0].pips, cards[2].pips} == {1, 10}
    ),
    "a million seeds": reseed(10**6),
}
