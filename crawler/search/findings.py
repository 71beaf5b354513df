"""What was learned about a source, in plain words."""

from typing import Any

from crawler.search.recipe import Paging, Recipe


def describe(recipe: Recipe) -> dict[str, Any]:
    layout, template, paging = recipe.layout, recipe.template, recipe.paging
    assert layout is not None
    turning = (paging.jump and paging.jump.parameter, paging.size_parameter)
    return {
        "search": f"{template.method} {template.url}",
        "found by": recipe.origin,
        "query field": next(iter(template.query_fields), None),
        "format": recipe.format,
        "hits": layout.hits,
        "key": layout.id or ("the link" if layout.link else "a digest of the text"),
        "text": "in the hits" if layout.inline else "fetched" if layout.link else "snippets only",
        "paging": _paging(paging),
        "page size parameter": paging.size_parameter,
        "ignored parameters": list(recipe.identity.ignored),
        "filters": {name: len(options) for name, options in recipe.choices.items()},
        "widened": [f"`{name}`: {how}" for name, how in recipe.scope.widened.items()],
        "filters kept": [
            f"{n}={v[:100]}" for n, v in recipe.scope.kept.items() if n not in turning
        ],
        "cannot be widened": [_narrowing(*pair) for pair in recipe.scope.narrowing.items()],
        "language": recipe.language,
        "doubts": list(recipe.doubts),
    }


def _narrowing(name: str, values: tuple[str, ...]) -> str:
    if not values:
        return f"`{name}` hides documents however it is set"
    return f"`{name}` has {len(values):,} settings, and none shows every document"


def _paging(paging: Paging) -> str:
    if jump := paging.jump:
        where = f"`{jump.parameter}`" if jump.parameter else "the URL"
        return f"{'a page number' if jump.kind == 'page' else 'an offset'} in {where}"
    return "the next link or cursor" if paging.offered else "none seen"
