from upcard.cli.views.simulation import build_outcome_table


def test_losses_include_busts_and_surrenders():
    table = build_outcome_table({"win": 4, "loss": 3, "bust": 2, "surrender": 1}, 10)
    assert table.rows[1] == ("Losses", "6", "60.000%")


def test_unknown_outcomes_are_labelled_with_their_names():
    table = build_outcome_table({"high": 3, "low": 1}, 4)
    assert table.rows == [("High", "3", "75.000%"), ("Low", "1", "25.000%")]
