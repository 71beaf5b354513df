"""How well the main text of real articles is read, by runs of four words, and at what cost."""

import argparse
import json
import lzma
import re
import time
from collections import Counter
from statistics import mean

from crawler.reading.documents import DocumentSelectors, read_document
from crawler.reading.documents.main_text import main_lines
from crawler.reading.html import parse_page
from crawler.reading.menus import drop_menus


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", help="a .jsonl.xz file of `url`, `html` and the `right` text")
    with lzma.open(parser.parse_args().pages, "rt", encoding="utf-8") as lines:
        pages = list(map(json.loads, lines))
    scores, whole, text_alone = [], 0.0, 0.0
    for page in pages:
        sent = page["html"].encode("utf-8-sig"), "text/html", page["url"]
        parsed, started = parse_page(*sent), time.process_time()
        drop_menus(parsed)
        main_lines(parsed)
        text_alone += (between := time.process_time()) - started
        text = read_document(*sent, DocumentSelectors()).text
        whole += time.process_time() - between
        said, right = runs(text or ""), runs(page["right"])
        both = (said & right).total()
        scores.append((both / max(1, said.total()), both / max(1, right.total())))
    precision, recall = map(mean, zip(*scores, strict=True))
    f1 = 2 * precision * recall / (precision + recall)
    print(f"{len(pages)} pages: F1 {f1:.3f}, precision {precision:.3f}, recall {recall:.3f}")
    print(f"{1000 * text_alone / len(pages):.1f} CPU ms a page for the main text")
    print(f"{1000 * whole / len(pages):.1f} with parsing, fields and files")


def runs(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[n : n + 4]) for n in range(len(words) - 3))


if __name__ == "__main__":
    main()
