import html
import json
import os
import re
import shutil
import subprocess
from contextlib import closing

import pytest

from crawler.store.schema import now
from tests.analysis.shelf import document, store
from tests.support.command import Crawler
from tests.support.server import Reply, Server

FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]  # fmt: skip
HOSTILE = (
    "</title></svg>'\"><script>document.title='ran'</script><img src=/leak>\u202e\x1b" + "W" * 300
)
POLICY = re.compile(r'<meta http-equiv="Content-Security-Policy"[^>]*>')
# The report runs no script, so a page around it does the measuring.
EXAMINER = """<!doctype html><iframe src=/report width=1200></iframe>
<iframe src=/report width=360></iframe><iframe src=/no-policy></iframe>
<iframe src=/tampered></iframe><script>
onload = () => document.body.textContent = JSON.stringify([0, 1, 2, 3].map(at => {
  const page = frames[at].document, all = selector => [...page.querySelectorAll(selector)];
  const spills = node => node.scrollWidth > node.clientWidth + 1;
  const leaves = node => {
    const [inner, outer] = [node, node.ownerSVGElement].map(n => n.getBoundingClientRect());
    return inner.left < outer.left - 1 || inner.right > outer.right + 1
      || inner.top < outer.top - 1 || inner.bottom > outer.bottom + 1;
  };
  return {
    title: page.title, text: page.body.innerText,
    active: all('script, img, [style], [href]:not([href^="#"])').length,
    layout: frames[at].getComputedStyle(all('.cards')[0]).display,
    spilled: [...all('html, .card').filter(spills), ...all('svg > *').filter(leaves)]
      .map(node => node.outerHTML.slice(0, 200)),
  };
}));
</script>"""


def session(number, query, hits=10, new=1):
    row = {"number": number, "round": 1, "query_number": (number + 1) // 2, "query": query}
    row |= {"page": 2 - number % 2, "purpose": "harvest", "outcome": "more", "total": 500}
    row |= {"hits": hits, "new_documents": new, "approximate": False, "document_numbers": b""}
    return row | {"sent_at": now()}


def figures(sessions, size=None):
    """Of a crawl that finds one document in each session."""
    degree = 1 + sessions / 10_000
    row = {"round": 1, "round_sessions": sessions, "query_sessions": sessions}
    row |= {"requests": 2 * sessions, "documents": sessions, "mean_degree": degree}
    row |= {"coverage_eq7": 1 - degree**-2.1, "coverage_eq8": 1 - 1 / degree}
    if size:
        share = sessions / size
        row |= {"coverage": share, "coverage_low": share * 0.9, "coverage_high": share * 1.1}
    return row


def crawl(sessions, size=None, query="river", **progress):
    points = range(1, sessions + 1, 1 + sessions // 1000)
    return {
        "sessions": [session(number, query) for number in range(1, sessions + 1)],
        "estimates": [figures(at, size) | {"made_at": now()} for at in points],
        "progress": figures(sessions, size) | {"estimated_size": size} | progress,
    }


def trouble(kind, message, status=None):
    return {"met_at": now(), "kind": kind, "message": message, "status": status}


@pytest.fixture(scope="module")
def several(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    db = folder / "harvest.db"
    words = dict.fromkeys(("stop_detail", "missing", "method", "model"), HOSTILE)
    store(
        db,
        HOSTILE,
        url=f"javascript:{HOSTILE}",
        **crawl(20, 40, HOSTILE, stop_reason="stalled", **words),
        documents=[document(0, HOSTILE, HOSTILE)],
        troubles=[trouble("query", HOSTILE, 500)],
        source={"findings": {HOSTILE: [HOSTILE, {HOSTILE: True}]}},
    )
    refusal = "robots.txt forbids /find"
    blocked = {"stop_reason": "blocked", "stop_detail": refusal, "requests": 1}
    store(db, "blocked", progress=blocked, troubles=[trouble("blocked", refusal)] * 2)
    store(db, "early", **crawl(1))
    store(db, "again", **crawl(30, 40))
    second = figures(90) | {"round": 2, "coverage": None}
    store(db, "again", estimates=[second | {"made_at": now()}], progress=second)
    store(db, "empty", sessions=[session(1, None, 0, 0)], progress={"query_sessions": 1})
    store(db, "done", **crawl(8, stop_reason="complete", stop_detail="all is listed", coverage=1))
    store(
        db,
        "large",
        **crawl(60_000, 75_000, stop_reason="budget", stop_detail="enough", failed_documents=7),
        documents=[document(n, f"Title {n}", "x" * (900 if n < 500 else 30)) for n in range(1000)],
        source={"return_limit": 20, "findings": {"page_size": 10, "page size": 10, "or": False}},
    )
    with closing(Crawler(db, folder, in_process=True)) as crawler:
        assert crawler.run("report").stderr == "Wrote crawler-report.html\n"
        yield crawler


def page_of(crawler):
    return (crawler.folder / "crawler-report.html").read_text("utf-8")


SAYS = {
    "blocked": ["Blocked robots.txt forbids /find.", "no estimate yet", "forbids /find 2"],
    "early": ["has not finished", "Coverage is unknown, with 1 document after 1 query session."],
    "again": ["unknown 75.0% after round 1", "Equation 8 Round 1 ⟨d⟩"],
    "empty": ["for 1 query", "is not known"],
    "done": ["Complete All is listed.", "100.0%", "nothing is left to find"],
    "large": [
        "80.0% between 72.0% and 88.0%",
        "About 15,000 of the source's roughly 75,000 documents.",
        "a median of 30 characters, against 900",
        "30,000 of 30,000 queries matched more",
        "could not be fetched: 7 documents",
        "Each bar is the mean of 300 queries",
        "can do page size 10 or no",
    ],
}


@pytest.mark.parametrize("name", SAYS)
@pytest.mark.slow
def test_what_it_says_of_each_kind_of_source(several, name):
    (article,) = (
        part for part in page_of(several).split("<article") if f"<bdi>{name}<" in part[:60]
    )
    text = " ".join(html.unescape(re.sub("<[^>]*>", " ", article)).split())
    assert [phrase for phrase in SAYS[name] if phrase not in text] == []
    assert len(article) < 80_000 and not re.search(r"\b(nan|inf)\b", article)


def test_the_crawl_is_drawn_where_the_axes_put_it(several):
    page = several.run("report", "large", "-o", "-").stdout
    coverage, equations, _ = re.findall("<svg.*?</svg>", page)

    def tick(svg, label, axis):
        return float(re.search(rf'<text[^>]* {axis}="([\d.]+)"[^>]*>{label}<', svg)[1])

    for svg, label in ((coverage, "60,000"), (equations, None)):
        x, y = map(float, re.search(r'cx="([\d.]+)" cy="([\d.]+)"', svg).groups())
        grid = [float(at) for at in re.findall(r'y1="([\d.]+)"', svg)[:5]]
        assert (y - grid[0]) / (grid[4] - grid[0]) == pytest.approx(0.8, abs=0.001)
        if label:
            assert x == tick(svg, label, "x")
        else:
            one, ten = tick(svg, 1, "x"), tick(svg, 10, "x")
            assert 10 ** ((x - one) / (ten - one)) == pytest.approx(7, abs=0.01)
    assert "<nav" not in page and "robots.txt" not in page


def test_json_and_a_database_with_no_source(several, crawler):
    (early,) = json.loads(several.run("report", "early", "--json").stdout)
    assert (early["status"]["documents"], early["best_queries"][0]["query"]) == (1, "river")
    crawler.run("db", "upgrade")
    assert "holds no source yet" in crawler.run("report", "-o", "-").stdout


@pytest.mark.slow
def test_in_a_browser_hostile_text_stays_text_and_in_its_place(several, tmp_path):
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    page = page_of(several)
    pages = {
        "/": EXAMINER,
        "/report": page,
        "/no-policy": POLICY.sub("", page),
        "/tampered": page.replace("<main>", f"<main>{HOSTILE}"),
    }
    with Server(lambda asked: Reply(pages.get(asked.path, ""))) as server:
        command = [chromium, *FLAGS, f"--user-data-dir={tmp_path}", "--dump-dom", server.origin]
        shown = subprocess.run(command, capture_output=True, text=True, timeout=180, check=True)
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", shown.stdout, re.DOTALL)[1]))
    wide, narrow, no_policy, tampered = seen
    assert {asked.path for asked in server.asked} - {"/favicon.ico"} == set(pages)
    assert {each["title"] for each in seen} == {"Harvest report: 7 sources"}
    assert (no_policy["active"], tampered["active"]) == (0, 2)
    for each in (wide, narrow):
        assert (each["layout"], each["spilled"]) == ("grid", [])
        assert each["text"].count("<script>document.title='ran'</script>") == 18
        assert not re.search("[\u202e\x1b]", each["text"])
