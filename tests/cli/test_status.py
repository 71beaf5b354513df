import re

from tests.analysis.shelf import document, store
from tests.support.server import Reply

STATES = ("inline", "fetched", "snippet", "snippet", "no_text", "pending", "failed", "gone")


def test_the_rows_that_lack_their_text_are_counted(crawler_on_both):
    crawler = crawler_on_both
    rows = [document(n, "title", "text", state=state) for n, state in enumerate(STATES)]
    store(crawler.db, "mixed", documents=rows, progress={"documents": 5})
    store(crawler.db, "whole", documents=rows[:2], progress={"documents": 2})
    assert crawler.value("SELECT count(*) FROM documents WHERE content <> 'whole'") == 3
    assert crawler.status("mixed")["documents_lacking_text"] == 3
    assert crawler.status("whole")["documents_lacking_text"] == 0
    assert re.search(r"(?s)lack text.*\nmixed +interrupted +5 +3 ", crawler.run("status").stdout)
    assert "5, 3 of them without their whole text" in crawler.run("status", "mixed").stdout
    store(crawler.db, "mixed", document_changes={2: {"state": "fetched"}, 4: {"state": "gone"}})
    assert crawler.status()["documents_lacking_text"] == 1


def test_a_harvest_ends_with_the_count_of_rows_that_lack_their_text(crawler, library):
    def picture(asked):
        is_picture = re.fullmatch(r"/book/\d*7", asked.path)
        return is_picture and Reply(b"\x89PNG\r\n\x1a\n" + asked.path.encode(), kind="image/png")

    library.intercept = picture
    account = crawler.harvest(library.url, "--max-documents", 60).stdout
    lacking = crawler.value("SELECT count(*) FROM documents WHERE content <> 'whole'")
    assert lacking and f", {lacking} of them without their whole text" in account
