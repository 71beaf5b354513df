import ast
from collections import defaultdict
from pathlib import Path

import crawler


def test_no_two_public_classes_share_a_name():
    root, files = Path(crawler.__file__).parent, defaultdict(list)
    for path in sorted(root.rglob("*.py")):
        for node in ast.parse(path.read_text("utf-8")).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                files[node.name].append(str(path.relative_to(root)))
    assert "Source" in files
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}
