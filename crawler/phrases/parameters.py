"""The names that sites give to parameters and to the keys of their data.

The patterns are for names in lower case, without punctuation unless they mention it.
"""

import re

# A position in the results, as a number.
PAGE_NAME = re.compile(r"\w*(page|seite|pagina)(d|no|nr|num|number|index|idx)?|p|pg|pn")
OFFSET_NAME = re.compile(r"\w*(offset|skip|start(at|index|record|row|pos)?)|from|first|begin")
# Looser, since it is only one sign among several of a link to the next page.
POSITION_IN_LINK = re.compile(
    r".*(?:page|offset|start|skip|seite|pagina).*|p|pg|pn|o|from|first|begin|pos"
)
POSITIONS_TO_TRY = ("page", "offset", "from", "start", "skip", "startRecord", "startIndex", "p")

# The size of a page.
SIZE_NAME = re.compile(
    r"\w*(limit|perpage|pagesize|pagelength|proseite|max(imum)?(results|records|hits|items|rows))"
    r"|size|rows|count|num|numresults|n|pp|rpp|hpp|ps|top|take|show|hits|length|retmax|max|anzahl"
    r"|idisplaylength"
)
GRAPHQL_SIZE = re.compile(r"(.*\.)?(variables|query)\.(.*\.)?first")  # elsewhere an offset
SIZES_TO_TRY = (
    *("size", "limit", "per_page", "rows", "count", "page_size", "pageSize", "num", "n", "rpp"),
    *("perPage", "perpage", "max_results", "maxResults", "hitsPerPage", "maximumRecords"),
)
SIZE_BESIDE_POSITION = {
    "from": "size",
    "offset": "limit",
    "skip": "limit",
    "start": "rows",
    "page": "per_page",
    "startrecord": "maximumRecords",
    "startindex": "count",
    "retstart": "retmax",
}

# A position in the results, as a token. The more a mistake would cost, the fewer names count.
# This one is dropped from the user's request, where a plain `after` may be a date.
CURSOR_TO_DROP = re.compile(r"(?i).*(cursor|page_?token)|(.*\.)?(variables|query)\.(.*\.)?after")
# This one is followed.
CURSOR_IN_RESPONSE = re.compile(
    r"(end)?cursor|scrollid|after|(continuation|resumption|page)token|continuation|bookmark"
)
NEXT_IN_RESPONSE = re.compile(
    r"(odata|link|hydra)?next(page|results?|record)?"
    r"(url|uri|link|href|cursor|cursormark|token|offset|start|position|number|key|id)?"
)
# This one is tried first, and the trial decides.
CURSOR_IN_REQUEST = re.compile(r"\w*(cursor|after|(page|next|continuation)token)|continuation")
CURSORS_TO_TRY = ("cursor", "after", "next", "page_token", "pageToken", "token", "continuation")
# This one, anywhere in a name, is one sign among several of a link to the next page.
CURSOR_IN_LINK = re.compile(r"cursor|next|after|(?:page|resumption).?token|continu")
# A number under this one is not counted on from, and the site's own links are followed.
MAY_BE_A_CURSOR = re.compile(r"cursor|token|after|since|last|next|before|marker|id$")
# Where a cursor is not sent back under the name that it came with.
CURSOR_SENT_AS = {
    "nextrecordposition": "startRecord",
    "scrollid": "scroll_id",
    "endcursor": "after",
    "next": "cursor",
}

# The key that identifies a record, best first.
RECORD_IDS = (
    "id uuid guid doi (page|doc|document|record|object|item)id uid pk (record)?identifier key pmid"
)
# Looser ones, for names as they are written. The values must bear them out.
MAY_NAME_A_RECORD = re.compile(r"(?i)(id|no|number|ref|code|doi|slug|key)$")
MAY_TELL_RECORDS_APART = re.compile(
    r"(?i)type|kind|class|part|collection|id$|number|no$|code|licen"
)

# A field whose value belongs to the search, and not to the record.
VARIES_WITH_QUERY = re.compile(
    r"(?i)score|rank|relevan|highlight|snippet|excerpt|position|matche[sd]|match$"
)
