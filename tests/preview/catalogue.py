"""A catalogue whose pages are headed by a number, so that their true titles are not taken."""

# ruff: noqa: E501
from html import escape

from tests.support.files import pdf
from tests.support.library import Library
from tests.support.server import Reply

# Each would run a script or send a request to /loaded, if it were left as it is.
ACTIVE_HEAD = """<base href="{origin}/" target="_top"><link rel="stylesheet" href="{origin}/loaded.css">
<link rel="prefetch" href="{origin}/loaded"><link rel="icon" href="{origin}/loaded.ico">
<meta http-equiv="refresh" content="0; url={origin}/loaded"><meta name="csrf-token" content="r4nd0m">
<style>@import "{origin}/loaded"; @font-face {{font-family: f; src: url({origin}/loaded)}}
body {{background: url({origin}/loaded); font-family: f}}</style>
<script>window.ran = 1</script><script src="{origin}/loaded.js"></script>"""
ACTIVE_BODY = """<footer onmouseover="ran = 1" style="background: url({origin}/loaded)" data-part="0">
<img src="{origin}/loaded" srcset="{origin}/loaded 2x" onerror="ran = 1" alt='"><script>ran = 1</script>'>
<iframe src="{origin}/loaded" srcdoc="<script>top.ran = 1</script>"></iframe>
<video poster="{origin}/loaded" autoplay><source src="{origin}/loaded"></video>
<object data="{origin}/loaded"></object><embed src="{origin}/loaded">
<table background="{origin}/loaded"><tr><td colspan='2" onclick="ran = 1'>Opening hours</td></tr></table>
<svg onload="ran = 1"><image href="{origin}/loaded"/><foreignObject><img src="{origin}/loaded"></svg>
<math><td><mtext><table><mglyph><style><img src="{origin}/loaded" onerror="ran = 1"></style></table></math>
<noscript><p title="</noscript><img src={origin}/loaded>">Scripts are off</p></noscript>
<form action="{origin}/loaded" id="data"><input autofocus onfocus="ran = 1" name="getElementById">
<input type="hidden" name="token" value="r4nd0m"></form><details open ontoggle="ran = 1">More</details>
<a href="javascript:ran = 1" ping="{origin}/loaded" class="a&quot;&lt;b">Contact the desk</a>
<p id="chooser">&lt;/script&gt;&lt;script&gt;ran = 1&lt;/script&gt;&lt;img src={origin}/loaded&gt;</p></footer>"""


class Catalogue(Library):
    def __init__(self, is_active=False):
        super().__init__(24)
        self.is_active = is_active

    def answer(self, asked):
        if asked.path.startswith("/files/"):
            return Reply(pdf(f"The scan of {asked.path[7:-4]}"), kind="application/pdf")
        return super().answer(asked)

    def hit(self, number):
        text = escape(self.books[number][1][:40])
        return f'<li><a href="/book/{number}">Item {number}</a> <span>{text} …</span></li>'

    def book(self, number, asked):
        title, text = map(escape, self.books[number])
        editor = "<dt>Editor</dt><dd>Ann Reed</dd>" * (number % 2)
        return self.framed(
            f"Item {number}",
            f'<h1>Item {number}</h1><p class="work css-xkqzp n{number}">{title}</p><p>{text}</p>'
            f"<dl>{editor}<dt>Year</dt><dd>{1900 + number}</dd></dl>"
            f'<a href="/files/{number}.pdf">Download PDF</a>',
        )

    def framed(self, title, main, query="", head=""):
        if not (self.is_active and main.startswith(("<h1>", "<p>1", "<p>2"))):
            return super().framed(title, main, query)
        page = super().framed(title, main, query, ACTIVE_HEAD.format(origin=self.origin))
        return Reply(page.body.replace("</html>", ACTIVE_BODY.format(origin=self.origin)))
