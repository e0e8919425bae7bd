"""The layout and the key handling that the full-screen views share."""

import textwrap
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Optional

import trio

from upcard.cli.human.prompts import HelpLines, Prompt, StyledText
from upcard.cli.human.screen.canvas import Canvas, Region, measure_text, truncate_cells
from upcard.cli.human.screen.display import Display
from upcard.cli.human.screen.message_log import MessageLog
from upcard.cli.human.view import View, format_amount, format_net, format_side_score
from upcard.cli.terminal import print_output
from upcard.protocol.messages import Bet, BetRequest, Message, Settled
from upcard.protocol.money import format_dollars
from upcard.protocol.trace import Line

TABLE_BACKGROUND = "on dark_green"
TABLE_TEXT, TABLE_HIGHLIGHT = "grey85", "bold bright_yellow"
WIN_STYLE, LOSS_STYLE = "bold bright_green", "bold light_salmon1"

#: One row of text in several lengths, the longest first.
Alternatives = list[list[StyledText]]

DEAL_POLL_SECONDS = 0.03
URGENT_SECONDS = 5
NUMBER_CHARACTERS = frozenset("0123456789.,$+-")
MAX_NUMBER_LENGTH = 20
FOOTER_HEIGHT = 3  # the status line, the prompt and the keys
BANKROLL_PANEL_WIDTH = 31
MIN_PANEL_HEIGHT, MIN_MESSAGE_PANEL_HEIGHT = 3, 6
#: Longer help hides the cards, unless the screen has rows for both.
MAX_COMPACT_HELP_HEIGHT = 7
BAR_CHARACTERS = " ▁▂▃▄▅▆▇█"
BAR_STEPS = len(BAR_CHARACTERS) - 1


class ScreenView(View):
    """From top to bottom: a title, the table, the panels and the footer."""

    title: str
    #: The rows of the panels at the minimum screen size, including their headings.
    min_panel_height: int

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.display = Display(
            self.draw_frame, lambda: (self._revision, self.seating.get_seconds_left())
        )
        self._revision = 0
        #: The seats of the round on the screen, which stays there during the next bets.
        self.shown_seats: dict[int, Any] = {}
        self._result: Optional[Settled] = None
        self.introduction: Sequence[StyledText] = ()
        self.active_seat: Optional[int] = None
        self.prompt: Optional[Prompt] = None
        #: The outcome of the round on the table.
        self.status: list[StyledText] = []
        #: While true, the accounts include a round whose outcome is not yet shown.
        self.is_dealing = False
        self.round_number = 0
        self._notice: Optional[StyledText] = None
        self._help_lines: HelpLines = ()
        self._typed_text = self._help_key = ""
        self.message_log = MessageLog()
        self.shows_messages, self._scroll_offset = False, 0

    @abstractmethod
    def draw_table(self, canvas: Canvas, region: Region) -> None:
        """Draw the cards and the bets."""

    @abstractmethod
    def draw_game_panel(self, canvas: Canvas, region: Region) -> None:
        """Draw the panel beside the bankroll."""

    @abstractmethod
    def get_min_table_height(self) -> int:
        """Return the rows that `draw_table` needs for the current cards."""

    @abstractmethod
    def list_bet_rows(self, seat: int) -> list[Alternatives]:
        """Return the rows below the name of `seat`, which is one of `shown_seats`."""

    def get_panel_height(self, body_height: int) -> int:
        """Return the rows of the panels, given those that they share with the table."""
        return max(self.min_panel_height, min(body_height // 4, 10))

    def get_page_width(self) -> int:
        return self.display.width - 2

    def clear_table(self) -> None:
        """Remove the cards and the outcome of the round on the screen."""
        self.shown_seats, self.status, self.round_number = {}, [], 0

    def open_terminal(
        self, introduction: Sequence[StyledText]
    ) -> AbstractContextManager[object]:
        self.introduction = introduction
        for line in introduction:  # stays in the normal screen, above the summary
            print_output(line)
        return self.display.open_screen()

    def observe_line(self, line: Line) -> None:
        super().observe_line(line)
        self.message_log.add_line(line)

    def restore_line(self, line: Line) -> None:
        super().restore_line(line)
        self.message_log.add_line(line)

    def show_notice(self, text: str, style: str) -> None:
        self._notice = text, style
        self._revision += 1

    def show_activity(self) -> None:
        self._revision += 1

    def show_seat_message(self, seat: int, message: Message) -> None:
        if isinstance(message, Bet) and seat in self.accounts:
            self.clear_table()
        super().show_seat_message(seat, message)

    def reset_table(self, names: Mapping[int, str]) -> None:
        super().reset_table(names)
        self.clear_table()

    def discard_input(self) -> None:
        self.display.keyboard.pending_keys.clear()
        self._typed_text, self._help_lines = "", ()

    def show_help(self, lines: HelpLines) -> None:
        self._help_lines = lines

    def show_ending(self, reason: str) -> None:
        title = f"Game over: {reason}."
        self.prompt = Prompt(title, title, {"Enter": "leave"})
        self.active_seat, self._notice = None, None
        self.seating.deadlines.clear()
        trio.run(self._read_answer, self.prompt)

    async def read_input(self, seat: int, prompt: Prompt) -> Optional[str]:
        self.active_seat, self.prompt = seat, prompt
        try:
            text = await self._read_answer(prompt)
        finally:
            self.prompt, self._typed_text = None, ""
        self._scroll_offset = 0
        self._notice, self._help_lines = None, ()
        self.display.refresh()  # the coach or a bot may take seconds to respond
        return text

    async def show_deal_step(self) -> None:
        """Draw one step of an animation. A key ends it, and is kept as input."""
        keyboard = self.display.keyboard
        if self.is_animated and self.pace and not keyboard.pending_keys:
            self.display.refresh()
            with trio.move_on_after(self.pace):
                if self.terms.is_shared:  # where another task reads the keys
                    await trio.sleep_forever()
                await keyboard.wait_for_key()

    def get_visible_history(self, seat: int) -> list[int]:
        history = self.accounts[seat].history
        is_absent = self.terms.is_shared and not self.round.seats[seat].bet
        return history[:-1] if self.is_dealing and not is_absent else history

    async def _read_answer(self, prompt: Prompt) -> Optional[str]:
        while (key := await self.display.read_key()) and key != "q":
            if self.display.is_too_small:
                continue
            had_help, self._help_lines = bool(self._help_lines), ()
            if key == "m":
                self.shows_messages, self._scroll_offset = not self.shows_messages, 0
            elif key in ("Up", "Down"):
                self._scroll_offset += 1 if key == "Up" else -1
            elif had_help and key in ("Esc", self._help_key):
                continue
            elif key in self._get_help_keys():
                self._help_key = key
                return key
            elif prompt.accepts_number:
                if (text := self._edit_number(prompt, key)) is not None:
                    return text
            elif key in prompt.shortcuts:
                return prompt.shortcuts[key]
            elif key in prompt.unlisted_keys:
                return key
            elif self.is_dealing:  # typed ahead, for the next bet
                self.display.keyboard.pending_keys.appendleft(key)
                while self.is_dealing:
                    await trio.sleep(DEAL_POLL_SECONDS)
            else:
                self._notice = "Press one of the keys below.", "yellow"
        return key

    def _get_help_keys(self) -> dict[str, str]:
        """Return the label of each key that opens the help or the page."""
        keys = {self.page.word[0]: self.page.word} if self.page else {}
        return keys | {"?": "help"} if self.active_seat else {}

    def _edit_number(self, prompt: Prompt, key: str) -> Optional[str]:
        """Apply `key` to the text field, and return the input if it is complete."""
        text = self._typed_text
        if key == "Enter":
            return text
        if key == "Backspace":
            self._typed_text = text[:-1] if text[-1:] in NUMBER_CHARACTERS else ""
        elif key in NUMBER_CHARACTERS:
            prefix = "" if text.isalpha() else text
            self._typed_text = (prefix + key)[:MAX_NUMBER_LENGTH]
        elif key == "Esc":
            self._typed_text = ""
            return prompt.shortcuts.get(key)
        elif key in prompt.shortcuts:  # Enter confirms it, as it does any amount
            self._typed_text = prompt.shortcuts[key]
        return None

    # Drawing

    def draw_frame(self, canvas: Canvas) -> None:
        header, body = canvas.region.split_top(1)
        body, footer = body.split_top(body.height - FOOTER_HEIGHT)
        self._draw_header(canvas, header)
        side_rows = [] if self._help_lines else self._list_side_bet_rows(body.width)
        body, side_bets = body.split_top(body.height - len(side_rows))
        canvas.write_lines(side_bets, side_rows)
        panel_height = self.get_panel_height(body.height)
        extra_height = body.height - self.get_min_table_height()
        if side_rows:
            panel_height = max(0, min(panel_height, extra_height))
        message_height = 0
        if self._help_lines:
            panel_height = min(max(panel_height, len(self._help_lines)), body.height)
        elif self.shows_messages:
            message_height = min(extra_height - panel_height, body.height // 3)
            if message_height < MIN_MESSAGE_PANEL_HEIGHT:
                panel_height, message_height = 0, extra_height
        table, panels = body.split_top(body.height - panel_height - message_height)
        panels, messages = panels.split_top(panel_height)
        canvas.fill(table, TABLE_BACKGROUND)
        if len(self._help_lines) <= max(extra_height, MAX_COMPACT_HELP_HEIGHT):
            self.draw_table(canvas, table)
        if self._help_lines:
            self._draw_help(canvas, panels)
        elif panel_height >= MIN_PANEL_HEIGHT:
            self._draw_panels(canvas, panels)
        if message_height:
            self._draw_messages(canvas, messages)
        self._draw_footer(canvas, footer.split_left(1)[1])

    def _list_side_bet_rows(self, width: int) -> list[list[StyledText]]:
        """Return each side bet's number and stake, and its state for the person."""
        if not self.terms.side_bets:
            return []
        seat = self.active_seat or self.first_seat
        states = dict.fromkeys(self.round.seats[seat].side_stakes, ("placed", "yellow"))
        if self._result and self.shown_seats and not self.is_dealing:
            states = {
                each.name: (format_side_score(each), "green" if each.won > 0 else "red")
                for each in self._result.scores[seat - 1].side_bets
            }
        rows: list[list[StyledText]] = [[]]
        for number, each in enumerate(self.terms.side_bets, 1):
            label = f" {each.name} {format_amount(each.stake)}"
            parts = [(f" [{number}]", "bold cyan"), (label, "")]
            if each.name in states:
                parts += [(": ", ""), states[each.name]]
            if rows[-1] and measure_text(rows[-1] + parts) > width:
                rows.append([])
            rows[-1] += [*parts, (" ", "")]
        return rows

    def draw_introduction(self, canvas: Canvas, region: Region) -> None:
        is_later_round = self.terms.is_shared and self.round_count
        texts = [("Place your bets.", "bold")] if is_later_round else self.introduction
        lines = [
            (line, TABLE_HIGHLIGHT if style == "bold" else TABLE_TEXT)
            for text, style in texts
            for line in textwrap.wrap(text, region.width - 4)
        ][-region.height :]
        block = region.center(region.width, len(lines))
        for index, line in enumerate(lines):
            canvas.write_centered(block.get_row(index), line)

    def list_visible_seats(self) -> list[int]:
        """Return every seat, except the empty ones of a shared table."""
        return [
            seat
            for seat in self.round.seats
            if not self.terms.is_shared
            or self.seating.is_reserved(seat)
            or seat in self.accounts
            or (self.shown_seats and self.shown_seats[seat].bet)
        ]

    def draw_seat_label(self, canvas: Canvas, region: Region, seat: int) -> None:
        """Draw as many as fit of the name, the bet on the screen, and the status."""
        is_person, question = seat in self.accounts, self.round.open_questions.get(seat)
        style = "bold bright_white" if is_person else TABLE_TEXT
        if self.terms.is_shared:
            is_active = bool(question) and not isinstance(question, BetRequest)
        else:
            is_active = seat == self.active_seat and bool(self.prompt)
        style = TABLE_HIGHLIGHT if is_active else style
        name = truncate_cells(self.get_label(seat), region.width)
        rows = [[[(name, style)]]]
        if is_person and not self.has_one_person:
            bankroll = format_amount(self.get_visible_history(seat)[-1])
            rows[0].insert(0, [(f"{name} ({bankroll})", style)])
        if self.shown_seats:
            rows += self.list_bet_rows(seat)
        statuses = [self.seating.format_status(seat)]
        bet = self.round.seats[seat].bet_message
        is_new_bet = self.terms.is_shared and self.shown_seats is not self.round.seats
        if bet and is_new_bet and not statuses[0]:
            texts = self.format_bet(bet)
            statuses = [f"bets {texts[0]}", *texts]
        rows.append([[(text, "italic khaki1")] for text in statuses])
        for index, alternatives in enumerate(rows[: region.height]):
            canvas.write_first_fit(region.get_row(index), alternatives)

    def draw_seat_labels(self, canvas: Canvas, region: Region) -> None:
        seats = self.list_visible_seats()
        for seat, column in zip(seats, region.divide(len(seats))):
            self.draw_seat_label(canvas, column._replace(width=column.width - 1), seat)

    def format_position(self) -> str:
        return f"Round {self.round_number or self.open_round_number}"

    def _draw_header(self, canvas: Canvas, region: Region) -> None:
        canvas.fill(region, "reverse")
        label = f"{self.format_position()} ", "bold reverse"
        name = self.seating.names.get(self.first_seat) if self.has_one_person else ""
        title, right = region.split_left(region.width - measure_text([label]) - 1)
        canvas.write(
            title, (f" {self.title}{f': {name}' if name else ''}", "bold reverse")
        )
        canvas.write(right.split_left(1)[1], label)

    def _draw_panels(self, canvas: Canvas, region: Region) -> None:
        left, right = region.split_left(max(BANKROLL_PANEL_WIDTH, region.width // 3))
        self.draw_score_panel(canvas, left)
        self.draw_game_panel(canvas, right)

    def draw_score_panel(self, canvas: Canvas, region: Region) -> None:
        seat = self.active_seat or self.first_seat
        content = draw_heading(canvas, region, f"{self.get_prefix(seat)}Bankroll")
        history = self.get_visible_history(seat)
        _draw_bankroll(canvas, content, history)
        counts = self.accounts[seat].format_result_counts(len(history) - 1)
        canvas.write(content.get_row(-1), (counts, "dim"))

    def _draw_help(self, canvas: Canvas, region: Region) -> None:
        if region.height > len(self._help_lines) and self._help_key == "?":
            region = draw_heading(canvas, region, "Help")
        else:
            region = region.split_left(1)[1]
        canvas.write_lines(region, self._help_lines)

    def _draw_messages(self, canvas: Canvas, region: Region) -> None:
        content = draw_heading(canvas, region, "Messages (Up and Down scroll)")
        max_offset = max(0, len(self.message_log) - content.height)
        self._scroll_offset = max(0, min(self._scroll_offset, max_offset))
        first_index = max_offset - self._scroll_offset
        for row in range(min(content.height, len(self.message_log))):
            parts = self.message_log.format_entry(first_index + row)
            canvas.write(content.get_row(row), *parts)

    def _draw_footer(self, canvas: Canvas, region: Region) -> None:
        status = self.status
        if self._notice:
            combined = [*status, (" " if status else "", ""), self._notice]
            fits = measure_text(combined) <= region.width
            status = combined if fits else [self._notice]
        canvas.write(region, *status)
        if not (prompt := self.prompt):
            if not self.is_dealing:
                canvas.write(region.get_row(1), ("Please wait...", "dim"))
            return
        prefix = self.get_prefix(self.active_seat) if self.active_seat else ""
        parts = [(f"{prefix}{prompt.title} ", "bold")]
        if not prompt.title:
            style = "bold yellow" if prompt.shortcuts else ""
            parts = [(self.seating.format_activity(), style)]
        keys = dict(prompt.shortcuts)
        if prompt.accepts_number:
            if prompt.default:
                parts.append((f"[{prompt.default}] ", "dim"))
            parts += [(self._typed_text, "bold"), ("_", "")]
            keys = {"0-9": "type", "Enter": "ok", **keys}
        row = region.get_row(1)
        if (seconds := self.seating.get_seconds_left()) is not None:
            is_urgent = prompt.title and seconds <= URGENT_SECONDS
            timer = f" {seconds} s left ", "bold red" if is_urgent else "bold"
            row, timer_region = row.split_left(row.width - measure_text([timer]))
            canvas.write(timer_region, timer)
        canvas.write(row, *parts)
        hints: list[StyledText] = []
        for key, label in (keys | self._get_help_keys() | {"q": "quit"}).items():
            hints += [(key, "bold cyan"), (f" {label}  ", "")]
        optional_hint = [("m", "bold cyan"), (" messages", "")]
        if measure_text(hints + optional_hint) <= region.width:
            hints += optional_hint
        canvas.write(region.get_row(2), *hints)


def render_net(cents: int) -> StyledText:
    style = WIN_STYLE if cents > 0 else LOSS_STYLE if cents else TABLE_TEXT
    return format_net(cents).removesuffix(".00"), style


def draw_heading(canvas: Canvas, region: Region, title: str) -> Region:
    """Draw a panel's `title` on a rule, and return the region of its content."""
    canvas.write(
        region, ("─", "dim"), (f" {title} ", "bold"), ("─" * region.width, "dim")
    )
    return Region(region.left + 1, region.top + 1, region.width - 2, region.height - 1)


def _draw_bankroll(canvas: Canvas, region: Region, history: list[int]) -> None:
    """Draw the last of `history` and a bar for each recent round, above a blank row."""
    net_cents = history[-1] - history[0]
    net = f"  {format_dollars(net_cents, signed=True)}" if net_cents else ""
    canvas.write(
        region,
        (format_dollars(history[-1]), "bold"),
        (net, "green" if net_cents > 0 else "red"),
    )
    chart = Region(region.left, region.top + 1, region.width, region.height - 2)
    values = history[-chart.width :]
    minimum, spread = min(values), max(values) - min(values)
    for column, value in enumerate(values):
        fraction = (value - minimum) / spread if spread else 0
        level = 1 + round(fraction * (chart.height * BAR_STEPS - 1))
        color = "green" if value >= history[0] else "red"
        draw_bar(canvas, chart.split_left(column)[1]._replace(width=1), level, color)


def draw_bar(canvas: Canvas, region: Region, level: int, style: str) -> None:
    """Fill `region` from the bottom. Each row holds `BAR_STEPS` of `level`."""
    for row in range(region.height):
        character = BAR_CHARACTERS[max(0, min(level - row * BAR_STEPS, BAR_STEPS))]
        canvas.write(region.get_row(-1 - row), (character * region.width, style))
