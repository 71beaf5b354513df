"""Signs that a form or a box is for something other than searching."""

from crawler.phrases.forms import CHANGE, ERRAND, SEARCH
from crawler.phrases.notation import Phrase

# The names of a box that asks for something other than words to look for.
OTHER_BOX = Phrase("""
    name  user url website from to date day month year min max qty page pin code message number
    name  ~user_name ~user_id ~first_name ~last_name ~quantity ~price ~amount ~check_in ~check_out
""")


def means_change(words: str) -> bool:
    return bool(CHANGE.search(words) or (ERRAND.search(words) and not SEARCH.search(words)))
