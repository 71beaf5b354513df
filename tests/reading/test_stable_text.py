import pytest

from crawler.reading.stable_text import stable_text


@pytest.mark.parametrize(
    "template",
    [
        "Opened {} minutes ago.",
        "Modula-2\nViews: {}",
        "{},200 views",
        "Retrieved {} March 2026, from the archive",
        "Accessed on May {}, 2026",
        "https://example.org/a.png?size=2&Expires={}&Signature=ab{}",
    ],
)
def test_what_passes_is_no_change(template):
    assert stable_text(template.format(7, 7)) == stable_text(template.format(12, 12))


@pytest.mark.parametrize("template", ["The fee is {}.", "Printed {} copies", "/a.png?size={}"])
def test_other_figures_are(template):
    assert stable_text(template.format(7)) != stable_text(template.format(12))
