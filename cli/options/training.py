"""The options that coach a person at blackjack, and keep the count for them."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Optional

from upcard.actors.strategy.bet_coach import build_default_ramp, validate_ramp
from upcard.actors.strategy.counting.ramp import Ramp
from upcard.actors.strategy.indices.selection import (
    configure_counting_system,
    resolve_counting_system,
)
from upcard.cli.human.training import TableCount, Training
from upcard.cli.options.counting import (
    COUNT_METHOD_OPTIONS,
    COUNT_OPTION,
    INDICES_OPTION,
)
from upcard.cli.options.declaration import (
    Keywords,
    declare_flag,
    declare_group,
    declare_option,
    is_option_given,
)
from upcard.protocol.errors import InputError
from upcard.protocol.parsing import parameter_context
from upcard.protocol.terms import Terms

COACH_OPTION = declare_flag("--coach", "Report the expected cost of each mistake.")


@dataclass(frozen=True)
class TrainingOptions:
    """Unparsed option values. `method` has the given counting options, by parameter."""

    coach: bool
    drill: bool
    count: Optional[str]
    ramp: Optional[Ramp]
    hide_count: bool
    indices: Optional[str]
    method: dict[str, Any]

    def build_training(self, terms: Terms) -> Training:
        rules: Any = terms.rules
        if self.count is None:
            return Training(self.coach)
        arguments = self.count, rules, self.indices
        system = configure_counting_system(*arguments, **self.method)
        ramp = None
        if self.ramp is not None:
            if terms.min_bet == terms.max_bet:
                raise InputError("requires a choice of bets", "ramp")
            with parameter_context("ramp"):
                ramp = validate_ramp(self.ramp, terms.min_bet)
        elif self.coach and terms.min_bet < terms.max_bet:
            ramp = build_default_ramp(system, rules.decks)
        return Training(
            self.coach,
            TableCount(system, rules.decks, self.hide_count),
            cache(partial(resolve_counting_system, *arguments, **self.method)),
            ramp,
        )


def _validate_training_options(
    coach: bool = COACH_OPTION,
    drill: bool = declare_flag(
        "--drill", "Deal the hands worth practising, or with --count, the indices."
    ),
    count: Optional[str] = COUNT_OPTION,
    ramp: Optional[str] = declare_option(
        None,
        "--ramp",
        "STEPS",
        "Review bets against these units by count: 1:1,2:2,3:4. The unit is the "
        "minimum bet.  [default with --coach: 1 to 8 units]",
    ),
    hide_count: bool = declare_flag(
        "--hide-count", "Hide the counts, and ask for them every few rounds."
    ),
    indices: Optional[str] = INDICES_OPTION,
    keywords: Keywords = COUNT_METHOD_OPTIONS,
) -> TrainingOptions:
    if indices is not None and not (count and (coach or drill)):
        raise InputError("requires `count` and `coach`", "indices")
    if count is None:
        for name in filter(is_option_given, ["hide_count", "ramp", *keywords]):
            raise InputError("requires `count`", name)
    with parameter_context("ramp"):
        parsed_ramp = None if ramp is None else Ramp.parse(ramp)
    return TrainingOptions(
        coach, drill, count, parsed_ramp, hide_count, indices, keywords
    )


TRAINING_OPTIONS = declare_group(_validate_training_options, "Coaching")
