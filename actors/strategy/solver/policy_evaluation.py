"""The exact return of a table of answers, and the cost of each of its mistakes."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Optional

from upcard.actors.strategy.charts.chart import (
    CODE_BY_CELL,
    PAIR_ROW_BY_TOTAL,
    Cell,
    CellKey,
    Chart,
    Row,
    find_first_legal,
    find_total_row,
    list_valid_cells,
)
from upcard.actors.strategy.policies.probing import (
    AnswerTable,
    QuestionKey,
    Response,
    create_question_key,
)
from upcard.actors.strategy.solver.exact import TOLERANCE, Mistake, Solver
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.rules import SPLIT, SURRENDER, Rules
from upcard.protocol.cards import Card

#: The code of a cell whose hands are played in a way that no chart code describes.
MIXED_CODE = "mixed"


class _LookupChart(Chart):
    """Answers the solver from `responses`, which are finer than a chart's cells."""

    def __init__(self, rules: Rules, responses: Mapping[QuestionKey, Response]) -> None:
        self.rules, self.responses = rules, responses

    def select_move(self, hand: Hand, upcard: Card, moves: tuple[str, ...]) -> str:
        return str(self.responses[create_question_key(self.rules, hand, upcard, moves)])

    def surrenders_early(
        self, rules: Rules, hand: Hand, upcard: Card, has_funds: bool = True
    ) -> bool:
        return bool(
            self.responses[create_question_key(self.rules, hand, upcard, SURRENDER)]
        )


class PolicyEvaluator:
    """Evaluates `table` with the public methods of `solver`."""

    def __init__(self, solver: Solver, table: AnswerTable) -> None:
        self.solver, self.table = solver, table
        self._best_cells = solver.best_chart.get_cells(solver.rows)
        #: The moves that a chart chooses from, for each question except insurance.
        self._moves: dict[QuestionKey, tuple[str, ...]] = {}
        self._question_keys: dict[CellKey, list[QuestionKey]] = defaultdict(list)
        for question_key, question in table.questions.items():
            hand, moves = question.hand, question_key.choice
            if moves == SURRENDER:
                moves = solver.rules.get_available_moves(hand, question.upcard)
            if isinstance(moves, tuple):
                row = find_total_row(solver.rules, hand)
                if SPLIT in moves:
                    row = Row("pair", question_key.pips[0])
                self._moves[question_key] = moves
                self._question_keys[row, question_key.upcard].append(question_key)

    def evaluate_moves(self) -> tuple[Optional[Chart], float, list[Mistake]]:
        """Return any equal chart, the mean without insurance, and the mistakes."""
        solver, cells = self.solver, self._infer_cells()
        if len(cells) == len(self._best_cells):
            chart = Chart(cells).remove_redundant_rows()
            return chart, solver.compute_mean(chart), solver.find_mistakes(chart)
        mean = solver.compute_mean(_LookupChart(solver.rules, self.table.responses))
        return None, mean, self._find_mistakes(cells, mean)

    def _play_cell(self, key: CellKey, cell: Cell) -> dict[QuestionKey, Response]:
        """Return the response of `cell` to each question of `key`."""
        responses: dict[QuestionKey, Response] = {}
        for question_key in self._question_keys[key]:
            move = find_first_legal(cell, self._moves[question_key])
            is_offer = question_key.choice == SURRENDER
            responses[question_key] = move == SURRENDER if is_offer else move
        return responses

    def _infer_cells(self) -> dict[CellKey, Cell]:
        """Return a cell for each key at which one reproduces every response."""
        cells: dict[CellKey, Cell] = {}
        responses = self.table.responses.items()
        for key in self._best_cells:  # totals come before pairs
            row, upcard = key
            candidates = [self._best_cells[key], *list_valid_cells(row)]
            total_cell = cells.get((row.total_row, upcard), ())
            if total_cell:  # only a pair's total has been inferred before it
                candidates.insert(0, ())
            elif row in PAIR_ROW_BY_TOTAL and not self._question_keys[key]:
                # Only its pair reaches this total, so prefer the pair's moves.
                pair_key = PAIR_ROW_BY_TOTAL[row], upcard
                candidates = [
                    cell
                    for cell in candidates
                    if self._play_cell(pair_key, cell).items() <= responses
                ] + candidates
            for cell in candidates:
                if self._play_cell(key, cell + total_cell).items() <= responses:
                    cells[key] = cell
                    break
        return cells

    def _find_mistakes(self, cells: dict[CellKey, Cell], mean: float) -> list[Mistake]:
        """Solve again for each cell, with only that cell's responses corrected."""
        best_cells, responses = self._best_cells, self.table.responses
        corrections: dict[CellKey, dict[QuestionKey, Response]] = defaultdict(dict)
        for key in self._best_cells:
            total_key = key[0].total_row, key[1]
            # As in a chart, a pair that correctly plays its total belongs to that cell.
            plays_total = (
                cells.get(key) == () and best_cells[key] == best_cells[total_key]
            )
            corrections[total_key if plays_total else key].update(
                self._play_cell(key, best_cells[key] + best_cells[total_key])
            )
        mistakes = []
        for key, correction in corrections.items():
            if correction.items() <= responses.items():
                continue
            chart = _LookupChart(self.solver.rules, responses | correction)
            cost = self.solver.compute_mean(chart) - mean
            if abs(cost) > TOLERANCE:
                code = CODE_BY_CELL[cells[key]] if key in cells else MIXED_CODE
                mistakes.append(
                    Mistake(*key, code, CODE_BY_CELL[best_cells[key]], cost)
                )
        return sorted(mistakes, key=lambda mistake: -mistake.cost)

    def compute_insurance_mean(self) -> float:
        """Return the expected net result of the insurance bets, per $1 of bet."""
        responses, mean = self.table.responses, 0.0
        for question_key, question in self.table.questions.items():
            if question_key.choice != "insurance" or not responses[question_key]:
                continue
            if responses.get(question_key._replace(choice=SURRENDER)):
                continue  # a surrendered hand gets no offer of insurance
            shoe = list(self.solver.composition)
            probability = float(len(set(question_key.pips)))  # the number of orders
            for pips in (question_key.upcard, *question_key.pips):
                probability *= shoe[pips - 1] / sum(shoe)
                shoe[pips - 1] -= 1
            if probability > 0:
                mean += probability * self.solver.compute_insurance_value(question.hand)
        return mean
