"""`upcard solve`: computes exact returns without simulation."""

import os
from functools import partial
from typing import Any, Optional

from upcard.actors import bac, blackjack
from upcard.actors.strategy.chart_loader import load_chart
from upcard.actors.strategy.charts.chart import format_pips
from upcard.actors.strategy.charts.grammar import parse_rank
from upcard.actors.user_code.loader import get_label
from upcard.cli.options.actor_classes import load_actor_class
from upcard.cli.options.declaration import (
    Keywords,
    declare_flag,
    declare_keywords,
    declare_money,
    declare_option,
    get_option_values,
    is_option_given,
    reject_options,
    require_option,
)
from upcard.cli.options.games import CHART_HELP
from upcard.cli.options.output import OUTPUT_OPTIONS, OutputOptions
from upcard.cli.options.risk import HANDS_PER_HOUR_OPTION
from upcard.cli.options.rules import RULE_OPTIONS, SIDE_BET_OPTIONS
from upcard.cli.registration import create_command_group, register_game_command
from upcard.cli.results import save_text, write_result
from upcard.cli.terminal import print_status, redirect_user_output
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.cards import CARD_BY_PIPS, Card, parse_cards, parse_hand
from upcard.protocol.composition import build_full_composition, resolve_composition
from upcard.protocol.errors import InputError
from upcard.protocol.parsing import parameter_context
from upcard.protocol.rules import RESHUFFLE_SETTINGS, Rules
from upcard.protocol.terms import validate_bet

BET_OPTION = declare_money(
    "1", "--bet", "Bet per round. Payouts are rounded down to the cent."
)
SHOE_OPTIONS = declare_keywords(
    "Options",
    composition=declare_option(
        None, "--composition", "COUNTS", "The shoe, as ten counts: A,2,3,4,5,6,7,8,9,T."
    ),
    removed=declare_option(
        None, "--removed", "CARDS", "Cards already out of the shoe, such as '5 5 K'."
    ),
    effects_of_removal=declare_flag(
        "--effects-of-removal", "Show how removing each card changes the return."
    ),
)

app = create_command_group("solve", "upcard solve blackjack")


def _parse_upcard(text: str) -> Card:
    """Return the card for a rank such as `10`, or for a card such as `KS`."""
    if pips := parse_rank(text):
        return CARD_BY_PIPS[pips]
    card, *extra_cards = parse_cards(text)
    if extra_cards:
        raise InputError("must be one card")
    return card


@register_game_command(
    app,
    blackjack='--rules "6D H17 DAS LS"\n'
    "--rules casino --hand A7 --upcard 9\n"
    "--rules casino --strategy mine.xlsx",
)
def solve_blackjack(
    strategy: list[str] = declare_option(
        [], "--strategy", "NAME|FILE", f"Chart to check for mistakes: {CHART_HELP}"
    ),
    player: Optional[str] = declare_option(
        None, "--player", "FILE.py:Class", "Python Player class to check for mistakes."
    ),
    hand: Optional[str] = declare_option(
        None, "--hand", "CARDS", "Evaluate each move for this hand, such as A7 or 10,6."
    ),
    dealer_card: Optional[Card] = declare_option(
        None, "--upcard", "CARD", "Dealer's upcard, for --hand.", _parse_upcard
    ),
    shoe: Keywords = SHOE_OPTIONS | SIDE_BET_OPTIONS,
    bet: int = BET_OPTION,
    hands_per_hour: int = HANDS_PER_HOUR_OPTION,
    save: Optional[str] = declare_option(
        None, "--save", "FILE.csv", "Write the basic strategy chart."
    ),
    output: OutputOptions = OUTPUT_OPTIONS,
    rules: Any = RULE_OPTIONS,
) -> None:
    """Compute basic strategy and its return, or the cost of a chart's mistakes."""
    from upcard.actors.strategy.solver import solve, solver
    from upcard.cli.views.solutions import render_analysis, render_move_values

    if save and save.lower().endswith((".xlsx", ".xls")):
        raise InputError("the output format is CSV; use a .csv file", "save")
    require_option("upcard", "hand")
    require_option("hand", "upcard")
    if not output.json:
        reject_options("hand", "strategy")
    reject_options("strategy", "player")
    reject_options("hand", "player", "hands_per_hour")
    if hand is not None and "side_bets" in shoe:
        raise InputError(
            "cannot be used with `hand`, because it is placed before the deal",
            "side_bets",
        )
    if output.report_path is None:
        reject_options("json", "hands_per_hour")
    _reject_cut_card(rules)
    _check_composition_fits(rules, shoe.get("composition"))
    validate_bet(bet)
    with parameter_context("hand"):
        # A composition has no suits and can exceed the decks: the solver checks it.
        limits = {"decks": rules.decks} if "composition" not in shoe else {}
        player_hand = None if hand is None else Hand.of(*parse_hand(hand, **limits))
    with parameter_context("strategy"):
        chart = load_chart(rules, strategy) if strategy else None

    solve_shoe = partial(solve, rules, bet=bet, **shoe)
    if player is None:
        analysis, chart_name = solve_shoe(chart), " + ".join(strategy)
    else:
        player_class = load_actor_class(player, blackjack.Player, "player")
        try:
            with redirect_user_output():
                analysis = solve_shoe(player_class)
        except InputError as error:
            if error.parameter in ("composition", "removed", "side_bets"):
                raise
            raise InputError(error.problem, "player") from error
        chart_name = get_label(player_class)
    json_data = analysis.as_dict() | {"bet_cents": bet}
    if chart and output.json:
        for warning in chart.list_warnings(rules):
            print_status(warning)
    if player_hand and dealer_card:
        shoe_solver = solver(rules, bet, analysis.composition)
        move_values = shoe_solver.move_values(player_hand, dealer_card)
        json_data |= {
            "hand": player_hand,
            "upcard": format_pips(dealer_card.pips),
            "moves": move_values,
        }
        document = render_move_values(analysis, player_hand, dealer_card, move_values)
    else:
        document = render_analysis(analysis, chart_name, hands_per_hour)
    if save is not None:
        save_text(save, analysis.best_chart.format_csv())
    write_result(output, analysis, document, json_data)


@register_game_command(app, bac="--rules punto-banco")
def solve_bac(
    shoe: Keywords = SHOE_OPTIONS | SIDE_BET_OPTIONS,
    bet: int = BET_OPTION,
    output: OutputOptions = OUTPUT_OPTIONS,
    rules: Any = RULE_OPTIONS,
) -> None:
    """Compute each side's exact probability and return over all deals."""
    from upcard.cli.views.solutions import render_solution

    _reject_cut_card(rules)
    _check_composition_fits(rules, shoe.get("composition"))
    solution = bac.solve(rules, bet, **shoe)
    json_data: dict[str, object] = {
        "game": rules.game,
        "rules": rules,
        "composition": solution.composition,
        "bet_cents": solution.bet,
        "deals": solution.deals,
        "ways": solution.ways,
        "probability": solution.probability,
        "mean": solution.mean,
    }
    if shoe["effects_of_removal"]:
        json_data["effects_of_removal"] = solution.effects_of_removal
    if solution.side_bets:
        json_data["side_bets"] = [each.as_dict() for each in solution.side_bets]
    write_result(output, solution, render_solution(solution), json_data)


def _reject_cut_card(rules: Rules) -> None:
    """Raise `InputError` if a flag sets a cut card, which the solvers do not model.

    Casino-style settings must state their cut card unless they name a preset, so the
    flag is accepted with them, and with a rule file, which may name none.
    """
    has_preset = not all(map(os.path.isfile, get_option_values("rules")))
    if rules.list_required_settings() and not has_preset:
        return
    for name in RESHUFFLE_SETTINGS:
        if is_option_given(name) and rules.reshuffle_below < rules.shoe_size:
            raise InputError(
                "has no effect on the first round of a fresh shoe; "
                "omit it, or use upcard simulate",
                name,
            )


def _check_composition_fits(rules: Rules, composition: Optional[str]) -> None:
    """Raise `InputError` if `composition` contradicts an explicit `--decks`."""
    if composition is not None and is_option_given("decks"):
        counts = resolve_composition(rules.decks, composition)
        limits = build_full_composition(rules.decks)
        if any(count > limit for count, limit in zip(counts, limits)):
            raise InputError(
                f"has more of a card than `decks` {rules.decks} allows", "composition"
            )
