"""Options that list the contenders of a comparison, as a cross product."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any, List, Optional

from upcard.actors import blackjack
from upcard.actors.bot import Bot
from upcard.actors.strategy.counting.ramp import MAX_BET_UNITS
from upcard.actors.user_code.loader import load_class
from upcard.cli.options.counting import COUNTING_OPTIONS, CountingOptions
from upcard.cli.options.declaration import declare_group, declare_option
from upcard.cli.options.players import BOT_TIMEOUT_OPTION
from upcard.cli.options.rules import BLACKJACK_RULE_CHOICES, RuleChoices, build_rules
from upcard.cli.options.sweeps import parse_sweeps, sweep_context
from upcard.cli.options.values import parse_integer_option
from upcard.cli.terminal import redirect_user_output
from upcard.protocol.errors import InputError
from upcard.protocol.money import DOLLAR

if TYPE_CHECKING:
    from upcard.actors.floor import Contender

DEFAULT_SPREAD = "12"
NO_COUNT = "none"
RULE_NAMES = list(blackjack.GAME.rulebook.settings)
COUNTING_NAMES = ["spread"] + [
    field.name.replace("_", "-") for field in fields(CountingOptions)
]


@dataclass(frozen=True)
class ContenderOptions:
    """The unparsed values. `counting` has the given counting options, by parameter."""

    charts: list[str]
    counts: list[str]
    ramps: list[str]
    counting: dict[str, Any]
    custom_players: list[Any]
    rules: RuleChoices
    sweeps: dict[str, list[str]]

    def build_contenders(self) -> list["Contender"]:
        """Return each player under each of the rules, with each swept value."""
        from upcard.actors.floor.contenders import MAX_CONTENDERS

        self._validate_counting_options()
        ramps: list[Optional[str]] = [*self.ramps] if self.ramps else [None]
        players: list[tuple[Any, Optional[str], Optional[str]]] = []
        for chart, count in product(self.charts, self.counts or [NO_COUNT]):
            if count == NO_COUNT:
                players.append((chart, None, None))
            else:
                players += [(chart, count, ramp) for ramp in ramps]
        players += [(player, None, None) for player in self.custom_players]
        total = len(self.rules.presets) * sum(
            prod(map(len, self._select_sweeps(count).values()))
            for _, count, _ in players
        )
        if not 2 <= total <= MAX_CONTENDERS:
            raise InputError(
                f"a comparison needs 2 to {MAX_CONTENDERS} contenders, not {total}: "
                "one for each combination of `strategy`, `count`, `ramp`, `rules` and "
                f"`vary`. For a player that does not count, add `count` {NO_COUNT}"
            )
        contenders = []
        for (player, count, ramp), preset in product(players, self.rules.presets):
            sweeps = self._select_sweeps(count)
            for values in product(*sweeps.values()):
                swept = dict(zip(sweeps, values))
                with sweep_context(swept):
                    contender = self._build_contender(
                        player, count, ramp, preset, swept
                    )
                contenders.append(contender)
        return contenders

    def _validate_counting_options(self) -> None:
        has_counter = any(count != NO_COUNT for count in self.counts)
        for name in ["ramp"] * bool(self.ramps) + list(self.counting):
            if not has_counter:
                raise InputError("requires `count`", name)
            if name == "spread" and self.ramps:
                raise InputError("cannot be used with `ramp`", name)
        for name in filter(COUNTING_NAMES.__contains__, self.sweeps):
            if not has_counter:
                raise InputError(f"{name} requires `count`", "vary")
            if name == "spread" and self.ramps:
                raise InputError(f"{name} cannot be used with `ramp`", "vary")

    def _select_sweeps(self, count: Optional[str]) -> dict[str, list[str]]:
        """Return the sweeps that affect a player with the counting system `count`."""
        return {
            name: values
            for name, values in self.sweeps.items()
            if count is not None or name in RULE_NAMES
        }

    def _build_contender(
        self,
        player: Any,
        count: Optional[str],
        ramp: Optional[str],
        preset: Optional[str],
        swept: Mapping[str, str],
    ) -> "Contender":
        from upcard.actors.floor import Contender

        def select_swept(names: list[str]) -> dict[str, str]:
            return {k.replace("-", "_"): v for k, v in swept.items() if k in names}

        overrides = self.rules.overrides | select_swept(RULE_NAMES)
        rules = build_rules(blackjack.GAME, preset, overrides)
        labels = {"rules": str(preset)} if len(self.rules.presets) > 1 else {}
        labels |= swept
        if count is None:
            if isinstance(player, str):
                player = blackjack.strategy(rules, player)
            return Contender(player, rules, labels=labels)
        keywords = self.counting | select_swept(COUNTING_NAMES)
        spread_text = keywords.pop("spread", DEFAULT_SPREAD)
        spread = parse_integer_option("spread", spread_text, maximum=MAX_BET_UNITS)
        counter = blackjack.strategy(rules, player, count, ramp, **keywords)
        if labels and counter.system:  # the labels replace the method in the name
            counter = replace(counter, name=f"{player}, counting {counter.system.name}")
        counter.fill_table(rules, DOLLAR, None)  # validates within `sweep_context`
        return Contender(counter, rules, spread if ramp is None else None, labels)


def _collect_contender_options(
    strategy: List[str] = declare_option(
        [],
        "--strategy",
        "NAME|FILE",
        "basic, mimic, never-bust or a chart file; join one chart's files with +.",
    ),
    count: List[str] = declare_option(
        [], "--count", "NAME|FILE", "A counting system, as in simulate, or none."
    ),
    ramp: List[str] = declare_option(
        [], "--ramp", "STEPS", "Bets by count.  [default: the best within --spread]"
    ),
    vary: List[str] = declare_option(
        [], "--vary", "NAME=A,B,C", "Sweep a rule or a counting option."
    ),
    player: List[str] = declare_option(
        [], "--player", "module:Class", "A custom Python Player class to compare."
    ),
    bot: List[str] = declare_option([], "--bot", "COMMAND", "A bot to compare."),
    bot_timeout: float = BOT_TIMEOUT_OPTION,
    spread: Optional[str] = declare_option(
        None,
        "--spread",
        "N",
        f"Maximum bet of a fitted ramp, in units.  [default: {DEFAULT_SPREAD}]",
    ),
    counting: CountingOptions = COUNTING_OPTIONS,
    rules: RuleChoices = BLACKJACK_RULE_CHOICES,
) -> ContenderOptions:
    with redirect_user_output():
        custom_players: list[Any] = [
            load_class(class_path, blackjack.Player, "player") for class_path in player
        ]
    custom_players += [Bot(command, bot_timeout) for command in bot]
    return ContenderOptions(
        list(strategy) or (["basic"] if count or not custom_players else []),
        [NO_COUNT if name.lower() == NO_COUNT else name for name in count],
        list(ramp),
        counting.as_keywords() | ({} if spread is None else {"spread": spread}),
        custom_players,
        rules,
        parse_sweeps(vary, RULE_NAMES + COUNTING_NAMES),
    )


CONTENDER_OPTIONS = declare_group(
    _collect_contender_options, "Contenders (repeat these; every combination plays)"
)
