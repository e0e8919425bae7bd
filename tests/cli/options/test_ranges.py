"""An integer that is too small is reported with the option's real range."""
import pytest


@pytest.mark.parametrize(
    "command, flag, expected_range",
    [
        ("explore", "--rounds", "1 to 100"),
        ("explore", "--max-faults", "0 to 100"),
        ("explore", "--max-schedules", "1 to 1,000,000,000"),
        ("serve", "--tables", "1 to 1,000"),
        ("serve", "--min-players", "1 to 1,400"),
        ("serve", "--hands", "1 to 1,000,000,000"),
    ],
)
def test_error_states_the_range(upcard, command, flag, expected_range):
    error = upcard(f"{command} blackjack {flag} -1").err
    assert f"{flag}: must be an integer from {expected_range}, not" in error
