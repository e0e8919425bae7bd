"""The allowed message order: one transition table for each pair of roles.

The trace auditor, the test kit and the diagrams in the docs all use these tables.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from upcard.protocol import messages as m
from upcard.protocol.errors import ProtocolError, join_alternatives, quote_value
from upcard.protocol.messages import DEALER, DECK, PLAYER, TABLE, Message

#: (source state, sender role, message type, target state)
Transition = tuple[str, str, type[Message], str]

INITIAL_STATE = "idle"


@dataclass(frozen=True)
class Conversation:
    """The state machine for the messages between two roles."""

    roles: tuple[str, str]
    transitions: tuple[Transition, ...]
    final_states: tuple[str, ...]

    def format_expected(self, state: str) -> str:
        """Return a description of the messages that are allowed in `state`."""
        allowed = [
            f"{message_type.__name__} from the {sender}"
            for source, sender, message_type, _ in self.transitions
            if source == state
        ]
        return join_alternatives(allowed or ["no further message"])


TABLE_AND_DECK = Conversation(
    (TABLE, DECK),
    (
        ("idle", TABLE, m.Shuffle, "shuffling"),
        ("shuffling", DECK, m.Shuffled, "idle"),
    ),
    final_states=("idle",),
)

DEALER_AND_DECK = Conversation(
    (DEALER, DECK),
    (
        ("idle", DEALER, m.Deal, "dealing"),
        ("dealing", DECK, m.Refilled, "dealing"),
        ("dealing", DECK, m.Dealt, "dealt"),
        ("dealt", DEALER, m.Draw, "drawing"),
        ("drawing", DECK, m.Refilled, "drawing"),
        ("drawing", DECK, m.Drawn, "dealt"),
        ("dealt", DEALER, m.Deal, "dealing"),
    ),
    final_states=("idle", "dealt"),
)

TABLE_AND_PLAYER = Conversation(
    (TABLE, PLAYER),
    (("idle", PLAYER, m.Join, "idle"), ("idle", PLAYER, m.Depart, "idle")),
    final_states=("idle",),
)


def build_conversations(
    bet_type: type[m.Bet], settled_type: type[m.Settled], *play_transitions: Transition
) -> tuple[Conversation, ...]:
    """Return a game's conversations.

    `play_transitions` are the game's Dealer-Player transitions between the bet and the
    settlement.
    """
    table_and_dealer = Conversation(
        (TABLE, DEALER),
        (
            ("idle", TABLE, m.OpenRound, "playing"),
            ("playing", DEALER, settled_type, "idle"),
            ("playing", DEALER, m.Left, "left"),
            ("idle", TABLE, m.Close, "closed"),
            ("left", TABLE, m.Close, "closed"),
            ("left", TABLE, m.OpenRound, "playing"),  # with a new shoe
        ),
        final_states=("closed",),
    )
    dealer_and_player = Conversation(
        (DEALER, PLAYER),
        (
            ("idle", DEALER, m.Reshuffled, "idle"),
            ("idle", DEALER, m.BetRequest, "betting"),
            ("betting", PLAYER, bet_type, "staked"),
            ("betting", PLAYER, m.Leave, "leaving"),
            ("staked", DEALER, m.Refused, "idle"),
            ("leaving", DEALER, m.Refused, "idle"),
            ("leaving", DEALER, m.Reshuffled, "idle"),
            ("staked", DEALER, m.Reshuffled, "staked"),
            *play_transitions,
            ("staked", DEALER, settled_type, "idle"),
            *(
                (source, PLAYER, m.Timeout, target)
                for source, sender, _, target in play_transitions
                if sender == PLAYER
            ),
            # A seat that does not bet may still watch the round.
            ("betting", PLAYER, m.Timeout, "leaving"),
            ("leaving", DEALER, settled_type, "idle"),
            ("leaving", DEALER, m.BetRequest, "betting"),
            ("idle", DEALER, settled_type, "idle"),
            ("idle", DEALER, m.Close, "closed"),
            ("leaving", DEALER, m.Close, "closed"),
            ("staked", DEALER, m.Close, "closed"),  # a later seat has left
        ),
        final_states=("closed",),
    )
    return (
        TABLE_AND_DECK,
        table_and_dealer,
        DEALER_AND_DECK,
        dealer_and_player,
        TABLE_AND_PLAYER,
    )


def list_message_types(conversations: Iterable[Conversation]) -> list[type[Message]]:
    """Return the distinct message types that `conversations` use."""
    transitions = (step for each in conversations for step in each.transitions)
    return list({message_type: None for _, _, message_type, _ in transitions})


def list_player_types(
    conversations: Iterable[Conversation],
) -> tuple[list[type[Message]], list[type[Message]]]:
    """Return the types of message that a Player receives, and those of its answers."""
    dialogues = [each for each in conversations if each.roles == (DEALER, PLAYER)]
    types = [each for each in list_message_types(dialogues) if each is not m.Timeout]
    answer_types = [each for each in types if issubclass(each, m.Answer)]
    return [each for each in types if each not in answer_types], [*answer_types]


class ProtocolStateMachine:
    """Tracks the state of each conversation in a session, separately for each seat."""

    def __init__(self, conversations: Iterable[Conversation], seats: int) -> None:
        self.pairs: list[tuple[str, str, Conversation]] = []
        for conversation in conversations:
            first, peer_kind = conversation.roles
            player_roles = map(m.get_player_role, range(1, seats + 1))
            for second in player_roles if peer_kind == PLAYER else [peer_kind]:
                self.pairs.append((first, second, conversation))
        # (sender, receiver, message type) -> (index in `pairs`, next-state mapping)
        self.routes: dict[tuple[str, str, type], tuple[int, dict[str, str]]] = {}
        for index, (first, second, conversation) in enumerate(self.pairs):
            for source, sender_kind, message_type, target in conversation.transitions:
                endpoints = (first, second) if sender_kind == first else (second, first)
                route = self.routes.setdefault((*endpoints, message_type), (index, {}))
                route[1][source] = target
        self.reset()

    def reset(self) -> None:
        """Reset every conversation to its initial state."""
        self.states = [INITIAL_STATE] * len(self.pairs)

    def process_message(self, sender: str, receiver: str, message: Message) -> None:
        """Apply the transition for `message`. Raise `ProtocolError` if it has none."""
        try:
            index, next_states = self.routes[sender, receiver, type(message)]
            self.states[index] = next_states[self.states[index]]
        except KeyError:
            if not any({sender, receiver} == {*pair[:2]} for pair in self.pairs):
                roles = f"{quote_value(sender)} and {quote_value(receiver)}"
                raise ProtocolError(f"{roles} have no conversation") from None
            raise ProtocolError(
                f"{sender} sent {type(message).__name__} to {receiver} out of turn"
            ) from None

    def list_unfinished(self) -> list[str]:
        """Return a phrase for each conversation that is not in a final state."""
        return [
            f"{first} and {second} wait for {conversation.format_expected(state)}"
            for (first, second, conversation), state in zip(self.pairs, self.states)
            if state not in conversation.final_states
        ]
