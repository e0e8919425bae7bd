"""The prompt, help and parser for a person's choice of side bets."""

from collections.abc import Collection, Sequence
from textwrap import wrap
from typing import Generic

from upcard.cli.human.prompts import ALL, B, HelpLines, Prompt, build_help
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.messages import BetRequest
from upcard.protocol.money import format_dollars
from upcard.protocol.side_bets import SideBet
from upcard.protocol.structs import replace_fields

NONE = "none"


class SideBetForm(Generic[B]):
    """Adds side bets to `bet`. Each keeps its number in the table's `side_bets`.

    The default is those of `last_names` that are on offer and that the funds cover.
    """

    def __init__(
        self,
        side_bets: Sequence[SideBet],
        request: BetRequest,
        bet: B,
        last_names: Collection[str],
    ) -> None:
        self._request, self._bet = request, bet
        #: By number, the offers that the funds cover individually.
        self.offers = {
            str(number): each
            for number, each in enumerate(side_bets, 1)
            if not request.find_answer_error(self._create_bet([each.name]))
        }
        self._default_names: list[str] = []
        for name in (e.name for e in self.offers.values() if e.name in last_names):
            names = [*self._default_names, name]
            if not request.find_answer_error(self._create_bet(names)):
                self._default_names = names

    def _create_bet(self, names: Sequence[str]) -> B:
        return replace_fields(type(self._bet), self._bet, side_bets=tuple(names))

    def build_prompt(self) -> Prompt:
        offers = self.offers.items()
        texts = [f"[{n}] {e.name} {format_dollars(e.stake)}" for n, e in offers]
        default = ",".join(n for n, e in offers if e.name in self._default_names)
        return Prompt(
            f"Side bets {', '.join(texts)}, [a]ll or [n]one? [{default or NONE}]:",
            f"Side bets ({', '.join(self.offers)}):",
            {"a": ALL, "n": NONE},
            True,
            default or NONE,
        )

    def build_help(self) -> HelpLines:
        lines = ["Type the number of each side bet. Enter repeats your last choice."]
        for number, each in self.offers.items():
            pays = ", ".join(f"{category} {ratio}" for category, ratio in each.pays)
            lines += wrap(f"{number} {each.name}: {pays}", 76, subsequent_indent="  ")
        return build_help(*lines)

    def parse_bet(self, text: str) -> B:
        """Return a legal bet, or raise `InputError`. Empty `text` is the default."""
        text, names = text.lower(), [each.name for each in self.offers.values()]
        if not text:
            names = self._default_names
        elif text in (NONE, "n", "no", "0"):
            names = []
        elif text not in (ALL, "a", "yes", "y"):
            chosen = {*self._parse_names(text)}
            names = [name for name in names if name in chosen]
        bet = self._create_bet(names)
        if problem := self._request.find_answer_error(bet):
            raise InputError(problem)
        return bet

    def _parse_names(self, text: str) -> list[str]:
        names = []
        for word in text.replace(",", " ").split():
            if any(word == each.name for each in self.offers.values()):
                names.append(word)
            elif {*word} <= self.offers.keys():
                names += [self.offers[digit].name for digit in word]
            else:
                raise InputError(
                    f"{quote_value(word)} is not on offer; "
                    f"type {', '.join(self.offers)}, all or none"
                )
        return names
