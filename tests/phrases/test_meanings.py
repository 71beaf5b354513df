import json
import pkgutil
from importlib import import_module

import pytest

import crawler.phrases
from crawler.messages import Response
from crawler.phrases.access import WRONG_PASSWORD
from crawler.phrases.notation import Phrase
from crawler.reading.captions import only_declines, only_pages, only_searches
from crawler.reading.front_page import obstacle_on
from crawler.reading.listing import Verdict
from crawler.reading.pagers.patterns import NEXT
from crawler.reading.stable_text import stable_text
from crawler.reading.too_many import says_too_many
from crawler.reading.totals import parse_total, says_nothing_found
from crawler.web.waits import Wait, asked_wait
from tests.phrases.sentences import LANGUAGES, SENTENCES
from tests.reading.markup import hits, page

PHRASES = {
    f"{module.name}.{name}": value
    for module in pkgutil.iter_modules(crawler.phrases.__path__)
    for name, value in vars(import_module(f"crawler.phrases.{module.name}")).items()
    if isinstance(value, Phrase)
}
# What each should be taken for, when it is all that a page says.
READINGS = {
    "waiting.TOO_MANY_REQUESTS": {"wait"},
    "access.BLOCKED": {Verdict.CHALLENGE},
    "access.CHALLENGE": {Verdict.CHALLENGE},
    "access.DEMAND_TO_ACCEPT": {Verdict.TERMS},
    "access.DEMAND_TO_SIGN_IN": {Verdict.SIGN_IN},
    "access.WRONG_PASSWORD": {"wrong password"},
    "results.TOO_MANY_RESULTS": {"too many results"},
    "results.NOTHING_FOUND": {"nothing found"},
    "results.BAD_QUERY": set(),
    "waiting.COME_BACK": set(),
    "access.ACCEPT_FOR_AN_EXTRA": set(),
    "access.COOKIES": set(),
}
in_each_language = pytest.mark.parametrize("language", LANGUAGES)


def wait_for(body, status=200):
    return asked_wait(Response("", status, {}, body.encode()))


def readings(sentence):
    shown = page(f"<p>{sentence}</p>")
    signs = {
        "wait": wait_for(sentence, 403),
        "wrong password": WRONG_PASSWORD.search(sentence),
        "too many results": says_too_many(sentence),
        "nothing found": says_nothing_found(shown),
    }
    return {name for name, is_seen in signs.items() if is_seen} | {obstacle_on(shown)} - {None}


def test_every_meaning_has_its_sentences():
    assert PHRASES.keys() == {name for name in SENTENCES if "." in name}


@in_each_language
def test_every_meaning_is_read(language):
    assert [name for name, p in PHRASES.items() if not p.search(SENTENCES[name][language])] == []


@in_each_language
def test_the_meanings_that_are_built_from_parts_are_read(language):
    assert parse_total(SENTENCES["a total of 85"][language]).count == 85
    assert NEXT.fullmatch(SENTENCES["the next page"][language].lower())
    assert only_searches(SENTENCES["a button that searches"][language])
    assert only_pages(SENTENCES["a button that pages"][language])
    assert only_declines(SENTENCES["a button that declines"][language])
    assert stable_text(SENTENCES["an age"][language]) == ""
    assert stable_text(SENTENCES["a count of views"][language]) == ""


@in_each_language
def test_no_meaning_that_bears_on_safety_is_taken_for_another(language):
    assert {name: readings(SENTENCES[name][language]) for name in READINGS} == READINGS


@in_each_language
@pytest.mark.parametrize("seconds", [30, 90, 3600])
def test_a_wait_is_read_with_its_number_and_unit(language, seconds):
    said = " ".join(
        SENTENCES[name][language]
        for name in ("waiting.TOO_MANY_REQUESTS", f"a wait of {seconds} seconds")
    )
    for answer in (wait_for(said), wait_for(said, 403), wait_for(json.dumps({"error": said}))):
        assert answer == Wait(seconds, is_refusal=True)


@in_each_language
def test_a_document_or_a_hit_that_has_such_sentences_is_no_warning(language):
    for name in READINGS:
        said = SENTENCES[name][language]
        quoting = f"<h1>Moss</h1><p>Page 4: «{said}»</p>"
        for html in (quoting, f"<article><p>{said}</p></article>", hits(("Moss", said))):
            assert obstacle_on(page(html)) is None, html
            assert wait_for(html) is None, html
        advice = f"{said} {SENTENCES['a wait of 30 seconds'][language]}"
        assert wait_for(json.dumps({"items": [{"id": 1, "text": advice}]})) is None
        assert wait_for(json.dumps({"doc": {"id": 1, "error": advice}})) is None


@pytest.mark.parametrize(
    "sentence",
    [
        "Ihre IP-Adresse ist nicht gesperrt.",
        "Die Straße wurde gesperrt. Eine IP-Adresse kann gesperrt werden.",
        "Un serveur peut bloquer une adresse IP.",
        "Su dirección IP no está bloqueada.",
        "Ваш IP-адрес не заблокирован.",
        "IPアドレスは通信の宛先を示す。利用規約は2020年に改定された。",
        "Das Land musste die Bedingungen akzeptieren.",
        "Try again with a range of under 24 hours.",
        "Zu viele Anmeldeversuche.",
        "試行回数が多すぎます。",
    ],
)
def test_sentences_that_only_resemble_a_warning(sentence):
    assert readings(sentence) == set()
    assert wait_for(json.dumps({"error": sentence}), 400) is None
