from crawler.harvest.health.answers import SuspectAnswers
from crawler.harvest.state.sessions import AnsweredSession
from crawler.query import Ending, Query
from crawler.strategy.interfaces import PageAnswer, PageRequest


def test_a_query_that_was_sent_at_several_page_sizes_cannot_show_a_repeated_page():
    suspects = SuspectAnswers()
    for word, hits in (("time", 10), ("other", 11), ("time", 24), ("time", 151)):
        answer = PageAnswer(tuple(range(hits)), None, Ending.LAST)
        suspects.observe(AnsweredSession(1, 1, PageRequest(Query(word)), answer, hits))
    assert {known.query.text for known in suspects.known_queries()} == {"other"}
