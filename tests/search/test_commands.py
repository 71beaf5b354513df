"""`crawler probe`, `crawler inspect`, and the source files that we ship."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from crawler.errors import SettingsError
from crawler.settings.load import load_source
from crawler.settings.site import Table
from crawler.settings.source import SourceSettings
from tests.search.kit import ITEMS, Archive, Item, as_json, ids, matching, sent

ROOT = Path(__file__).parents[2]


def test_probe_prints_a_source_file_that_harvests_the_site(serve, crawler, tmp_path):
    site = Archive()
    site.items = [Item(i.id, f'{i.title}\x1b[2J\nrate = "x"', i.text) for i in ITEMS[:60]]
    printed = crawler.run("probe", serve(site).origin, "--rate", 0, "--quick").stdout
    assert list(tmp_path.iterdir()) == []
    assert "a page number in `leaf`" in printed and "Folio" in printed and "\x1b" not in printed
    assert tomllib.loads(printed)["results"]["link"] == "h4 > a"
    crawler.run("harvest", crawler.source_file(printed))
    assert crawler.status()["documents"] >= 57


def test_probe_prints_no_secret_and_no_variable_of_the_sites_choosing(serve, crawler):
    def answer(asked):
        found = [{"id": i.id, "${HOME}": {"text": i.text}} for i in matching(sent(asked).get("q"))]
        return as_json({"total": len(found), "hits": found})

    crawler.env["KEY"] = "s3cret-s3cret-s3cret"
    url = f"{serve(answer).origin}/api?q={{query}}&apikey=${{KEY}}"
    printed = crawler.run("probe", url, "--rate", 0, "--quick", "--json").stdout
    report = json.loads(printed)
    assert "s3cret" not in printed and "HOME" not in report["source_file"]
    assert tomllib.loads(report["source_file"])["url"] == url
    assert report["total"] == len(ids(report["query"]))


def test_probe_finds_the_operators(serve, crawler):
    def answer(asked):
        found = [
            Item(i.id, i.title, f"{i.text} marker{'abcdefghij'[i.id % 10] * (i.id // 10 + 2)}")
            for i in ITEMS
        ]
        for word in sent(asked).get("q", "").split() or ["nothing"]:
            found = [
                i for i in found if (word.lstrip("-") in i.text.split()) != word.startswith("-")
            ]
        return as_json({"total": len(found), "hits": [vars(item) for item in found[:10]]})

    url = f"{serve(answer).origin}/api?q={{query}}"
    findings = json.loads(crawler.run("probe", url, "--rate", 0, "--json").stdout)["findings"]
    assert (findings["AND"], findings["OR"], findings["NOT"]) == ("{a} {b}", False, "{a} -{b}")


def test_inspect_reads_a_saved_page(crawler, tmp_path):
    (tmp_path / "saved.html").write_text(Archive().results("otter", 1).body)
    url = "https://example.org/find?words=otter"
    report = json.loads(crawler.run("inspect", "saved.html", "--url", url, "--json").stdout)
    assert [form["query_field"] for form in report["forms"]] == ["words"]
    assert [hit["title"] for hit in report["hits"]] == [i.title for i in matching("otter")[:10]]
    assert (report["total"], report["next"]) == (len(ids("otter")), f"{url}&leaf=2")


def test_inspect_says_when_javascript_builds_the_page(crawler, tmp_path):
    (tmp_path / "saved.html").write_text('<div id="app"></div><script src="a.js"></script>')
    assert "JavaScript builds this page" in crawler.run("inspect", "saved.html").stdout


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.toml")), ids=lambda path: path.stem)
def test_each_example_loads_and_says_whether_it_was_run(path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "a-token")
    assert load_source(str(path)).settings.url.startswith("http")
    assert "RUN" in path.read_text().partition("\nurl")[0]


def keys_of(table):
    for name, field in table.model_fields.items():
        kinds = (field.annotation, *getattr(field.annotation, "__args__", ()))
        inner = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Table)]
        yield from keys_of(inner[0]) if inner else [field.alias or name]


def test_the_manual_has_every_key():
    manual = (ROOT / "docs/sources.md").read_text()
    listed = re.findall(r"`(\w+)`", "".join(re.findall(r"^\|[^|]*", manual, re.MULTILINE)))
    assert set(keys_of(SourceSettings)) <= set(listed)


RANGE = '[[ranges]]\nname = "n"\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[results]\nhits = "li >> ["', "results.hits.*CSS selector"),
        ('[document]\ntext = "a[0]"', "document.text.*CSS selector"),
        ('[request]\ncharset = "latin-99"', "character set"),
        ('[request]\nmethod = "GET"\nbody = "q={query}"', "has a body"),
        ('[paging]\npage_parameter = "p"\noffset_parameter = "o"', "only one of"),
        ("[paging]\nsize = true", "paging.size"),
        ('[sign_in]\nlogin_url = "https://example.org/in"', "needs username and password"),
        (RANGE + 'low = 1\nhigh = 2024-01-01\nquery = "{query} {low} {high}"', "two dates"),
        (RANGE + 'low = 9\nhigh = 1\nquery = "{query} {low} {high}"', "above its high"),
        (RANGE + 'low = "01/02/2024"\nhigh = 1', "2024-01-31"),
        (RANGE + 'low = 1\nhigh = 9\nparameters = { since = "{low}" }', "{high}"),
        (RANGE + 'low = 1\nhigh = 9\nquery = "{low} {high}"', "{query}"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, words):
    (path := tmp_path / "source.toml").write_text(f'url = "https://example.org/"\n{text}')
    with pytest.raises(SettingsError, match=words):
        load_source(str(path))
