"""The architecture that docs/reference/architecture.md describes, enforced."""
import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

#: A package may import only from itself and from later layers.
LAYERS = [
    "cli",
    "actors.testing",
    "actors.floor actors.network actors.play actors.environment",
    "actors.blackjack actors.bac actors.bot",
    "actors.strategy",
    "actors.records",
    "actors.runtime actors.kernels actors.authoring actors.results",
    "actors.game",
    "actors.deck actors.dealer actors.player actors.table",
    "actors.actor actors.side_bet_tracker actors.shuffling actors.files"
    " actors.user_code",
    "actors",
    "protocol",
]
LAYER_INDEX = {name: i for i, layer in enumerate(LAYERS) for name in layer.split()}


def get_module_name(path):
    name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
    return name.removesuffix(".__init__")


SOURCES = {
    get_module_name(path): path.read_text("utf-8")
    for directory in ("protocol", "actors", "cli")
    for path in (ROOT / directory).rglob("*.py")
}


def list_imports(module):
    """Return every module that `module` imports, including inside functions."""
    names = []
    for node in ast.walk(ast.parse(SOURCES[module])):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}".removeprefix("upcard.")
                names.append(submodule if submodule in SOURCES else node.module)
    return {name.removeprefix("upcard.") for name in names}


IMPORTS = {module: list_imports(module) for module in SOURCES}


def get_package(module):
    parts = module.split(".")
    return ".".join(parts[:2]) if parts[0] == "actors" else parts[0]


def test_packages_import_only_from_lower_layers():
    violations = [
        (module, imported)
        for module, imports in IMPORTS.items()
        for imported in imports & SOURCES.keys()
        if get_package(imported) != get_package(module)
        and LAYER_INDEX[get_package(imported)] <= LAYER_INDEX[get_package(module)]
    ]
    assert violations == []


def test_only_reportable_names_cli_from_library():
    modules = [
        module
        for module, source in SOURCES.items()
        if not module.startswith("cli") and "upcard.cli" in source
    ]
    assert modules == ["actors.results.reportable"]


def test_library_import_loads_no_renderer():
    script = """import sys, upcard.actors.floor, upcard.actors.strategy.solver
print(*sys.modules)"""
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "upcard.actors.results.reportable" in modules
    assert {"upcard.cli", "matplotlib", "jinja2"} & set(modules) == set()


def test_modules_have_no_import_cycle():
    order = list(TopologicalSorter(IMPORTS).static_order())  # raises CycleError
    assert SOURCES.keys() <= set(order)


@pytest.mark.parametrize(
    "package, libraries",
    [
        ("protocol", "trio numba numpy rich typer click"),
        ("actors", "rich typer click"),
    ],
)
def test_package_does_not_import_libraries_of_higher_layers(package, libraries):
    imported = {
        name.split(".")[0]
        for module, imports in IMPORTS.items()
        if module.startswith(package)
        for name in imports
    }
    assert imported & set(libraries.split()) == set()


def test_generic_modules_name_no_game():
    game_specific = {"blackjack", "bac", "strategy", "environment"}
    generic_modules = [
        module
        for module in SOURCES
        if not module.startswith("cli") and not game_specific & set(module.split("."))
    ]
    generic_modules.remove("actors")  # the list of built-in games
    generic_modules.append("cli.views.simulation")
    pattern = re.compile(r"blackjack|\bbac\b", re.I)
    assert [name for name in generic_modules if pattern.search(SOURCES[name])] == []


def test_library_never_prints():
    printing_modules = [
        module
        for module, source in SOURCES.items()
        if not module.startswith("cli")
        for node in ast.walk(ast.parse(source))
        if getattr(node, "id", "") == "print"
    ]
    assert printing_modules == []


@pytest.mark.parametrize(
    "command, slow_library",
    [
        ("--help", "numpy"),
        ("--help", "trio"),
        ("--help", "rich"),
        ("exercise statics", "trio"),
        ("solve bac", "numpy"),
        ("play blackjack --rules casino", "numpy"),
        ("simulate blackjack --hands 1000", "numba"),
        ("solve blackjack", "numba"),
    ],
)
def test_command_does_not_import_unneeded_library(command, slow_library):
    script = f"""import sys; from upcard.cli.main import run
sys.exit(run({command.split()}) or {slow_library!r} in sys.modules)"""
    process = subprocess.run(
        [sys.executable, "-c", script], input=b"", capture_output=True
    )
    assert (process.returncode, process.stderr) == (0, b"")
