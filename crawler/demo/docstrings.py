"""Real text that is on every machine that runs Python."""

import ast
import sysconfig
import warnings
from collections.abc import Iterator
from pathlib import Path

SHORTEST = 80  # characters
NOT_LIBRARY = {"site-packages", "dist-packages", "test", "tests", "idlelib", "lib2to3", "encodings"}


def docstrings() -> Iterator[tuple[str, str]]:
    """The standard library's, each with its dotted name. Nothing is imported to get them."""
    library = Path(sysconfig.get_path("stdlib"))
    modules = [*sorted(library.glob("[a-z]*.py")), *sorted(library.glob("[a-z]*/[a-z]*.py"))]
    for path in modules:
        parts = path.relative_to(library).with_suffix("").parts
        if parts[0] not in NOT_LIBRARY:
            with warnings.catch_warnings(action="ignore"):
                module = ast.parse(path.read_bytes())
            yield from _within(module, ".".join(parts))


def _within(
    node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef, name: str
) -> Iterator[tuple[str, str]]:
    if len(text := ast.get_docstring(node) or "") >= SHORTEST:
        yield name, text
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _within(child, f"{name}.{child.name}")
