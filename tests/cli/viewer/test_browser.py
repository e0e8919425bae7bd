"""The viewer in headless Chromium."""
import json
import re
from pathlib import Path

import pytest
import trio
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from upcard.actors import bac
from upcard.actors.network import join_async, serve_async

RELEASED_TRACES = sorted((Path(__file__).parents[2] / "released/format-1").iterdir())
SIMULATE = "simulate blackjack --seed 1 --cards 'TS 7H 9D TC' --tables 2 --trace t"
CRASHING_PLAYER = """from upcard.actors import blackjack
class Player(blackjack.Player):
    def on_turn(self, turn):
        raise ValueError("no move")
"""


class Page:
    def __init__(self, browser, upcard):
        self.browser, self.upcard = browser, upcard

    def open_trace(self, path="t", width=1280):
        result = self.upcard(f"trace view '{path}' --output page.html")
        assert result.status == 0, result.err
        self.open_file(width)

    def open_file(self, width=1280):
        metrics = dict(width=width, height=800, deviceScaleFactor=1, mobile=False)
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.browser.get(Path("page.html").resolve().as_uri())

    def find_element(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def get_text(self, selector):
        return self.find_element(selector).text

    def count_elements(self, selector):
        return len(self.browser.find_elements(By.CSS_SELECTOR, selector))

    def get_line_number(self):
        return int(self.get_text("[aria-selected=true] .number"))

    def press_keys(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()


@pytest.fixture
def page(browser, upcard):
    yield Page(browser, upcard)
    assert browser.get_log("browser") == []


def read_line(number):
    return json.loads(Path("t").read_text().splitlines()[number - 1])


@pytest.mark.parametrize("width", [1280, 390])
def test_page_steps_and_shows_json_cards_and_waits(page, upcard, width):
    upcard(f"{SIMULATE} --hands 50")
    page.open_trace(width=width)
    assert json.loads(page.get_text("#json")) == read_line(2)
    page.press_keys(*[Keys.RIGHT] * 6, Keys.LEFT)
    assert json.loads(page.get_text("#json")) == read_line(7)
    page.find_element("#next").click()
    assert json.loads(page.get_text("#json"))["message"]["type"] == "Turn"
    assert "waits for player1 to send Decision" in page.get_text("#actor-dealer")
    assert "♣" in page.get_text("#actor-dealer")
    assert "♣" not in page.get_text("#actor-player1")
    page.find_element("#line-7").click()
    assert page.get_line_number() == 7
    page.press_keys(Keys.PAGE_DOWN)
    assert read_line(page.get_line_number())["message"]["round"] == 2
    page.find_element("#slider").click()
    assert 200 < page.get_line_number() < 400
    script = "return document.documentElement.scrollWidth"
    assert page.browser.execute_script(script) <= width


def test_link_restores_step_and_filters(page, upcard):
    upcard(f"{SIMULATE} --hands 100")
    expected_count = sum(
        (line["table"], line["message"].get("move")) == (2, "hit")
        for line in map(json.loads, Path("t").read_text().splitlines()[1:-1])
    )
    page.open_trace()
    page.find_element("[name=table]").send_keys("2")
    Select(page.find_element("[name=type]")).select_by_visible_text("Decision")
    page.find_element("[name=search]").send_keys("hit", Keys.ENTER)
    page.press_keys(Keys.HOME, Keys.RIGHT)
    link = page.find_element("#link").get_attribute("href")
    page.browser.get("about:blank")
    page.browser.get(link)
    assert page.get_text("#position") == f"Step 2 of {expected_count}"
    page.find_element("[name=shoe]").send_keys("999")
    assert "No message matches" in page.get_text("#diagram")


def test_timeline_selects_step_at_clicked_table(page, upcard):
    upcard(f"{SIMULATE} --hands 100")
    page.open_trace()
    canvas = page.find_element("#canvas")
    assert "at 2 tables" in canvas.get_attribute("aria-label")
    page.browser.execute_script("arguments[0].scrollIntoView()", canvas)
    ActionChains(page.browser).move_to_element(canvas).move_by_offset(
        0, 20
    ).click().perform()
    assert read_line(page.get_line_number())["table"] == 2


def test_page_opens_at_violation_and_keeps_markup_as_text(page, upcard, write):
    upcard(f"{SIMULATE} --hands 50")
    markup = "</script><img src=x><!--{{1}}"
    text = Path("t").read_text()
    write("<i>", text.replace('"to":"player1"', f'"to":"{markup}"', 1))
    page.open_trace("<i>")
    assert page.get_line_number() == text[: text.index("player1")].count("\n") + 1
    assert markup in page.get_text("#finding")
    assert (page.get_text("h1"), page.count_elements("img, i")) == ("<i>", 0)


@pytest.mark.parametrize(
    "old_text, new_text, expected",
    [
        ('"count":4', '"count":5', "has count 5; expected 4"),
        ('"type":"Turn"', '"type":"Nonsense"', "is not a valid message"),
        ('"complete":true,"hands":5', '"complete":true,"hands":6', '"hands":5'),
    ],
)
def test_page_shows_what_was_expected(
    page, upcard, write, old_text, new_text, expected
):
    upcard(f"{SIMULATE} --hands 5")
    write("t", Path("t").read_text().replace(old_text, new_text, 1))
    page.open_trace()
    assert expected in page.get_text("[aria-selected=true].invalid")
    assert json.loads(page.get_text("#json")) == read_line(page.get_line_number())


def test_page_opens_at_failure_of_run(page, upcard, write):
    write("crashing.py", CRASHING_PLAYER)
    assert upcard(f"{SIMULATE} --hands 5 --player crashing.py:Player").status == 1
    page.open_trace()
    assert "no move" in page.get_text("#finding")
    assert "waits for player1" in page.get_text("#actor-dealer")
    assert page.count_elements("#actor-player1.involved") == 1


def test_replay_report_opens_at_failure(page, upcard, write):
    write("crashing.py", CRASHING_PLAYER)
    options = "--seed 1 --shoe 4 --player crashing.py:Player --report page.html"
    assert upcard(f"replay blackjack {options}").status == 1
    page.open_file()
    assert "no move" in page.get_text("#finding")


def test_replay_report_of_later_round_counts_earlier_cards(page, upcard):
    upcard("simulate bac --hands 9 --seed 1 --trace t")
    messages = [read_line(number) for number in range(2, 40)]
    cards_left = messages[1]["message"]["size"] - sum(
        line["message"].get("cards_used", 0)
        for line in messages
        if line["to"] == "table" and line["round"] < 3
    )
    upcard("replay bac --seed 1 --shoe 1 --round 3 --report page.html")
    page.open_file()
    assert f"cards left {cards_left}" in page.get_text("#actor-deck")
    assert page.count_elements(".invalid, .notice:not([hidden])") == 0


@pytest.mark.parametrize("path", RELEASED_TRACES, ids=lambda path: path.name)
def test_page_shows_every_message_of_released_trace(page, upcard, path):
    count = upcard(f"trace stats '{path}' --json").json["messages"]
    page.open_trace(path, width=390)
    page.press_keys(Keys.END)
    assert page.get_text("#position") == f"Step {count:,} of {count:,}"
    assert "no times" in page.get_text("#concurrency")


def test_page_of_truncated_trace_says_so(page, upcard, write):
    upcard(f"{SIMULATE}.gz --hands 200")
    data = Path("t.gz").read_bytes()
    page.open_trace(write("t.gz", data[: len(data) // 2]))
    assert "incomplete" in page.get_text(".warning")
    assert page.get_line_number() == 2


def test_long_trace_renders_few_rows_and_names_its_part(page, upcard):
    upcard(f"{SIMULATE} --hands 9500")
    page.open_trace()
    assert "--line 100002-200001" in page.get_text(".warning")
    page.press_keys(Keys.END)
    assert json.loads(page.get_text("#json")) == read_line(100_001)
    assert page.count_elements("*") < 2000


def test_filter_keeps_chosen_step_and_first_click(page, upcard):
    upcard(f"{SIMULATE} --hands 30")
    page.open_trace()
    page.find_element("#line-5").click()
    search = page.find_element("[name=search]")
    search.send_keys("Turn", Keys.BACKSPACE * 4)
    assert page.get_line_number() == 5
    search.send_keys("Turn")
    row = page.find_element("#diagram .row.future")
    expected_line = int(row.get_attribute("id").removeprefix("line-"))
    row.click()
    assert page.get_line_number() == expected_line


def test_search_matches_phrases_and_cards_in_row_text(page, upcard):
    # Soft 17 stands against hard 17, in a Turn and two Settled messages.
    upcard(
        "simulate blackjack --hands 1 --cards 'AS TH 6D 7C' --strategy mimic --trace t"
    )
    page.open_trace()
    search = page.find_element("[name=search]")
    expected_counts = {"soft 17": 3, "hard 17": 2, "10♥": 4, "10h": 4, "total": 0}
    for query, expected_count in expected_counts.items():
        search.clear()
        search.send_keys(query)
        assert page.count_elements("#diagram .row") == expected_count, query


@pytest.mark.parametrize("width", [1280, 390])
def test_sender_and_receiver_are_in_view_at_full_table(page, upcard, width):
    upcard("simulate blackjack --hands 7 --seed 1 --trace t" + " --seat mimic" * 7)
    page.open_trace(width=width)
    script = """
        const panel = document.getElementById("actors");
        panel.scrollIntoView({ block: "start" });
        scrollBy(0, -150);
        return steps.flatMap((step, index) => {
          goToIndex(index);
          return [step.sender, step.receiver].map((role) => {
            const actor = document.getElementById(`actor-${role}`);
            const { x, y, height } = actor.getBoundingClientRect();
            return [y + 3, y + height - 3].every(
              (top) => actor.contains(document.elementFromPoint(x + 20, top)));
          });
        });"""
    assert set(page.browser.execute_script(script)) == {True}


def test_page_shows_name_of_player(page):
    page.open_trace(next(p for p in RELEASED_TRACES if b'"Ada"' in p.read_bytes()))
    page.press_keys(Keys.END)
    assert page.get_text("#actor-player1 h3") == "Ada"
    assert "Ada" in page.get_text("#lanes")
    assert "player1" not in page.get_text("#knowledge") + page.get_text("#filters")


def test_failure_precedes_violation_at_top_of_page(page, upcard, write):
    write("crashing.py", CRASHING_PLAYER)
    upcard(f"{SIMULATE} --hands 5 --player crashing.py:Player")
    write("t", Path("t").read_text().replace('"count":4', '"count":5', 1))
    page.open_trace(width=390)
    assert "no move" in page.get_text("header ~ .notice")
    assert "no move" in page.get_text(".failure")


def test_server_trace_has_each_tables_names_and_funds(page, upcard):
    class SilentPlayer(bac.Player):
        def on_bet_request(self, request):
            pass

    async def run_server():
        async with trio.open_nursery() as nursery:

            async def play(name, player):
                await join_async(str(servers[0].invitation), player, name=name)

            def start_clients(server):
                servers.append(server)
                nursery.start_soon(play, "<b>Ann", "tie")
                nursery.start_soon(play, "Bob", SilentPlayer)

            options = dict(seats=2, min_players=2, hands=2, turn_timeout=0.3, port=0)
            await serve_async(
                bac.rules(),
                house_players=["banker"],
                trace="t",
                on_start=start_clients,
                **options,
            )

    servers = []
    trio.run(run_server)
    page.open_trace()
    page.find_element("[name=search]").send_keys("timeout")
    assert "Bob Timeout" in page.get_text("#diagram .row.warning")
    assert "Bob" in page.get_text("#lanes")
    assert re.match(r"Bob\s+player2\s+timed out", page.get_text("#actor-player2"))
    page.open_file()
    page.find_element("[name=search]").send_keys("<b>Ann", Keys.ENTER, Keys.END)
    assert page.get_text("#actor-player2 h3") == "<b>Ann"
    assert "Bob" not in page.get_text("#diagram")
    diagram = upcard("trace diagram t").out
    assert diagram.count("Join") == 2 and "Settled" in diagram
    assert "table 2" not in diagram
    tables = re.findall(
        r"table (\d)", upcard("trace diagram t --table 1-2 --round 1-2").out
    )
    assert tables == ["1", "1", "2", "2"]


def test_side_bets_are_in_the_seat_and_its_funds(page, upcard):
    line = "play blackjack --side-bet 21+3=2 --cards 'TS 7S 9S TD' --hands 1 --trace t"
    upcard(line, "1", "s")
    page.open_trace()
    page.press_keys(Keys.END)
    facts = " ".join(page.get_text("#actor-player1 .heading").split())
    assert "funds $111.00 bet $3.00 won +$11.00" in facts
    assert "21+3 flush +$10.00" in facts
