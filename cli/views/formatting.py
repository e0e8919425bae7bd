"""Formats numbers, rules and run metadata as text."""

from collections.abc import Callable
from functools import partial
from math import floor
from typing import Optional

from upcard.actors.game.registry import get_game
from upcard.protocol.money import DOLLAR, format_dollars
from upcard.protocol.rules import Payout, Rules
from upcard.protocol.terms import Terms

#: Replaces an estimate that has no interval.
WITHHELD = "too little data"


def format_count(count: int, noun: str) -> str:
    """Return `count` with a singular or plural `noun`: `1 hand`, `2,000 hands`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_percent(fraction: float, decimals: int = 3) -> str:
    """Return `fraction` as a signed percentage."""
    return f"{100 * fraction:+.{decimals}f}%"


def _choose_decimals(std_error: Optional[float]) -> int:
    """Return enough decimals, 3 to 7, to show `std_error` as a percentage."""
    decimals = 3
    while std_error and decimals < 7 and 100 * std_error < 10 ** (1 - decimals):
        decimals += 1
    return decimals


def format_estimate(
    mean: float, std_error: Optional[float], margin: Optional[float] = None
) -> str:
    """Return `mean` ± `margin` as percentages. The default is the 95% margin."""
    from upcard.actors.results.tally import Z_95

    if std_error is None:
        return WITHHELD
    decimals = _choose_decimals(std_error)
    margin = Z_95 * std_error if margin is None else margin
    return f"{format_percent(mean, decimals)} ± {margin:.{decimals}%}"


def format_return_interval(
    mean: float, interval: tuple[float, float], std_error: Optional[float]
) -> tuple[str, str]:
    """Return `mean` and its `interval` as percentages, with the same decimals."""
    format_value = partial(format_percent, decimals=_choose_decimals(std_error))
    return format_value(mean), format_interval(interval, format_value)


def format_units(units: float, std_error: Optional[float], decimals: int = 2) -> str:
    """Return a win of `units` with its 95% margin."""
    from upcard.actors.results.tally import Z_95

    if not std_error:
        return WITHHELD
    return f"{units:+.{decimals}f} ± {Z_95 * std_error:.{decimals}f}"


def format_return_sentence(mean: float) -> str:
    """Return the headline for a mean net win of `mean` per unit bet."""
    verb = "win" if mean > 0 else "lose"
    return (
        f"A $1 bet returns ${1 + mean:.4f} on average: you {verb} "
        f"${abs(100 * mean):.2f} in every $100 bet."
    )


def format_headline(headline: str, is_complete: bool) -> str:
    """Return `headline`, marked as partial if the run was interrupted."""
    return headline if is_complete else f"Partial result. {headline}"


def format_setting(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)


def format_rules(rules: Rules) -> str:
    """Return the closest preset, the shoe, and the settings that differ from it.

    Casino-style rules end in players' notation, which shows what the preset supplies.
    """
    rulebook = get_game(rules.game).rulebook
    settings = rulebook.get_settings(rules)
    differences = {}
    for preset in rulebook.presets:
        # The default reshuffle point depends on the number of decks.
        defaults = rulebook.get_settings(
            rulebook.build_rules(preset, {"decks": rules.decks})
        )
        defaults["decks"] = rulebook.build_rules(preset).decks
        differences[preset] = [
            name for name in settings if settings[name] != defaults[name]
        ]
    closest_preset = min(differences, key=lambda preset: len(differences[preset]))
    reshuffle = f"reshuffled below {rules.reshuffle_below} cards"
    if rules.reshuffle_below == rules.shoe_size:
        reshuffle = "shuffled every round"
    overrides = [
        f"{name} {format_setting(settings[name])}"
        for name in differences[closest_preset]
        if name not in ("decks", "reshuffle-below")
    ]
    decks = format_count(rules.decks, "deck")
    text = ", ".join([f"{closest_preset} {rules.game}", decks, reshuffle, *overrides])
    if rulebook.notation and rules.list_required_settings():
        text += f" ({rulebook.notation.format(settings)})"
    return text


def format_rules_and_seed(terms: Terms) -> str:
    return f"{format_rules(terms.rules)}, seed {terms.seed}"


def format_speed(
    hand_count: int, seconds: float, engine: str, noun: str = "hand"
) -> str:
    hands = format_count(hand_count, noun)
    rate = f", {hand_count / seconds:,.0f} per second" if seconds else ""
    return f"{hands} in {seconds:.1f} s{rate} ({engine} engine)"


def build_rule_notes(rules: Rules, bet: int) -> dict[str, str]:
    """Return, by label, caveats about a result for `rules` and a bet of `bet` cents."""
    notes = {}
    missing_features = " or ".join(rules.list_missing_features())
    if missing_features and rules != get_game(rules.game).rules():
        notes["Note"] = f"This game has no {missing_features}, unlike --rules casino."
    if payouts := rules.list_rounded_payouts(bet):
        notes["Payouts"] = (
            f"On a bet of {format_dollars(bet)}, rounding to the cent lowers "
            f"{' and '.join(map(_format_rounded_payout, payouts))}."
        )
    return notes


def _format_rounded_payout(payout: Payout) -> str:
    exact_dollars = f"${float(payout.exact_cents / DOLLAR):,.5f}".rstrip("0")
    rounded_dollars = format_dollars(floor(payout.exact_cents))
    return f"{payout.name} from {exact_dollars} to {rounded_dollars}"


def build_run_metadata(
    rules: Rules, seed: int, rng: str, bet: int = DOLLAR
) -> dict[str, str]:
    """Return the `Document.metadata` entries that every simulated result has.

    `bet` is the base bet in cents.
    """
    return {
        "Rules": format_rules(rules),
        **build_rule_notes(rules, bet),
        "Seed": str(seed) if rng == "splitmix" else f"{seed}, with {rng}",
    }


def format_interval(
    interval: Optional[tuple[float, float]], format_value: Callable[[float], str]
) -> str:
    return " to ".join(map(format_value, interval)) if interval else WITHHELD
