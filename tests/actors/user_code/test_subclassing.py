"""A constructor that omits the inherited one gets an error that says so."""
import pytest

from upcard.actors import bac, blackjack
from upcard.actors.deck import BaseDeck
from upcard.actors.testing import Solo, stacked
from upcard.protocol.errors import RunError


@pytest.fixture(
    params=[
        (blackjack, "dealer", blackjack.BaseDealer),
        (bac, "dealer", bac.BaseDealer),
        (blackjack, "deck", BaseDeck),
    ],
    ids=["blackjack Dealer", "bac Dealer", "Deck"],
)
def create_actor(request):
    """Return a function that instantiates a class with the given constructors, each
    in a subclass of the previous one's class.
    """
    game, role, base = request.param

    def create_actor(*constructors):
        cls = base
        for constructor in constructors:
            cls = type("Mine", (cls,), {"__init__": constructor})
        return Solo(role, stacked(game.rules()), **{role: cls}).actor

    return create_actor


@pytest.mark.parametrize(
    "constructor",
    [
        lambda self, *args: None,
        lambda self, *args: super(type(self), self).__init__(),
        lambda self, *args: self.rules,
        lambda self, name: None,
    ],
    ids=["no call", "call without args", "inherited attribute", "own parameter"],
)
def test_missing_call_of_inherited_constructor_is_named(create_actor, constructor):
    with pytest.raises(RunError, match=r"did not call super\(\).__init__\(\*args\)"):
        create_actor(constructor)


def test_other_crash_in_constructor_is_reported_unchanged(create_actor):
    def initialize(self, *args):
        super(type(self), self).__init__(*args)
        self.missing

    with pytest.raises(RunError, match=r"has no attribute 'missing'(?!;)"):
        create_actor(initialize)


def test_subclass_may_call_inherited_constructor_after_its_parent(create_actor):
    def initialize_parent(self, name, *, title):
        self.name = f"{title} {name}"

    def initialize_child(self, *args):
        parent, base = type(self).__mro__[1:3]
        parent.__init__(self, "Ann", title="Dr")
        base.__init__(self, *args)

    assert create_actor(initialize_parent, initialize_child).name == "Dr Ann"
