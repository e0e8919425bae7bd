"""The test kit, for Upcard's actors and for users'. See docs/testing.md."""

from upcard.actors.testing.checks import Finding
from upcard.actors.testing.conformance import check_player, examine
from upcard.actors.testing.faults import Crash, Delay, Drop, Duplicate
from upcard.actors.testing.grading import (
    check_dealer,
    check_deck,
    examine_dealer,
    examine_deck,
)
from upcard.actors.testing.probes import Probe, stage
from upcard.actors.testing.rehearsal import Rehearsal, rehearse
from upcard.actors.testing.scripts import scripted, stacked
from upcard.actors.testing.solo import Sent, Solo

__all__ = [
    "Crash",
    "Delay",
    "Drop",
    "Duplicate",
    "Finding",
    "Probe",
    "Rehearsal",
    "Sent",
    "Solo",
    "check_dealer",
    "check_deck",
    "check_player",
    "examine",
    "examine_dealer",
    "examine_deck",
    "rehearse",
    "scripted",
    "stacked",
    "stage",
]
