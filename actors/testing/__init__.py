"""The test kit, for Upcard's actors and for users'. See docs/testing.md."""

from upcard.actors.testing.checks import Finding
from upcard.actors.testing.exploration import (
    Counterexample,
    Exploration,
    explore,
    explore_async,
)
from upcard.actors.testing.faults import Crash, Delay, Drop, Duplicate
from upcard.actors.testing.grading import (
    check_dealer,
    check_dealer_async,
    check_deck,
    check_deck_async,
    check_player,
    check_player_async,
    examine,
    examine_dealer,
    examine_deck,
)
from upcard.actors.testing.probes import Probe, Sent, Solo, stage
from upcard.actors.testing.rehearsal import Rehearsal, rehearse, rehearse_async
from upcard.actors.testing.scripts import scripted, stacked

__all__ = [
    "Counterexample",
    "Crash",
    "Delay",
    "Drop",
    "Duplicate",
    "Exploration",
    "Finding",
    "Probe",
    "Rehearsal",
    "Sent",
    "Solo",
    "check_dealer",
    "check_dealer_async",
    "check_deck",
    "check_deck_async",
    "check_player",
    "check_player_async",
    "examine",
    "examine_dealer",
    "examine_deck",
    "explore",
    "explore_async",
    "rehearse",
    "rehearse_async",
    "scripted",
    "stacked",
    "stage",
]
