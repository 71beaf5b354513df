import pytest

from crawler.query import WHOLE_LISTING, Controls, Ending, ListingOffer, Total
from crawler.strategy.interfaces import PageAnswer, PageRequest
from crawler.strategy.listings.alone import DAY, ListingStrategy


@pytest.mark.parametrize(("last_day", "asks_whole"), [("2025-03-01", False), ("2025-04-01", True)])
def test_changes_are_not_asked_for_since_a_day_in_the_future(last_day, asks_whole):
    offer = ListingOffer("OAI-PMH", False, 2, today="2025-03-08")
    strategy = ListingStrategy(0.95, Controls(listing=offer))
    first = PageRequest(WHOLE_LISTING, note={DAY: last_day})
    strategy.observe(first, PageAnswer((0, 1), Total(2), Ending.LAST))
    strategy.new_round()
    strategy.observe(strategy.next_move(), PageAnswer((0,), Total(2), Ending.MORE))
    assert (strategy.next_move().query == WHOLE_LISTING) is asks_whole
