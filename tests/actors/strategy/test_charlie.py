"""The `charlie` rule, and the strategies that depend on the number of cards."""
from functools import cache, partial

import msgspec
import pytest

from upcard.actors import blackjack
from upcard.actors.environment import BlackjackEnv, get_action_mask
from upcard.actors.floor import Crew, simulate
from upcard.actors.strategy.chart_loader import load_chart
from upcard.actors.strategy.charts.chart import Chart, Row
from upcard.actors.strategy.coach import Coach, DecisionContext
from upcard.actors.strategy.counting.count_file import format_count_file
from upcard.actors.strategy.solver import evaluate_shoe, solve, solver
from upcard.cli.views.solutions import build_chart_table
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Turn
from upcard.protocol.cards import CARD_BY_PIPS, parse_cards
from upcard.protocol.errors import InputError

CASINO, CHARLIE = blackjack.rules("casino"), blackjack.rules("casino", charlie=5)
HIT_OR_STAND = ("hit", "stand")


def test_only_rules_with_charlie_encode_it():
    def encode_rules(rules):
        return msgspec.json.decode(msgspec.json.encode(rules))

    assert "charlie" not in encode_rules(blackjack.rules("casino", charlie="none"))
    assert encode_rules(CASINO)["natural_takes"] == "all"
    assert encode_rules(CHARLIE) == encode_rules(CASINO) | {"charlie": 5}
    decoded = msgspec.json.decode(msgspec.json.encode(CASINO), type=type(CASINO))
    assert encode_rules(decoded) == encode_rules(CASINO)


def test_notation_sets_charlie_and_peek_ace():
    expected = blackjack.rules("casino", charlie=6, hole_card="peek-ace")
    assert blackjack.rules("6cc peeka") == expected


def test_charlie_is_refused_if_split_hands_lose_only_original_bet():
    with pytest.raises(InputError, match="a split hand could win"):
        blackjack.rules("european", charlie=5, natural_takes="original")


def compute_infinite_deck_mean(charlie):
    """Return the optimal mean of the casino rules, sharing no code with the solver.

    A hand is its hard total, whether it has an ace, and its number of cards.
    """
    weights = {pips: (4 if pips == 10 else 1) / 13 for pips in range(1, 11)}

    def average(get_value):
        return sum(weight * get_value(pips) for pips, weight in weights.items())

    def add_card(hand, pips):
        return hand[0] + pips, hand[1] or pips == 1, hand[2] + 1

    def build_hand(*all_pips):
        return sum(all_pips), 1 in all_pips, len(all_pips)

    def get_total(hand):
        return hand[0] + 10 if hand[1] and hand[0] <= 11 else hand[0]

    @cache
    def play_dealer(total, dealer):
        if (dealer_total := get_total(dealer)) < 17:
            return average(lambda pips: play_dealer(total, add_card(dealer, pips)))
        if dealer_total > 21:
            return 1
        return (total > dealer_total) - (total < dealer_total)

    def compute_upcard_mean(upcard):
        natural_pips = {1: 10, 10: 1}.get(upcard)
        natural_probability = weights.get(natural_pips, 0)

        @cache
        def stand(hand):
            """Values are conditional on no dealer natural."""
            if hand[0] > 21 or hand[2] == charlie:
                return -1 if hand[0] > 21 else 1
            return average(
                lambda pips: pips != natural_pips
                and play_dealer(get_total(hand), build_hand(upcard, pips))
            ) / (1 - natural_probability)

        @cache
        def play(hand):
            values = [stand(hand)]
            if get_total(hand) < 21 and hand[2] != charlie:
                values.append(average(lambda pips: play(add_card(hand, pips))))
                if hand[2] == 2:
                    values.append(2 * average(lambda pips: stand(add_card(hand, pips))))
            return max(values)

        @cache
        def split(pair_pips, hand_count=2, pending_count=2):
            def deal_second_card(pips):
                if pips == pair_pips != 1 and hand_count < 4:
                    return split(pair_pips, hand_count + 1, pending_count + 1)
                value = (stand if pair_pips == 1 else play)(build_hand(pair_pips, pips))
                return value + split(pair_pips, hand_count, pending_count - 1)

            return average(deal_second_card) if pending_count else 0

        def play_round(first, second):
            if {first, second} == {1, 10}:
                return 1.5 * (1 - natural_probability)
            value = play(build_hand(first, second))
            if first == second:
                value = max(value, split(first))
            return value * (1 - natural_probability) - natural_probability

        return average(lambda first: average(partial(play_round, first)))

    return average(compute_upcard_mean)


@pytest.mark.parametrize("charlie", [None, 5, 6, 7])
def test_solver_with_splits_converges_to_infinite_deck_mean(charlie):
    """The published gain of 1.46% for five cards is too approximate for a reference.

    The gain is 1.18% for one deck, 1.47% for four, 1.52% for eight and 1.58% in the
    limit, and the published figure is quoted for a rule that excludes split hands.
    """
    rules = blackjack.rules("casino", charlie=charlie or "none")
    # The effect of a finite shoe is below 1% divided by its decks, here 6,250.
    mean = evaluate_shoe(rules, [25_000] * 9 + [100_000])
    assert mean == pytest.approx(compute_infinite_deck_mean(charlie), abs=0.01 / 6_250)


@pytest.mark.parametrize("charlie, percent", [(6, 0.16), (7, 0.01)])
def test_infinite_deck_effect_of_charlie_rounds_to_published_value(charlie, percent):
    gain = compute_infinite_deck_mean(charlie) - compute_infinite_deck_mean(None)
    assert round(100 * gain, 2) == percent  # from the Wizard of Odds


def test_no_change_to_card_count_cell_improves_basic_strategy():
    charlie_solver = solver(CHARLIE)
    chart = charlie_solver.best_chart
    best_mean = charlie_solver.compute_mean(chart)
    rows = [row for row in charlie_solver.rows if row.card_count and row.number > 11]
    for key, cell in chart.get_cells(rows).items():
        if key[1] in (2, 10):
            other_cell = ("stand",) if cell == ("hit",) else ("hit",)
            changed_chart = Chart(chart.cells | {key: other_cell})
            assert charlie_solver.compute_mean(changed_chart) <= best_mean + 1e-13


def test_chart_without_card_counts_has_mistakes_with_exact_costs():
    chart = solver(CASINO).best_chart
    analysis = solve(CHARLIE, chart)
    mistake = analysis.mistakes[0]
    assert mistake.row.card_count == 4 and mistake.best == "H"
    corrected_chart = Chart(chart.cells | {(mistake.row, mistake.upcard): ("hit",)})
    gain = solver(CHARLIE).compute_mean(corrected_chart) - analysis.mean
    assert mistake.cost == pytest.approx(gain)


def test_saved_chart_is_read_back_only_with_charlie(tmp_path):
    chart, path = solver(CHARLIE).best_chart, tmp_path / "best.csv"
    path.write_text(chart.format_csv())
    assert load_chart(CHARLIE, [path]) == chart
    with pytest.raises(InputError, match="requires .*charlie"):
        load_chart(CASINO, [path])
    with pytest.raises(InputError, match="requires .*charlie"):
        solve(CASINO, chart)


@pytest.mark.parametrize(
    "label, code, problem",
    [("4-card 16", "Dh", "use H or S"), ("9-card 16", "H", "9-card 16")],
)
def test_invalid_card_count_row_is_refused(tmp_path, label, code, problem):
    path = tmp_path / "chart.csv"
    path.write_text(solver(CASINO).best_chart.format_csv() + label + f",{code}" * 10)
    with pytest.raises(InputError, match=problem):
        load_chart(CHARLIE, [path])


def test_printed_chart_does_not_merge_rows_across_gap():
    rows = [Row("hard", total).with_card_count(4) for total in (13, 14, 16)]
    cells = {(row, upcard): ("hit",) for row in rows for upcard in range(1, 11)}
    chart = Chart(solver(CASINO).best_chart.cells | cells)
    labels = [row[0].strip() for row in build_chart_table("", chart, CHARLIE).rows]
    assert labels[-2:] == ["4-card hard 13-14", "4-card hard 16"]


def test_hand_longer_than_charlie_has_no_move_values():
    with pytest.raises(InputError, match="more cards than"):
        solver(CHARLIE).move_values(Hand.of(*[CARD_BY_PIPS[2]] * 6), CARD_BY_PIPS[6])


def test_coach_advises_by_card_count():
    def review_stand(cards):
        hand, upcard = Hand.of(*parse_cards(cards)), CARD_BY_PIPS[6]
        turn = Turn(1, hand, upcard, HIT_OR_STAND, (*hand.cards, upcard), 1, 1)
        context = DecisionContext(turn, True)
        return Coach(CHARLIE, None).assess_decision(context, "stand", 100)

    assert review_stand("T 4").is_correct
    assert review_stand("2 3 4 5").correct_response == "hit"


def test_policy_that_reads_card_count_is_solved():
    rules = blackjack.rules(decks=1, charlie=6)
    chart = solver(rules).best_chart

    def select_action(observation):
        row = Row("soft" if observation.soft else "hard", observation.total)
        if observation.card_count > 2:
            row = row.with_card_count(observation.card_count)
        return chart.get_cell((row, observation.upcard))[0]

    analysis = solve(rules, select_action)
    assert analysis.regret == pytest.approx(0, abs=1e-12)
    assert analysis.mistakes == []


def test_environment_observes_card_count_and_pays_charlie():
    environment, rewards = BlackjackEnv(CHARLIE), []
    environment.seed(1)
    for _ in range(300):
        observation, done = environment.reset(), False
        while not done:
            action = int(get_action_mask(observation)[1])
            observation, reward, done, _ = environment.step(action)
            assert environment.observation_space.contains(observation)
        if observation.card_count == 5 and observation.total <= 21:
            rewards.append(reward)
    assert set(rewards) == {1}


def test_card_count_indices_survive_count_file_and_match_between_engines(tmp_path):
    counter = blackjack.strategy(CHARLIE, count="hi-lo", indices="all", ramp="0:1,2:4")
    assert any(row.card_count for row, _ in counter.system.indices["stand"])
    path = tmp_path / "count.toml"
    path.write_text(format_count_file(counter.system))
    assert blackjack.strategy(CHARLIE, count=path).charts == counter.charts
    actors, compiled = (
        simulate(CHARLIE, counter, hands=10_000, seed=1, crew=Crew(engine, workers=1))
        for engine in ("actors", "compiled")
    )
    assert actors.tally == compiled.tally
    with pytest.raises(InputError, match="requires .*charlie"):
        simulate(CASINO, blackjack.strategy(CASINO, count=path), hands=10)


def test_chart_warns_of_rows_that_charlie_never_reaches(tmp_path):
    five, six = (blackjack.rules("casino", charlie=count) for count in (5, 6))
    (path := tmp_path / "six.csv").write_text(solver(six).best_chart.format_csv())
    assert load_chart(six, [path]).list_warnings(six) == []
    [warning] = load_chart(five, [path]).list_warnings(five)
    assert "5 or more cards are never used" in warning
