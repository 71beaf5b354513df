import pytest

from crawler.reading.terms import MAX_TERM_LENGTH, MAX_TERMS, count_terms


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Don't split_me, v1.2", "don t split me v1 2"),
        ("Straße STRASSE", "straße strasse"),
        ("cafe\u0301 l’été", "café l été"),
        ("Donau\xaddampfer İzmir", "donaudampfer izmir"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("ภาษาไทยง่าย", "ภาษา ไทย ง่าย"),
        ("我们喜欢Python语言。", "我们 喜欢 python 语言"),
        ("東京のコンピューター", "東京 の コンピューター"),
        ("❤️ \0 \ud800 ½", ""),
    ],
)
def test_words_are_broken_and_lower_cased(text, terms):
    assert list(count_terms(text)) == terms.split()


def test_terms_are_counted():
    assert count_terms("Moss on moss") == {"moss": 2, "on": 1}


def test_long_terms_are_left_out():
    assert count_terms("a" * (MAX_TERM_LENGTH + 1) + " b") == {"b": 1}


def test_the_most_frequent_terms_survive_the_limit():
    terms = count_terms(" ".join(f"w{n}" for n in range(MAX_TERMS + 10)) + " moss moss")
    assert (len(terms), terms["moss"]) == (MAX_TERMS, 2)
