"""The state has one owner."""

import ast
from pathlib import Path

import crawler


def names_in(node):
    return (
        [*names_in(node.value), node.attr]
        if isinstance(node, ast.Attribute)
        else [getattr(node, "id", "")]
    )


def test_nothing_reaches_through_the_state_to_a_part_of_a_part():
    reaches, uses = [], 0
    for path in Path(crawler.__file__).parent.rglob("*.py"):
        if path.parent.name == "state":
            continue
        for node in ast.walk(ast.parse(path.read_text())):
            names = [name.lstrip("_") for name in names_in(node)]
            beyond = names[names.index("crawl") + 1 :] if "crawl" in names else []
            uses += bool(beyond)
            if len(beyond) > 2:
                reaches.append(f"{path.name}:{node.lineno} {'.'.join(names)}")
    assert uses and not reaches
