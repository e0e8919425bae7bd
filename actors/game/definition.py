"""The definition of a game: everything that generic code needs to know about one."""

import os
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Optional, Protocol, TypeVar

from upcard.actors import BUILT_IN_GAMES, GAME_ALIASES
from upcard.actors.dealer import BaseDealer
from upcard.actors.files.input import FilePath, file_context, read_toml
from upcard.actors.game import defaults
from upcard.actors.game.dealer_support import DealerSupport
from upcard.actors.game.player_specs import Strategy
from upcard.actors.game.seat_tracker import SeatTracker
from upcard.actors.player import BasePlayer
from upcard.protocol.cards import Card
from upcard.protocol.conversation import Conversation, list_message_types
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.messages import Answer, Dealt, Message, Question, Score, Settled
from upcard.protocol.parsing import parameter_context
from upcard.protocol.rules import Rulebook, Rules
from upcard.protocol.terms import Terms

if TYPE_CHECKING:
    import numpy as np

R = TypeVar("R", bound=Rules)

NAME_PATTERN = re.compile("[a-z0-9][a-z0-9-]*")
NAME_REQUIREMENT = "must consist of lowercase letters, digits and hyphens"


@dataclass(frozen=True)
class HiddenCard:
    """How the auditor detects a face-down card that reaches a Player too early."""

    #: Takes the rules and the deal, and returns the face-down card, if any.
    get_card: Callable[[Any, Dealt], Optional[Card]]
    count_visible_copies: Callable[[Card, Message], int]


@dataclass(frozen=True)
class Scenario:
    """A conformance test: a deal of stacked `cards`, or else whole shoes."""

    name: str
    rules: Rules
    cards: Optional[str] = None
    shoe_count: int = 1


#: Returns the next answer of a test script, given the question that needs it.
AnswerSource = Callable[[Question], str]


@dataclass(frozen=True)
class ScriptSupport:
    """The answers that `testing.scripted` takes, and a Player that sends them."""

    answers: tuple[str, ...]
    create_player: Callable[[AnswerSource], BasePlayer[Any]]
    #: For grading Dealers. The first answer should end the round soonest.
    list_legal_answers: Optional[Callable[[Any], Sequence[str]]] = None


class GameKernel(Protocol):
    """A game's compiled loop, with the lookup tables for one run."""

    def play_shoes(
        self, first_shoe: int, max_hands: int, shoe_totals: "np.ndarray", side_bets: Any
    ) -> Counter[Score]:
        """Play one shoe for each column of `shoe_totals`, and fill in that column.

        Returns the number of occurrences of each Score that the Dealer would send.
        `max_hands` limits the hand count; it is supported only for a single shoe.
        `side_bets` is None, or a `kernels.side_bets.KernelSideBets` for their results.
        """

    def play_sessions(self, bankroll: Any, side_bets: Any) -> None:
        """Play each session of `bankroll`, a `kernels.bankroll.Bankroll`."""


#: The latest definition of each game in this process, by name.
DEFINED_GAMES: dict[str, "Game[Any]"] = {}

#: The names of the games that arrived in a job. A later job may reuse a name.
_unpickled_names: set[str] = set()

#: The default of a field that is derived from the others.
_DERIVED: Any = None


@dataclass(frozen=True, kw_only=True)
class Game(Generic[R]):
    """A game's rules, conversations and actors, and its optional extensions.

    Creating or unpickling one adds it to `DEFINED_GAMES`.
    """

    rulebook: Rulebook[R]
    dealer_class: type[BaseDealer[R]]
    #: The tag of the rules class.
    name: str = _DERIVED
    #: The game's own message classes, as an alternative to `conversations`.
    messages: Sequence[type[Message]] = ()
    conversations: tuple[Conversation, ...] = _DERIVED
    outcomes: tuple[str, ...] = ("win", "push", "loss")
    #: The base class of users' Players.
    player_class: type[BasePlayer[R]] = defaults.Player
    #: Players by name, instead of `create_strategy`. The first is the default.
    strategies: Mapping[str, type[BasePlayer[R]]] = field(
        default_factory=dict, hash=False
    )
    #: The Player in any seat that the user leaves unspecified.
    default_player: type[BasePlayer[R]] = _DERIVED
    #: The exact type of the built-in strategies, which the kernel can play.
    strategy_class: type[Strategy] = defaults.NamedStrategy
    #: Takes the rules and, optionally, the name of a built-in strategy.
    create_strategy: Callable[..., Strategy] = _DERIVED
    #: The game's own log columns, and their values for a result and a seat index.
    log_columns: tuple[str, ...] = _DERIVED
    get_log_values: Callable[[Any, int], tuple[object, ...]] = _DERIVED
    hidden_card: Optional[HiddenCard] = None
    #: Takes the terms and each seat's strategy. Without a kernel, the game runs only on
    #: the actor engine.
    create_kernel: Optional[Callable[[Terms, Sequence[Any]], GameKernel]] = None
    #: Conformance scenarios in addition to the generic ones.
    scenarios: Sequence[Scenario] = ()
    script_support: Optional[ScriptSupport] = None
    #: Without it, a wrong Dealer is described by message fields, in one check.
    dealer_support: Optional[DealerSupport] = None
    #: Rare rule combinations, by name, under which a Dealer is also graded.
    rule_variants: Mapping[str, Rules] = field(default_factory=dict)
    #: What `rules` extends if no preset is named. Only an alias changes it.
    default_preset: str = field(default="classroom", init=False, compare=False)
    #: Derives the cards and the wager that the trace viewer shows for a seat.
    seat_tracker_class: type[SeatTracker] = SeatTracker

    def __post_init__(self) -> None:
        self._validate_arguments()
        self._derive_fields()
        self._validate_name()
        self._validate_messages()
        DEFINED_GAMES[self.name] = self
        _unpickled_names.discard(self.name)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.name not in BUILT_IN_GAMES:
            DEFINED_GAMES[self.name] = self
            _unpickled_names.add(self.name)

    @property
    def module_name(self) -> str:
        """The module that defines the game's rules class."""
        return self.rulebook.rules_type.__module__

    def _validate_arguments(self) -> None:
        if not isinstance(self.rulebook, Rulebook):
            problem = f"must be a Rulebook, not {quote_value(self.rulebook)}"
            raise InputError(problem, "rulebook")
        self.rulebook.validate_definition()
        subclasses: list[tuple[str, Any, type]] = [
            ("dealer_class", self.dealer_class, BaseDealer),
            ("player_class", self.player_class, BasePlayer),
            *(("messages", each, Message) for each in self.messages),
            *(("strategies", v, self.player_class) for v in self.strategies.values()),
        ]
        for parameter, value, base in subclasses:
            if not (isinstance(value, type) and issubclass(value, base)):
                problem = f"{quote_value(value)} is not a subclass of {base.__name__}"
                raise InputError(problem, parameter)
        for name in self.strategies:
            if not NAME_PATTERN.fullmatch(name):
                raise InputError(
                    f"{quote_value(name)} {NAME_REQUIREMENT}", "strategies"
                )
        if self.messages and self.conversations:
            raise InputError("cannot be used with `conversations`", "messages")
        if self.strategies and self.create_strategy:
            raise InputError("cannot be used with `create_strategy`", "strategies")
        if (self.log_columns is None) != (self.get_log_values is None):
            raise InputError("must be given with `get_log_values`", "log_columns")

    def _derive_fields(self) -> None:
        def set_default(name: str, value: object) -> None:
            if getattr(self, name) is None:
                object.__setattr__(self, name, value)

        set_default("name", self.rules().game)
        set_default("conversations", defaults.derive_conversations(self.messages))
        set_default("default_player", [*self.strategies.values(), self.player_class][0])
        strategies = self.strategies or {"default": self.default_player}
        set_default(
            "create_strategy", partial(defaults.create_named_strategy, strategies)
        )
        message_types = list_message_types(self.conversations)
        settled_type = defaults.find_message_type(message_types, Settled, Settled)
        own_fields = defaults.list_own_fields(settled_type)
        set_default("log_columns", ("outcome", *own_fields))
        set_default("get_log_values", defaults.get_log_values)

    def _validate_name(self) -> None:
        name, tag = self.name, self.rules().game
        if not NAME_PATTERN.fullmatch(tag):
            raise InputError(
                f"the tag {quote_value(tag)} of the rules class {NAME_REQUIREMENT}, "
                'as in class MyRules(Rules, tag="my-game")',
                "rulebook",
            )
        if name != tag:
            problem = f"must be {tag!r}, the tag of the rules class, not {name!r}"
            raise InputError(problem, "name")
        existing = DEFINED_GAMES.get(name)
        if name in (*BUILT_IN_GAMES, *GAME_ALIASES):
            if existing or not self.module_name.startswith("upcard."):
                raise InputError(f"{name!r} is the name of a built-in game", "name")
        elif existing and name not in _unpickled_names:
            # A notebook runs a cell again, or moves its game into a module.
            if existing.module_name not in (self.module_name, "__main__"):
                problem = f"{name!r} is already defined in {existing.module_name}"
                raise InputError(problem, "name")

    def _validate_messages(self) -> None:
        names = [each.__name__ for each in list_message_types(self.conversations)]
        for name in names:
            if names.count(name) > 1:
                raise InputError(f"two message classes are named {name}", "messages")
        for each in self.messages:
            is_for_player = not issubclass(each, Answer)
            if is_for_player and not hasattr(self.player_class, each.handler_name):
                problem = f"must have a method {each.handler_name} for {each.__name__}"
                raise InputError(problem, "player_class")

    def rules(self, source: Optional[FilePath] = None, **changes: object) -> R:
        """Build rules from a preset, players' notation or a TOML file, with `changes`.

        For example: `rules("casino", decks=8)` or `rules("8D H17 LS")`. If neither
        `source` nor its file names a preset, the rules extend `default_preset`, and an
        `InputError` is raised unless all their required settings are stated.
        """
        rulebook = self.rulebook
        if source is None:
            rules = rulebook.build_rules(self.default_preset, changes)
            if missing := rulebook.list_missing_settings(rules, changes):
                names = ", ".join(f"`{name}`" for name in missing)
                raise InputError(
                    f"casino-style settings need a preset, or else also {names}. "
                    "Use `rules` casino for a casino's table, or `rules` classroom "
                    "for the assignment's"
                )
            return rules
        name = str(source).lower().replace("_", "-")
        is_path = os.path.exists(source) or name.endswith(".toml")
        if is_path and name not in rulebook.presets:
            return self._load_rules(source, changes)
        with parameter_context("rules"):
            if not rulebook.find_preset(source):
                hint = rulebook.suggest_preset(source)
                problem = f"{quote_value(source)} is not a preset or a file; {hint}"
                raise InputError(problem)
        return rulebook.build_rules(source, changes)

    def _load_rules(self, path: FilePath, changes: Mapping[str, object]) -> R:
        rulebook = self.rulebook
        with file_context(path):
            settings = read_toml(path)
            if not settings:
                raise InputError("contains no rules; write lines such as decks = 6")
            has_preset = "preset" in settings
            preset = settings.pop("preset", self.default_preset)
            rulebook.build_rules(preset, settings)  # so that errors name the file
        rules = rulebook.build_rules(preset, settings, changes)
        missing = rulebook.list_missing_settings(rules, settings, changes)
        if missing and not has_preset:
            raise InputError(
                f"{path}: casino-style settings need a preset, or else also "
                f'{", ".join(missing)}. Add the line preset = "casino" for a '
                "casino's table, or preset = \"classroom\" to keep the file's results"
            )
        return rules
