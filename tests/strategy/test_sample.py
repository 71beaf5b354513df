import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.strategy import sample as sample_module
from crawler.strategy.sample import Sample, is_plain
from crawler.strategy.vocabulary import Vocabulary

documents = st.lists(st.dictionaries(st.sampled_from("abcdefgh"), st.integers(1, 9)), min_size=1)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(documents, st.randoms(use_true_random=False))
def test_statistics_match_a_plain_count_in_any_order_of_learning(counts, random):
    vocabulary, order = Vocabulary(), random.sample(range(len(counts)), len(counts))
    sample = Sample(vocabulary)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sample_module, "INDEXING_COST", 3)
        for learned, document in enumerate(order, 1):
            sample.learn(document, vocabulary.encode(counts[document]), partial=False)
            if random.random() < 0.5 and learned < len(order):
                continue
            for word, term in vocabulary.ids.items():
                holders = sorted(each for each in order[:learned] if word in counts[each])
                assert sorted(sample.holders(term)) == holders
                assert sample.frequencies[term] == len(holders)
                assert all(
                    counts[d][word] == n for d, n in zip(*sample.occurrences(term), strict=True)
                )
    assert sample.lengths.tolist() == [len(each) for each in counts]
    assert sample.sums(np.ones(len(vocabulary), np.float32)).tolist() == sample.lengths.tolist()
    for document, expected in enumerate(counts):
        terms = sample.terms_of(document)
        words = [vocabulary.words[term] for term in terms.ids]
        assert dict(zip(words, terms.counts, strict=True)) == expected


@pytest.mark.parametrize("word", ["river", "1913", "größe", "हिन्दी", "猫", "น้ำ"])
def test_words_of_any_script_may_be_sent(word):
    assert is_plain(word)


@pytest.mark.parametrize("word", ["", "and", "OR", "not", "near", "-x", "a*", "a b", "x" * 31])
def test_what_a_source_could_read_as_syntax_is_never_sent(word):
    assert not is_plain(word)
