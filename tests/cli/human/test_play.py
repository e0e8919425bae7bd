import csv
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
import trio

PLAY_CASINO = "play blackjack --rules casino"
BAC_PLAYER_WINS = "9 2 K K"
BAC_PLAYER_LOSES = "2 9 K K"


def read_log(path="log.csv"):
    return list(csv.DictReader(Path(path).read_text("utf-8").splitlines()))


def test_blackjack_prints_and_logs_round(upcard):
    result = upcard(
        "play blackjack --cards 'AS 9H 5D KC 4C' --log log.csv", "H", "stick"
    )
    before, after = result.out.split("[s]tand? stick")
    assert "Dealer  [9♥] [░░]" in before and "K♣" not in before
    assert "[A♠] [5♦]  soft 16" in before and "soft 20" in before
    assert "[9♥] [K♣]  hard 19" in after
    assert "You win $1.00. Bankroll: $101.00" in after
    assert "1 round: 1 won, 0 lost, 0 pushed." in after
    assert read_log() == [
        {"round": "1", "money": "101.00", "bet": "1.00", "won": "1.00"}
        | {"total_won": "1.00", "outcome": "win"}
        | {"player_cards": "AS 5D 4C", "dealer_cards": "9H KC"}
    ]
    assert (result.status, result.err) == (0, "")


def test_blackjack_ends_when_bankroll_is_empty(upcard):
    cards = "T T 2 T  T T 2 T"
    result = upcard(
        f"play blackjack --bankroll 2 --cards '{cards}'", "s", "", "stay", ""
    )
    assert "Game over: your money is gone." in result.out
    assert "2 rounds: 0 won, 2 lost" in result.out


def test_blackjack_ends_at_hand_limit(upcard):
    result = upcard("play blackjack --hands 1 --cards 'A 5 K 5'", "", "")
    assert "Blackjack! You win $1.50." in result.out
    assert "Game over: you have played 1 round." in result.out


@pytest.mark.parametrize("inputs", [[], ["q"], ["n", "p", "QUIT"]])
def test_quit_during_round_declines_offer_stands_and_settles(upcard, inputs):
    result = upcard(
        f"{PLAY_CASINO} --bet 10 --cards '9 A 9 6 9 9' --log log.csv", *inputs
    )
    assert [row["won"] for row in read_log()] == ["20.00" if "p" in inputs else "10.00"]
    assert result.status == 0 and "Game over: you quit." in result.out


def test_invalid_input_prints_reason_and_prompts_again(upcard):
    inputs = "lots", "0.50", "101", "60", "x", "d", "p", "s"
    result = upcard(f"{PLAY_CASINO} --cards 'T 7 T T' --log log.csv", *inputs)
    assert re.findall(r"Sorry, ([^;\n]*)", result.out) == [
        "'lots' is not an amount",
        "the least you may bet is $1.00.",
        "the most you may bet is $100.00.",
        "'x' is not a valid choice",
        "doubling takes a second bet, which your bankroll does not cover.",
        "splitting takes a second bet, which your bankroll does not cover.",
    ]
    assert read_log()[0]["money"] == "160.00"


def test_split_prints_last_card_before_next_hand(upcard):
    result = upcard(f"{PLAY_CASINO} --bet 1 --cards '8 7 8 T 3 9H 2'", "p", "d", "q")
    assert "Drawn   [9♥]" in result.out.split("hand 2 of 2")[0]


def test_split_prints_total_of_doubled_hand_before_next_hand(upcard):
    result = upcard(f"{PLAY_CASINO} --bet 1 --cards '8 7 8 T 3 9H 2'", "p", "d", "q")
    assert "hard 20, hand 1 of 2, doubled" in result.out.split("hand 2 of 2")[0]


@pytest.mark.parametrize(
    "text, expected_bet",
    [("b 10", "10.00"), ("BET $7.50", "7.50"), ("all", "100.00"), ("b all", "100.00")],
)
def test_blackjack_accepts_bet_shorthand(upcard, text, expected_bet):
    upcard(f"{PLAY_CASINO} --cards 'A 5 K 5' --log log.csv", text)
    assert [row["bet"] for row in read_log()] == [expected_bet]


@pytest.mark.parametrize(
    "inputs, expected_side, expected_bet",
    [
        (["b 10"], "banker", "10.00"),
        (["Tie all"], "tie", "1000.00"),
        (["p", "all"], "player", "1000.00"),
        (["p", "back", "b", "5"], "banker", "5.00"),
        (["p", "t 5"], "tie", "5.00"),
        (["back", "b 2000", "b ten", "p 3"], "player", "3.00"),
    ],
)
def test_bac_accepts_bet_shorthand(upcard, inputs, expected_side, expected_bet):
    upcard("play bac --name A --log log.csv", *inputs)
    [row] = read_log()
    assert (row["bet_on"], row["bet"]) == (expected_side, expected_bet)


def test_bac_rejects_amount_that_differs_from_fixed_bet(upcard):
    result = upcard("play bac --name A --bet 5 --log log.csv", "b 10", "b 5")
    assert "the most you may bet is $5.00" in result.out
    assert [row["bet"] for row in read_log()] == ["5.00"]


def test_built_in_players_fill_other_seats(upcard):
    cards = "T 5 T 6 9 6 T T 9 2"
    result = upcard(
        f"{PLAY_CASINO} --seats 3 --bet 1 --cards '{cards}' --log log.csv", "s"
    )
    assert re.search(r"Seat 2 .* hard 20, doubled: win", result.out)
    assert [row["won"] for row in read_log()] == ["1.00"]


def test_help_prints_value_of_each_legal_move(upcard):
    result = upcard(f"{PLAY_CASINO} --bet 1 --cards 'T T 6 9'", "?", "s")
    values = upcard("solve blackjack --rules casino --hand 'T 6' --upcard 10 --json")
    for move, value in values.json["moves"].items():
        assert f"{move:<10}{value:+.4f}" in result.out
    assert "split" not in result.out


def test_coach_reports_expected_cost_of_mistakes(upcard):
    values = upcard("solve blackjack --hand 'T 6' --upcard 6 --json").json["moves"]
    cost = 10 * (values["stand"] - values["hit"])
    line = "play blackjack --coach --bet 10 --cards 'T 6 6 T 4 T'"
    result = upcard(line, "h", "s", "q")
    assert f"it was better to stand, by ${cost:.2f} on average" in result.out
    assert "You win $10.00" in result.out
    summary = (
        f"1 of 2 decisions were correct (50%). "
        f"The expected cost of the mistakes was ${cost:.2f}"
    )
    assert summary in result.out


@pytest.mark.parametrize("bankroll, correct_count", [(19, 1), (20, 0)])
def test_coach_excludes_unaffordable_split(upcard, bankroll, correct_count):
    line = (
        f"{PLAY_CASINO} --decks 1 --surrender early --coach --cards '8 T 8 5' --bet 10"
    )
    assert (
        f"{correct_count} of 1 decisions"
        in upcard(f"{line} --bankroll {bankroll}", "y").out
    )


def test_coach_prints_count_and_applies_indices(upcard):
    line = (
        f"{PLAY_CASINO} --decks 1 --coach --count hi-lo --bet 1 --cards '5 2 4 T 3 T'"
    )
    result = upcard(line, "h", "h", "q")
    assert "Running count +4, true count +4" in result.out
    assert "better to double at a true count of +3, by $" in result.out
    # The index says to stand on 12, but hitting is best against these unseen cards.
    assert "1 of 2 decisions were correct" in result.out


def test_coach_names_cell_and_lists_mistakes_costliest_first(upcard):
    cards = "T 6 3 T 5 T " + "9 5 9 T T " * 2 + "T 6 T T 2 T"
    inputs = "h", "s", "", "s", "", "s", "", "h"
    line = f"{PLAY_CASINO} --coach --bet 10 --cards '{cards}'"
    result = upcard(line, *inputs, "q")
    assert "on 9,9 against 5 it was better to split" in result.out
    mistakes = re.findall(r"\$([\d.]+)  (.*)", result.out.split("costliest first")[1])
    assert [text for _, text in mistakes] == [
        "10,10 against 6: stand, not hit",
        "9,9 against 5: split, not stand, 2 times",
        "hard 13 against 6: stand, not hit",
    ]
    total = float(re.search(r"mistakes was \$(\d+\.\d+)", result.out)[1])
    assert sum(float(cost) for cost, _ in mistakes) == pytest.approx(total, abs=0.02)


@pytest.mark.parametrize(
    "flags, cards, expected_row",
    [
        ("", "9 5 9 T", "9,9 P P P ▶P P S P P S S"),
        ("", "A 9 7 T", "18 S Ds Ds Ds Ds S S ▶H H H"),
        ("--split-hands 1", "8 7 8 T", "16 S S S S S ▶H H H H H"),
    ],
)
def test_chart_marks_current_cell_and_is_no_move(upcard, flags, cards, expected_row):
    result = upcard(f"{PLAY_CASINO} {flags} --bet 1 --coach --cards '{cards}'", "chart")
    assert expected_row in " ".join(result.out.split())
    assert len(re.findall(r"▶\w", result.out)) == 1 and "decisions" not in result.out


def test_table_limits_bound_each_bet(upcard):
    line = "play blackjack --min-bet 5 --max-bet 20 --cards 'A 5 K 5' --log log.csv"
    result = upcard(line, "4", "21", "all")
    assert "and bet $5.00 to $20.00" in result.out
    assert "least you may bet is $5.00" in result.out
    assert "most you may bet is $20.00" in result.out
    assert [row["bet"] for row in read_log()] == ["20.00"]


def test_other_players_sit_before_named_people(upcard):
    seats = "--other-players 1 --seat human:Ann --seat human:[b]Bo"
    line = f"play blackjack {seats} --cards 'T T T 7 T 9 6 T' --log log.csv"
    result = upcard(f"{line} --trace t.jsonl", "s", "s", "q")
    assert "Ann: You win $1.00" in result.out and "[b]Bo: You lose $1.00" in result.out
    assert [row["player"] for row in read_log()] == ["basic", "Ann", "[b]Bo"]
    assert upcard(f"play blackjack {seats} --resume t.jsonl", "q").status == 0


def test_bac_takes_name_from_seat(upcard):
    result = upcard("play bac --other-players 2 --seat human:Ann --log log.csv", "p 1")
    assert "Welcome to Bac, Ann." in result.out
    assert [row["bet_on"] for row in read_log()] == ["banker", "banker", "player"]


@pytest.mark.parametrize(
    "arguments, expected_error",
    [
        ("blackjack --bet 5 --min-bet 5", "--min-bet cannot be used with --bet"),
        ("blackjack --bet 5 --max-bet 9", "--max-bet cannot be used with --bet"),
        ("blackjack --min-bet 9 --max-bet 5", "--max-bet: must be from $9.00"),
        ("blackjack --min-bet 0", "--min-bet: must be from $1.00"),
        ("blackjack --min-bet 101", "--min-bet: $101.00 is more than the bankroll"),
        ("blackjack --bet 101", "--bet: $101.00 is more than the bankroll"),
        ("blackjack --other-players 2 --seats 3", "cannot be used with --seats"),
        ("blackjack --other-players 6 --seat human --seat basic", "more than 7 seats"),
        ("blackjack --seat human:", "--seat: a name must have 1 to 40"),
        ("blackjack --seat human:A --seat human:A", "two people are named 'A'"),
        ("blackjack --pace nan", "--pace: must be 0 to 5 seconds"),
        ("bac --seat human:A --name B", "--name cannot be used with --seat"),
    ],
)
def test_play_rejects_invalid_table(upcard, arguments, expected_error):
    result = upcard(f"play {arguments}")
    assert result.status == 2 and expected_error in result.err


def test_pace_is_time_for_each_card(upcard, monkeypatch):
    delays, sleep = [], trio.sleep

    async def record_delay(seconds):
        delays.append(seconds)
        await sleep(0)

    monkeypatch.setattr(
        "upcard.cli.human.plain.trio", SimpleNamespace(sleep=record_delay)
    )
    upcard(f"play bac --name A --hands 1 --pace 2 --cards '{BAC_PLAYER_WINS}'", "p 1")
    assert delays == [2] * 4


def test_baccarat_plays_past_fifty_rounds_and_through_its_shoe(upcard):
    result = upcard("play baccarat --name A --bet 1 --log log.csv", *["b"] * 110)
    assert "The game ends when your money is gone or you quit" in result.out
    assert len(read_log()) == 110 and result.out.count("The dealer shuffles.") == 1
    pattern = r"End of the shoe: (\d+) rounds, P:(\d+) B:(\d+) T:(\d+)"
    [(round_count, *counts)] = re.findall(pattern, result.out)
    winners = [row["winner"] for row in read_log()][: int(round_count)]
    assert f"shuffles.\n\n── Round {int(round_count) + 1} " in result.out
    assert [*map(int, counts)] == [*map(winners.count, ["player", "banker", "tie"])]
    resumed = upcard("play baccarat --bet 1 --resume log.csv", "b")
    assert "Round 111" in resumed.out and "End of the shoe" not in resumed.out


def test_interactive_trace_passes_audit(upcard):
    upcard(
        f"{PLAY_CASINO} --seats 2 --seed 1 --trace t.gz",
        *["5", "n", "p", "h", "s"] * 60,
    )
    verdict = upcard("trace check t.gz --json").json
    assert verdict["ok"] and verdict["hands"] > 30


def test_bac_prints_and_logs_round(upcard):
    result = upcard("play bac --cards '2S QC 4H 7D'", "Ada", "Banker", "$10", "q")
    before, after = result.out.split("Bet on", 1)
    assert "What is your name? Ada" in before and "$1,000.00" in before
    endings = "your money is gone, you reach $2,000.00 (double), you have played 50"
    assert endings in before
    assert re.findall(r"(\w+) gets the (.*)\.", after) == [
        ("Player", "2 of spades"),
        ("Banker", "queen of clubs"),
        ("Player", "4 of hearts"),
        ("Banker", "7 of diamonds"),
    ]
    assert "Banker wins. You win $10.00. Bankroll: $1,010.00" in after
    [path] = Path().glob("bac-20*.csv")
    assert path.name in result.out
    assert read_log(path) == [
        {"round": "1", "money": "1010.00", "bet": "10.00", "bet_on": "banker"}
        | {"player_value": "6", "banker_value": "7", "winner": "banker"}
        | {"won": "10.00", "total_won": "10.00", "name": "Ada"}
        | {"player_cards": "2S 4H", "banker_cards": "QC 7D"}
    ]


@pytest.mark.parametrize(
    "flags, inputs, ending, round_count",
    [
        (f"--cards '{BAC_PLAYER_LOSES}'", ["p", "1000"], "your money is gone", 1),
        (
            f"--cards '{BAC_PLAYER_LOSES}'",
            ["p", "999.50"],
            "you cannot cover a bet of $1.00",
            1,
        ),
        (
            f"--cards '{BAC_PLAYER_WINS}'",
            ["p", "1,000"],
            "you have doubled your money",
            1,
        ),
        (
            f"--stop-at 1005 --cards '{BAC_PLAYER_WINS}'",
            ["p", "5"],
            "you have reached $1,005",
            1,
        ),
        (f"--stop-at none --cards '{BAC_PLAYER_WINS}'", ["p", "1,000"], "you quit", 1),
        ("--bet 1", ["t"] * 60, "you have played 50 rounds", 50),
        ("--bet 1 --hands 3", ["t"] * 60, "you have played 3 rounds", 3),
        ("", ["b", "1", "q"], "you quit", 1),
        ("", ["b"], "you quit", 0),
    ],
)
def test_bac_reports_each_ending(upcard, flags, inputs, ending, round_count):
    result = upcard(f"play bac --name A --log log.csv {flags}", *inputs)
    assert f"Game over: {ending}" in result.out
    assert len(read_log()) == round_count


def test_bac_creates_new_log_for_each_game(upcard):
    for _ in range(3):
        upcard("play bac --name A --bet 1", "p")
    assert [len(read_log(path)) for path in Path().glob("bac-*.csv")] == [1, 1, 1]


@pytest.mark.parametrize(
    "name, expected_cell",
    [
        *((name, name) for name in ["[/b]", "[red]x", 'O"Neil, Jr', "李小龍", ":smile:"]),
        ("=SUM(A1)", "'=SUM(A1)"),
        ("@x", "'@x"),
    ],
)
def test_bac_treats_name_as_plain_text(upcard, name, expected_cell):
    result = upcard("play bac --bet 1 --log log.csv", name, "p")
    assert (
        f"Welcome to Bac, {name}." in result.out and f"Thank you, {name}." in result.out
    )
    assert read_log()[0]["name"] == expected_cell


def test_bac_rejects_name_with_control_character(upcard):
    result = upcard("play bac", "\x1b[2J", "", "Ada")
    assert "\x1b" not in result.out and "Welcome to Bac, Ada." in result.out


def test_seat_that_times_out_is_announced_with_its_reason(upcard, write):
    source = "import trio\nfrom upcard.actors import bac\nclass P(bac.Player):\n"
    write("slow.py", source + "    async def run(self, inbox): await trio.sleep(0.3)")
    seats = "--seat tie --seat human --seat player:slow:P --turn-timeout 0.05"
    result = upcard(f"play bac --name Ann {seats} --cards 9,2,K,3", "p 10", "q")
    assert result.out.count("Seat 3 is out of the game: gave no answer in 0.05 s.") == 2
    assert "Seat 3  absent" in result.out
    assert "Seat 1  $1 on Tie: -$1.00" in result.out
    assert "You win $10.00. Bankroll: $1,010.00" in result.out


def test_turn_timeout_requires_a_player_class(upcard):
    result = upcard("play blackjack --seat human --seat basic --turn-timeout 1")
    assert result.status == 2 and "--turn-timeout requires --seat player:" in result.err
