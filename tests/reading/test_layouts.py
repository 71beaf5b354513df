import random
from itertools import cycle

import pytest

from crawler.reading.documents import DocumentSelectors, read_document
from crawler.reading.documents.layouts.layout import FIRST_GUESS
from crawler.reading.documents.layouts.learning import learn_layout
from crawler.source import PageSample

SITE = "https://archief.example"
FOOTER = "Beheerd door de stichting Zandloper te Veen"
TOP = "<a href=/>Zandloper</a><ul><li><a href=/over>Over</a><li><a href=/hulp>Hulp</a></ul>"
FRAMES = {
    "divs": f"<div>{TOP}</div><div>{{}}</div><div><p>{FOOTER}</p></div>",
    "table": f"<table><tr><td>{TOP}<td>{{}}<tr><td colspan=2>{FOOTER}</table>",
    "flat": f"{TOP}{{}}<hr>{FOOTER}",
    "named": f"<header>{TOP}</header><main>{{}}</main><div class=voet>{FOOTER}</div>",
}


def words(seed, count):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("bdfgklmnprstaeiou", k=6)) for _ in range(count))


def title(n):
    return words(f"title {n}", 3).capitalize()


def text(n):
    """A third of the documents are stubs."""
    return words(n, 10 if n % 3 == 0 else 90) + "."


def link(n):
    return f"<a href=/stuk/{n}>{title(n)}</a>"


def cut(n):
    return f"{text(n)[:140]}…"


def others(n):
    return [100 + (n * k) % 37 + k * 40 for k in (3, 5, 7)]


def each(n, markup):
    return "".join(markup.format(link=link(m), cut=cut(m), n=m, name=title(m)) for m in others(n))


def own(n):
    return f"<div>{title(n)}</div><p>{text(n)}</p>"


def sample(n, main, frame="divs", tag="{} - Zandloper", hit=None, again=None):
    def page(inside):
        return f"<title>{tag.format(title(n), n=n)}</title>{FRAMES[frame].format(inside)}".encode()

    url, named = f"{SITE}/stuk/{n}", title(n) if hit is None else hit
    kind = "text/html; charset=utf-8"
    return PageSample(page(main), kind, url, named, (url,), again and page(again))


def learn(samples, earlier=FIRST_GUESS):
    return learn_layout(samples, DocumentSelectors(), earlier, [])[0]


def read(page, layout):
    sent = page.body, page.content_type, page.url
    return read_document(*sent, DocumentSelectors(), layout=layout)


def readings(main, size=12, **given):
    """Learns from the first documents, and reads those and a few others."""
    pages = {n: sample(n, main(n), **given) for n in range(1, size + 5)}
    layout = learn(list(pages.values())[:size])
    return {n: read(page, layout) for n, page in pages.items()}


TEASERS = {
    "titles": lambda n: f"<div><h2>Zie ook</h2><ul>{each(n, '<li>{link}')}</ul></div>",
    "summaries": lambda n: f"<h2>Zie ook</h2><ul>{each(n, '<li>{link}<p>{cut}</p>')}</ul>",
    "no boxes": lambda n: f"<h2>Zie ook</h2>{each(n, '<h3>{link}</h3><p>{cut}</p>')}",
    "lines": lambda n: f"<p><b>Zie ook</b><br>{each(n, '{link}<br>')}</p>",
    "one line": lambda n: f"<p>Zie ook: {each(n, '{link}, ')}</p>",
    "dl": lambda n: f"<dl>{each(n, '<dt>{link}<dd>{cut}')}</dl>",
    "rows": lambda n: f"<table>{each(n, '<tr><td>{n}<td>{link}<td>{cut}')}</table>",
    "cards": lambda n: f"<div>{each(n, '<a href=/stuk/{n}><h3>{name}</h3><p>{cut}</p></a>')}</div>",
    "dashes": lambda n: f"<ul>{each(n, '<li>{link} – {cut}')}</ul>",
    "neighbours": lambda n: f"<p>« {link(n + 200)} | {link(n + 300)} »</p>",
    "next": lambda n: f"<p>Volgende: {link(n + 200)}</p>",
    "some pages": lambda n: f"<h2>Zie ook</h2><ul>{each(n, '<li>{link}')}</ul>" * (n % 4 == 0),
    "growing": lambda n: (
        "<h2>Bekeken</h2>" * (n > 1)
        + "".join(f"<div>{link(m)}<p>€ {m},50</p></div>" for m in range(max(1, n - 4), n))
    ),
    "itself too": lambda n: (
        "<h2>Nieuw</h2><ul>" + "".join(f"<li>{link(m)}<p>{cut(m)}</p>" for m in (2, 3, 50 + n))
    ),
}


@pytest.mark.parametrize(("kind", "frame"), list(zip(TEASERS, cycle(FRAMES))))
def test_only_the_document_is_left(frame, kind):
    for n, found in readings(lambda n: own(n) + TEASERS[kind](n), frame=frame).items():
        assert (found.title, found.text) == (title(n), f"{title(n)}\n{text(n)}")
        assert not found.fields


def replies(n, head):
    return "".join(f"<div>{head(k)}<p>{words(100 * n + k, 12)}</p></div>" for k in range(n % 4))


OWN = {
    "sentences": lambda n: f"<p>Dit stuk vervangt {link(n + 50)} en {link(n + 60)} geheel.</p>",
    "a short sentence": lambda n: f"<p>Zie {link(n + 50)}.</p>",
    "a list of sentences": lambda n: (
        f"<h2>Noten</h2><ul>{each(n, '<li>{link} zegt {n} meer')}</ul>"
    ),
    "replies": lambda n: (
        "<h2>Reacties</h2>" + replies(n, lambda k: f"<a href=/stuk/90{k}>{words(k, 2)}</a>")
    ),
    "replies that cite": lambda n: replies(n, lambda k: f"<p>Zoals {link(n + k + 50)} zegt</p>"),
    "a late reply": lambda n: f"<section><p>{words(-n, 9)}</p></section>" * (n > 12),
    "a verdict": lambda n: "<p>Het beroep is met kosten verworpen.</p>" * (n != 5),
    "a form letter": lambda n: f"<p>Wij hebben uw brief goed ontvangen.</p><p>{words(-n, 7)}</p>",
    "a rare list": lambda n: f"<ul>{each(n, '<li>{link}')}</ul>" * (n % 4 == 0),
    "a list as long as it needs": lambda n: (
        "<h3>Gewijzigd door</h3>" * (n % 5 > 0)
        + "".join(f"<div>{link(10 * n + k + 300)}</div>" for k in range(n % 5))
    ),
    "citations": lambda n: f"<h3>Cases cited</h3><ul>{each(n + 9, '<li>{link}')}</ul>",
    "an index": lambda n: (
        "<p>Vervallen zijn:</p>" + "".join(f"<p>{link(20 * n + k + 300)}</p>" for k in range(12))
    ),
    "a line of them": lambda n: "<p>Zaken: " + ", ".join(link(9 * n + k) for k in range(n % 5 + 1)),
    "an amendment": lambda n: f"<p>Amended by: {link(n + 50)}</p>",
    "a shared step": lambda n: f"<ol><li>Klop de eieren met de melk.</ol><p>{words(-n, 7)}</p>",
    "facts": lambda n: (
        "<table><tr><th>Status<td>open<tr><th>Licentie<td>Vrij voor elk gebruik "
        f"zonder naam<tr><th>Vervangt<td>{link(n + 50)}<tr><th>Jaar<td>{1900 + n}</table>"
    ),
}


@pytest.mark.parametrize("frame", ["divs", "flat"])
@pytest.mark.parametrize("kind", OWN)
def test_no_word_of_the_document_is_lost(frame, kind):
    def main(n):
        return own(n) + OWN[kind](n) + TEASERS["titles"](n)

    for n, found in readings(main, frame=frame).items():
        alone = f"<meta charset=utf-8><main>{(own(n) + OWN[kind](n)).replace('div>', 'p>')}</main>"
        right = read_document(alone.encode(), "text/html", SITE, DocumentSelectors())
        assert (found.text, found.fields) == (right.text, right.fields)


@pytest.mark.parametrize(
    ("tag", "hit", "top"),
    [
        ("Nieuws: {}", None, "<div>{}</div>"),
        ("Nieuws: {}", "", ""),
        ("Zandloper | {}", "Details", "<div>{}</div>"),
        ("{} - Zandloper", "", ""),
        ("Zandloper", None, "<div>{}</div>"),
        ("Zandloper", "", "<h1>Archief</h1><h2>{}</h2>"),
        ("Vraag #{n} - Zandloper", "Vraag #{n} (Nieuw): {}", "<h2>Vraag #{n}</h2><h3>{}</h3>"),
        ("Vraag #{n}: {} - Zandloper", "Vraag #{n}: {}", "<h2>Vraag #{n}</h2><h3>{}</h3>"),
    ],
)
def test_a_title_is_the_subject_without_the_sites_name(tag, hit, top):
    def page(n):
        named = hit and hit.format(title(n), n=n)
        return sample(n, f"{top.format(title(n), n=n)}<p>{text(n)}</p>", tag=tag, hit=named)

    layout = learn([page(n) for n in range(8)])
    assert [read(page(n), layout).title for n in (3, 20)] == [title(3), title(20)]


def test_a_start_that_the_titles_themselves_share_stays():
    named = {n: f"Verslag: {title(n)}" for n in range(8)}
    tag = "Verslag: {} - Zandloper"
    pages = [sample(n, f"<b>{t}</b><p>{text(n)}", tag=tag, hit=t) for n, t in named.items()]
    assert read(pages[0], learn(pages)).title == named[0]


def test_two_documents_are_enough_for_the_frame_and_too_few_for_a_sentence():
    shared = "Het beroep is met kosten verworpen."
    found = readings(lambda n: f"{own(n)}<p>{shared}</p>", size=2)[1]
    assert (found.title, found.text) == (title(1), f"{title(1)}\n{text(1)}\n{shared}")


def test_numbers_about_the_visitor_or_an_author_are_no_fields():
    def main(n):
        card = f"<div><a href=/lid/{n % 3}>{words(n % 3, 2)}</a><br>Berichten: {n % 3 + 70}<br>"
        cart = "</div><div><a href=/mand>Mand</a> <p><b>Totaal:</b> € 0,00</p>"
        return f"{own(n)}{card}Woont: Veen {n % 3}</div><p><b>Omvang:</b> {n % 2 + 8}</p>{cart}"

    found = readings(main)[14]
    assert found.fields["omvang"] == "8" and not found.fields.keys() & {"berichten", "totaal"}
    assert "Berichten" not in found.text and words(2, 2) in found.text


def test_a_fact_that_the_first_pages_share_comes_back_when_one_differs():
    def page(n):
        status = "dicht" if n == 20 else "open"
        return sample(n, f"{own(n)}</div><div><a href=/x>Meer</a><dl><dt>Status<dd>{status}</dl>")

    first = learn([page(n) for n in range(8)])
    assert read(page(20), first).left_out.lacks_usual_part
    later = learn([page(n) for n in (*range(8), 20)], first)
    assert [read(page(n), later).fields for n in (1, 20)] == [
        {"status": s} for s in ("open", "dicht")
    ]


def test_what_differs_between_two_fetches_is_left_out():
    def main(n, visit):
        return f"{own(n)}<p>{words(f'{n} {visit}', 8)}</p><p>Deel {n}, gelezen door {title(-n)}</p>"

    pages = [sample(n, main(n, 1), again=main(n, 2) if n < 2 else None) for n in range(8)]
    found = read(sample(30, main(30, 3)), learn(pages))
    assert found.text == f"{title(30)}\n{text(30)}\nDeel 30, gelezen door {title(-30)}"


def test_the_line_that_marks_cut_texts_stays():
    def main(n):
        return own(n) + "</div><div>Word lid om verder te kunnen lezen" * (n % 3 == 0)

    assert readings(main)[3].text.endswith("verder te kunnen lezen")


@pytest.mark.parametrize("now", ["<p>{notice}</p><b>{n}</b>", "<p>{text}</p><p>{notice}</p>"])
def test_a_sentence_that_replaces_every_text_or_is_added_to_it_stays(now):
    notice, first = "Dit stuk is voor nu ingetrokken.", learn([sample(n, own(n)) for n in range(8)])
    mains = (
        f"<div>{title(n)}</div>" + now.format(notice=notice, n=n, text=text(n)) for n in range(8)
    )
    pages = [sample(n, main) for n, main in enumerate(mains)]
    found = read(pages[1], learn(pages, first)).text
    assert notice in found and FOOTER not in found


def test_a_reply_or_a_state_that_some_documents_share_stays_beside_the_text():
    thanks = "Bedankt, dat heeft het opgelost."

    def main(n):
        reply = {2: words(-2, 8), 4: thanks, 7: thanks, 8: thanks}.get(n, "")
        state = "dicht" if n in (1, 5, 10) else "open"
        return f"<div>{own(n)}</div><blockquote>{reply}</blockquote><address>{state}</address>"

    assert readings(main, size=16)[4].text.endswith(f"{thanks}\nopen")


def test_files_with_the_shape_of_a_documents_address_are_no_teasers():
    annex = "<h2>Bijlagen</h2><p><a href=/stuk/{}-a.pdf>{}</a></p>"
    found = readings(lambda n: own(n) + annex.format(n, title(-n)))[14]
    assert [file.url for file in found.files] == [f"{SITE}/stuk/14-a.pdf"]


def test_a_section_that_all_documents_share_stays_and_a_sentence_after_it_goes():
    advice = "Advies", "Gebruik het toestel niet meer.", "U krijgt al uw geld terug."
    section = "<h2>{}</h2><ul><li>{}<li>{}</ul><div>Meld u aan voor onze brief</div>".format(
        *advice
    )
    assert readings(lambda n: own(n) + section)[14].text.endswith("\n".join(advice))
