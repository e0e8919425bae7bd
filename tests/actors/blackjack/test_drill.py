from collections import Counter, defaultdict

import pytest
import trio

from upcard.actors import bac, blackjack
from upcard.actors.blackjack.drill import Drill, drill
from upcard.actors.strategy.coach import Coach, DecisionContext
from upcard.actors.strategy.drill_items import list_basic_items, list_index_items
from upcard.protocol.blackjack.messages import Turn
from upcard.protocol.cards import FULL_DECK
from upcard.protocol.errors import InputError

CASINO = blackjack.rules("casino")
HI_LO_TAGS = dict(zip(range(1, 11), [-1, 1, 1, 1, 1, 1, 0, 0, 0, -1]))
HI_LO_TABLE = "[tags]\nA = -1\n10 = -1\n" + "".join(
    f"{pips} = {HI_LO_TAGS[pips]}\n" for pips in range(2, 10)
)


def stand_or_decline(context):
    return "stand" if isinstance(context.request, Turn) else "no"


@pytest.mark.parametrize(
    "notation", ["classroom", "casino", "1D H17 LS D10", "ENHC ES10", "ES"]
)
def test_chart_answers_every_hand_that_dealer_deals(notation):
    session = Drill(blackjack.rules(notation), hands=100, seed=1)
    result = trio.run(session.run, session.coach.get_chart_response)
    assert result.correct_count == 100 and result.mistakes == []
    assert len({each.cell for each in result.assessments}) > 50


def test_weights_follow_frequency_and_cost():
    coach, weights = Coach(CASINO, None), Counter()
    for item in list_basic_items(coach):
        context = DecisionContext(item.requests[0][0], True)
        weights[coach.format_cell(context)] += item.weight
    assert weights["hard 13 against 10"] > 3 * weights["hard 13 against 9"]  # commoner
    assert weights["hard 14 against 4"] > 10 * weights["hard 12 against 4"]  # costlier
    assert weights["hard 13 against 9"] > weights["hard 20 against 9"]  # not obvious


def test_missed_cell_returns_until_it_is_right():
    coach, cells = Coach(CASINO, None), []

    def miss_first_cell_three_times(context):
        cells.append(coach.format_cell(context))
        correct = coach.get_chart_response(context)
        if cells[-1] != cells[0] or cells.count(cells[0]) > 3:
            return correct
        choices = getattr(context.request, "moves", ("yes", "no"))
        return next(choice for choice in choices if choice != correct)

    result = drill(miss_first_cell_three_times, CASINO, hands=9, seed=1)
    assert cells[::3] == [cells[0]] * 3 and result.missed_cells == (cells[0],)
    cells.clear()
    result = drill(miss_first_cell_three_times, CASINO, hands=10, seed=1)
    assert cells[9] == cells[0] and result.missed_cells == ()
    assert [each.times for each in result.mistakes] == [3]


def test_misses_leave_room_for_new_cells():
    result = drill(stand_or_decline, CASINO, hands=60, seed=1)
    assert len({each.cell for each in result.assessments}) >= 20


def test_count_drill_asks_each_index_on_both_sides(write):
    indices = 'insurance = 3\n[stand]\n"12 v 3" = 2\n"13 v 2" = -1\n'
    write("mine.toml", indices + HI_LO_TABLE)
    counts = defaultdict(list)

    async def respond(context):
        cards = [*context.discards, *context.request.seen]
        assert not Counter(cards) - Counter(FULL_DECK * 6)
        running_count = sum(HI_LO_TAGS[card.pips] for card in cards)
        assert context.true_count == 52 * running_count // (312 - len(cards))
        total = getattr(context.request, "offer", context.request.hand.total)
        counts[total].append(context.true_count)
        if total == "insurance":
            return "yes" if context.true_count >= 3 else "no"
        return "stand" if context.true_count >= {12: 2, 13: -1}[total] else "hit"

    result = drill(respond, CASINO, count="mine.toml", hands=60, seed=1)
    assert result.correct_count == 60
    for total, index in {"insurance": 3, 12: 2, 13: -1}.items():
        assert index - 3 <= min(counts[total]) < index <= max(counts[total]) < index + 3


def test_commonest_indices_do_not_fill_count_drill():
    coach, weights = Drill(CASINO, count="hi-lo").coach, Counter()
    for item in list_index_items(coach):
        context = DecisionContext(item.requests[0][0], True)
        weights[coach.format_cell(context)] += item.weight
    assert max(weights.values()) < 0.12 * weights.total()


def test_same_seed_deals_same_drill():
    first, second = (drill(stand_or_decline, CASINO, hands=9, seed=5) for _ in "12")
    assert first == second


def test_callers_exception_propagates_unchanged():
    with pytest.raises(ZeroDivisionError):
        drill(lambda context: 1 / 0, CASINO)


@pytest.mark.parametrize(
    "keywords, expected_error",
    [
        ({"respond": lambda context: "fold"}, "respond: must return"),
        ({"rules": bac.rules()}, "must be those of blackjack"),
        ({"rules": blackjack.rules("CSM"), "count": "hi-lo"}, "shuffle every round"),
        ({"hands": 0}, "hands"),
        ({"indices": 5}, "requires `count`"),
        ({"count": "hi-lo", "indices": "none"}, "has no indices"),
    ],
)
def test_drill_rejects_invalid_argument(keywords, expected_error):
    with pytest.raises(InputError, match=expected_error):
        drill(**{"respond": stand_or_decline, "rules": CASINO} | keywords)
