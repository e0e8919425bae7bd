"""The rules common to all games, and their construction from settings."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from math import ceil
from typing import Any, Generic, Optional, TypeVar

from msgspec import Struct

from upcard.protocol.errors import InputError, quote_value, suggest_choice
from upcard.protocol.parsing import (
    Parser,
    parameter_context,
    parse_boolean,
    parse_choice,
    parse_decks_dealt,
    parse_integer,
    parse_penetration,
)
from upcard.protocol.structs import replace_fields


@dataclass(frozen=True)
class Payout:
    """An amount before rounding. `name` is a noun phrase, such as `the Tie payout`."""

    name: str
    exact_cents: Fraction


RulesT = TypeVar("RulesT", bound="Rules")


class Rules(Struct, frozen=True, tag_field="game"):
    """The game-independent rules, which are all that the Deck and the Table use."""

    decks: int
    reshuffle_below: int
    seats: int

    @property
    def game(self) -> str:
        return str(getattr(type(self), "__struct_tag__"))

    def normalize_table(self: RulesT) -> RulesT:
        """Return a copy with one seat and no cut card, as a key for solved results."""
        return replace_fields(type(self), self, reshuffle_below=0, seats=1)

    def validate(self) -> None:
        """Raise `InputError` if the settings contradict each other."""

    @property
    def shoe_size(self) -> int:
        return 52 * self.decks

    @property
    def max_hands_per_shoe(self) -> int:
        """An upper bound: a round uses at least two cards per seat plus two."""
        dealt_cards = self.shoe_size - self.reshuffle_below
        return (dealt_cards // (2 * self.seats + 2) + 1) * self.seats

    def list_payouts(self, bet: int) -> list[Payout]:
        """Return the amounts that these rules compute as a fraction of `bet` cents."""
        return []

    def list_rounded_payouts(self, bet: int) -> list[Payout]:
        """Return the payouts of `bet` cents that are rounded down to the cent."""
        return [payout for payout in self.list_payouts(bet) if payout.exact_cents % 1]

    def list_missing_features(self) -> list[str]:
        """Return the standard features of the casino game that these rules disable."""
        return []

    def list_warnings(self) -> list[str]:
        """Return the sentences that open a result, if the game is not the usual one."""
        return []

    def find_unmet_requirements(self) -> dict[str, str]:
        """Map each enabled setting that has no effect to the settings it requires."""
        return {}

    def list_required_settings(self) -> list[str]:
        """Return the settings that a user must state, unless a preset is named."""
        return []


@dataclass(frozen=True)
class Setting:
    """The definition of one rule as a flag, a TOML key and a keyword argument.

    `values` describes the accepted values in help text.
    """

    parse: Parser
    values: str
    description: str

    @staticmethod
    def from_choices(choices: str, description: str) -> "Setting":
        """Return a setting that accepts one of `choices`, separated by `|`."""
        return Setting(
            lambda value: parse_choice(value, *choices.split("|")), choices, description
        )

    @staticmethod
    def from_range(minimum: int, maximum: int, description: str) -> "Setting":
        """Return a setting that accepts an integer from `minimum` to `maximum`."""
        return Setting(
            lambda value: parse_integer(value, minimum, maximum),
            f"{minimum}-{maximum}",
            description,
        )

    @staticmethod
    def from_boolean(description: str) -> "Setting":
        """Return a setting that accepts `yes` or `no`."""
        return Setting(parse_boolean, "yes|no", description)


SHOE_SETTINGS = {
    "decks": Setting.from_range(1, 8, "Number of decks in the shoe."),
    "reshuffle-below": Setting(
        lambda value: parse_integer(value, 0, 8 * 52),
        "CARDS",
        "Reshuffle if a round would start with fewer cards.",
    ),
    "penetration": Setting(
        parse_penetration,
        "FRACTION",
        "Share dealt before a reshuffle: 0.75, 75% or 4.5/6. 0 shuffles every round.",
    ),
}
RESHUFFLE_SETTINGS = {"reshuffle-below", "penetration"}

#: As a penetration, these are shares of a shoe with any number of decks.
COMMON_FRACTIONS: set[object] = {(1, 2), (2, 3), (3, 4)}


@dataclass(frozen=True)
class Notation:
    """Players' shorthand for changes to `base_preset`."""

    base_preset: str
    example: str
    #: Returns the settings that a text states, or None if it is not in this notation.
    parse: Callable[[str], Optional[dict[str, object]]]
    format: Callable[[Mapping[str, object]], str]


@dataclass(frozen=True)
class Rulebook(Generic[RulesT]):
    """A game's rules class, settings and presets. Presets override `classroom`."""

    rules_type: type[RulesT]
    settings: Mapping[str, Setting]
    presets: Mapping[str, Mapping[str, object]]
    notation: Optional[Notation] = None
    #: The most seats, if the Dealer takes its bets with `take_bets`, and so can deal to
    #: a table at which some are empty.
    max_shared_seats: int = 1

    def validate_definition(self) -> None:
        """Raise `InputError` unless the settings and presets match `rules_type`."""
        if not (
            isinstance(self.rules_type, type) and issubclass(self.rules_type, Rules)
        ):
            problem = f"must be a subclass of Rules, not {quote_value(self.rules_type)}"
            raise InputError(problem, "rules_type")
        if "classroom" not in self.presets:
            raise InputError("must include classroom, the default preset", "presets")
        if not SHOE_SETTINGS.keys() <= self.settings.keys():
            raise InputError("must include SHOE_SETTINGS", "settings")
        fields = {name.replace("_", "-") for name in self.rules_type.__struct_fields__}
        if unknown := sorted(self.settings.keys() - fields - {"penetration"}):
            problem = f"{unknown[0]} is not a field of the rules, spelled with hyphens"
            raise InputError(problem, "settings")
        given = self.validate_settings(self.presets["classroom"]).keys() | {"seats"}
        if "penetration" in given:
            given.add("reshuffle-below")
        signature = inspect.signature(self.rules_type)
        for name, parameter in signature.parameters.items():
            key = name.replace("_", "-")
            if parameter.default is parameter.empty and key not in given:
                raise InputError(f"classroom must set {key}", "presets")
        for preset in self.presets:
            try:
                self.validate_rules(self.build_rules(preset))
            except InputError as error:
                raise InputError(f"{preset} is invalid: {error}", "presets") from None

    def validate_settings(
        self, raw_settings: Mapping[str, object]
    ) -> dict[str, object]:
        """Validate `raw_settings`, and return them with normalized keys."""
        settings: dict[str, object] = {}
        for key, value in raw_settings.items():
            name = key.strip().lower().replace("_", "-").replace(" ", "-")
            if name not in self.settings:
                hint = suggest_choice(name, self.settings)
                raise InputError(f"unknown rule {quote_value(key)}; {hint}")
            if name in settings:
                raise InputError("is specified twice", name)
            with parameter_context(name):
                self.settings[name].parse(value)
            settings[name] = value
        if RESHUFFLE_SETTINGS <= settings.keys():
            raise InputError("cannot be used with `reshuffle-below`", "penetration")
        return settings

    def find_preset(self, text: object) -> Optional[list[Mapping[str, object]]]:
        """Return the layers of settings that `text` applies to `classroom`.

        `text` is a preset's name or is in the `notation`. Otherwise, returns None.
        """
        name = re.sub("[_ –]", "-", str(text).strip().lower())
        if name in self.presets:
            return [self.presets[name]]
        if not (self.notation and (settings := self.notation.parse(str(text)))):
            return None
        try:
            rules = self.build_rules(self.notation.base_preset, settings)
            self.reject_ineffective_settings(rules, settings)
        except InputError as error:
            problem = f"{error.parameter} {error.problem}".partition("; set ")[0]
            problem = problem.replace("`", "")  # they are not flags here
            raise InputError(f"in {quote_value(text)}, {problem}") from None
        return [self.presets[self.notation.base_preset], settings]

    def suggest_preset(self, text: object) -> str:
        """Return a hint for a `text` that `find_preset` does not find."""
        hint = suggest_choice(str(text).lower(), self.presets)
        if self.notation and not hint.endswith("?"):
            return f'{hint}, or notation such as "{self.notation.example}"'
        return hint

    def build_rules(
        self, preset: object = "classroom", *changes: Mapping[str, object]
    ) -> RulesT:
        """Return the rules of `preset`, a name or notation, with each mapping in
        `changes` applied in order.
        """
        with parameter_context("preset"):
            if not (layers := self.find_preset(preset)):
                hint = self.suggest_preset(preset)
                raise InputError(f"cannot be {quote_value(preset)}; {hint}")
        merged: dict[str, Any] = {}
        for layer in (self.presets["classroom"], *layers, *changes):
            settings = self.validate_settings(layer)
            if RESHUFFLE_SETTINGS & settings.keys():
                merged = {
                    key: merged[key] for key in merged if key not in RESHUFFLE_SETTINGS
                }
            merged |= {key: self.settings[key].parse(settings[key]) for key in settings}
            _validate_decks_dealt(settings.get("penetration"), merged.get("decks"))

        size = 52 * merged["decks"]
        if "penetration" in merged:
            cards_dealt = max(1, ceil(merged.pop("penetration") * size))
            merged["reshuffle-below"] = size - cards_dealt + 1
        if merged["reshuffle-below"] > size:
            raise InputError(
                f"must be at most the {size} cards in the shoe, "
                f"not {merged['reshuffle-below']}",
                "reshuffle-below",
            )
        # No round starts on an empty shoe.
        merged["reshuffle-below"] = max(1, merged["reshuffle-below"])
        fields = {key.replace("-", "_"): value for key, value in merged.items()}
        rules = self.rules_type(**{"seats": 1, **fields})
        rules.validate()
        return rules

    def reject_ineffective_settings(
        self, rules: Rules, settings: Mapping[str, object]
    ) -> None:
        """Raise `InputError` if `settings` enables a rule with no effect in `rules`.

        `build_rules` accepts such rules, because presets, rule files and trace headers
        contain them.
        """
        unmet_requirements = rules.find_unmet_requirements()
        for name in self.validate_settings(settings):
            if name in unmet_requirements:
                raise InputError(f"requires {unmet_requirements[name]}", name)

    def list_missing_settings(
        self, rules: Rules, *changes: Mapping[str, object]
    ) -> list[str]:
        """Return the required settings of `rules` that none of `changes` states."""
        given = {name for layer in changes for name in self.validate_settings(layer)}
        if given & RESHUFFLE_SETTINGS:
            given |= RESHUFFLE_SETTINGS
        return [name for name in rules.list_required_settings() if name not in given]

    def get_settings(self, rules: Rules) -> dict[str, object]:
        """Return the settings from which `build_rules` recreates `rules`."""
        return {
            name: getattr(rules, name.replace("-", "_"))
            for name in self.settings
            if name != "penetration"
        }

    def validate_rules(self, rules: Rules) -> None:
        """Raise `InputError` unless `build_rules` could have produced `rules`."""
        expected = self.build_rules("classroom", self.get_settings(rules))
        if 1 < rules.seats <= self.max_shared_seats:
            expected = replace_fields(self.rules_type, expected, seats=rules.seats)
        if expected != rules:
            raise InputError(f"are not valid for {rules.game}", "rules")


def _validate_decks_dealt(penetration: object, decks: object) -> None:
    """Raise `InputError` if a `penetration` such as 4.5/6 contradicts `decks`."""
    decks_dealt = parse_decks_dealt(penetration)
    if decks_dealt and decks_dealt[1] != decks and decks_dealt not in COMMON_FRACTIONS:
        raise InputError(
            f"{quote_value(penetration)} is for {decks_dealt[1]} decks, not {decks}; "
            "set `decks`, or give a share such as 75%",
            "penetration",
        )
