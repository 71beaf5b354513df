from crawler.short_words import ShortWords
from tests.support.library import Library, generate_books


def test_words_that_get_only_the_form_are_no_failures_and_are_sent_no_more(crawler):
    letters = " ".join("bcdfghjklm")
    books = {
        n: (t, f"{text} {letters[n % 9 * 2 :]}") for n, (t, text) in generate_books(30).items()
    }
    with Library(books) as site:
        form = site.framed("Leit", "<h2>Leit</h2>")
        site.intercept = lambda asked: len(asked.params.get("q", "")) == 1 and form
        crawler.harvest(site.url)
    short = {asked.params["q"] for asked in site.searches if len(asked.params.get("q", "")) == 1}
    assert len(short - {"*"}) == 2
    assert not crawler.sql("SELECT kind FROM omissions WHERE effect = 'gap'")


def test_a_script_of_wide_characters_is_judged_apart_and_hits_overrule():
    words = ShortWords()
    for word in ("я", "и", "of", "an", "the"):
        words.note_refusal(word)
    assert list(map(words.is_too_short, ("b", "to", "oak", "山"))) == [True, True, False, False]
    words.note_hits("ox")
    assert list(map(words.is_too_short, ("b", "to"))) == [True, False]
