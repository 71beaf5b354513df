"""Figure 8: the graph that small queries make of a corpus."""

from collections import Counter

import numpy as np

from benchmarks.corpus import Counted


def island_sizes(counted: Counted, largest_query: int) -> list[int]:
    """The components that terms in 2 to `largest_query` documents form, largest first.

    A document that holds no such term is in none.
    """
    frequencies = np.bincount(np.concatenate([terms.ids for terms in counted.documents]))
    small = (frequencies >= 2) & (frequencies <= largest_query)
    parents: dict[int, int] = {}
    first_holders: dict[int, int] = {}

    def root(document: int) -> int:
        while (parent := parents.setdefault(document, document)) != document:
            parents[document] = parents[parent]
            document = parent
        return document

    for document, terms in enumerate(counted.documents):
        for term in terms.ids[small[terms.ids]].tolist():
            parents[root(document)] = root(first_holders.setdefault(term, document))
    return sorted(Counter(map(root, parents)).values(), reverse=True)
