"""`upcard exercise`: runs the exercises of the first assignment sheet."""

import cmath
from dataclasses import asdict
from typing import Optional

from upcard.cli.exercises import Complex, measure_neighbours, run_statics
from upcard.cli.options.declaration import declare_integer, declare_option
from upcard.cli.options.output import JSON_OPTION
from upcard.cli.registration import create_command_group, register_command
from upcard.cli.views.document import Document, TextTable
from upcard.cli.views.printing import print_document, print_json
from upcard.protocol.errors import InputError, join_alternatives, quote_value

app = create_command_group("exercise", "upcard exercise deviates")


def _parse_complex(text: str) -> Complex:
    try:
        value = complex(text.replace(" ", "").lower().replace("i", "j"))
    except ValueError:
        value = cmath.nan
    if not cmath.isfinite(value):
        raise InputError(f"{quote_value(text)} is not a number such as 3+4i")
    return Complex(value.real, value.imag)


@register_command(app, "complex", "upcard exercise complex --a 1+2i --b 3-4i")
def run_complex_exercise(
    a: Complex = declare_option(
        "3+4i", "--a", "NUMBER", "First operand.", _parse_complex
    ),
    b: Complex = declare_option(
        "1-2i", "--b", "NUMBER", "Second operand.", _parse_complex
    ),
    json: bool = JSON_OPTION,
) -> None:
    """Demonstrate the operations of the Complex class."""
    results = {
        "a.real()": a.real(),
        "a.imag()": a.imag(),
        "a + b": a + b,
        "a - b": a - b,
        "a * b": a * b,
        "a / b": a / b if b != 0 else "undefined",
        "a.conjugate()": a.conjugate(),
        "a.modulus()": a.modulus(),
        "a.argument()": a.argument(),
        "a == b": a == b,
    }
    rows = [(expression, str(value)) for expression, value in results.items()]
    if json:
        print_json({"a": str(a), "b": str(b), **dict(rows)})
    else:
        table = TextTable(("Expression", "Value"), rows)
        print_document(Document(f"a = {a} and b = {b}", tables=[table]))


@register_command(app, "deviates", "upcard exercise deviates --seed 42")
def run_deviates_exercise(
    seed: Optional[int] = declare_integer(
        None,
        "--seed",
        "Any integer.  [default: the time in milliseconds]",
        minimum=-(2**63),
        maximum=2**63 - 1,
    ),
    count: int = declare_integer(
        "100,000", "--count", "Number of deviates.", 5, 10**9
    ),
    json: bool = JSON_OPTION,
) -> None:
    """Predict and measure the mean product of consecutive deviates."""
    result = measure_neighbours(seed, count)
    if json:
        print_json(asdict(result))
        return
    z_score = result.abs_z_score
    assessment = "consistent with chance" if z_score < 3 else "unusually large"
    document = Document(
        f"<u[i] u[i+1]> is predicted to be {result.predicted}, "
        f"and measures {result.observed:.6f}.",
        [
            "Consecutive deviates should be independent, each with a mean of 1/2, "
            "so their product has a mean of 1/2 × 1/2 = 1/4.",
            f"Over {result.count:,} deviates the standard error is sqrt(13 / 144N) = "
            f"{result.std_error:.6f}; consecutive products share a factor.",
            f"The difference is {z_score:.2f} standard errors, which is {assessment}.",
        ],
        metadata={
            "Seed": str(result.seed),
            "First": "  ".join(f"{deviate:.7f}" for deviate in result.first),
        },
    )
    print_document(document)


@register_command(app, "statics", "upcard exercise statics")
def run_statics_exercise(json: bool = JSON_OPTION) -> None:
    """Test whether instances share a method's static variable."""
    result = run_statics()
    if json:
        trials = [asdict(trial) | {"shared": trial.shared} for trial in result.trials]
        print_json({"trials": trials, "same_code": result.same_code})
        return
    *static_trials, control_trial = result.trials
    if all(trial.shared for trial in static_trials) and not control_trial.shared:
        headline = "All instances share one static variable."
    else:
        unshared = [trial.variable for trial in result.trials if not trial.shared]
        headline = f"Each instance has its own {join_alternatives(unshared)}."
    rows = [
        (
            trial.variable,
            *map(str, trial.counts),
            "shared" if trial.shared else "per instance",
        )
        for trial in result.trials
    ]
    table = TextTable(
        ("Counter storage", "a", "a", "b", "Scope"),
        rows,
        note="The first two correspond to a C++ static local; the last is the control.",
    )
    code_objects = "one code object" if result.same_code else "different code objects"
    sentences = [
        "A method counted its calls: on instance a, on a again, and then on b.",
        f"The two instances run {code_objects} for the method.",
    ]
    print_document(Document(headline, sentences, [table]))
