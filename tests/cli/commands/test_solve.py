"""The table of mistakes of `upcard solve blackjack`."""

import re


def test_correction_that_loses_by_itself_is_not_shown_as_cost(upcard):
    line = "solve blackjack --rules casino --strategy mimic"
    costs = [mistake["cost"] for mistake in upcard(f"{line} --json").json["mistakes"]]
    table = upcard(line).out.partition("Mistakes, costliest first")[2]
    marked_rows = re.findall(r"(?m)^(.* v \w+) .* no gain alone$", table)
    assert len(marked_rows) == sum(cost < 0 for cost in costs)
    assert "pair 4 v 5" in marked_rows and "-$" not in table
