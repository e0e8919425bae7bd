"""The option that converts rounds to hours."""

from upcard.cli.options.declaration import declare_group, declare_option
from upcard.cli.options.values import parse_integer_option


def _parse_hands_per_hour(
    hands_per_hour: str = declare_option(
        "100", "--hands-per-hour", "N", "Rounds per hour, for hourly figures."
    )
) -> int:
    from upcard.actors.results.advantage import MAX_HANDS_PER_HOUR

    return parse_integer_option(
        "hands_per_hour", hands_per_hour, maximum=MAX_HANDS_PER_HOUR
    )


HANDS_PER_HOUR_OPTION = declare_group(_parse_hands_per_hour, "Pace")
