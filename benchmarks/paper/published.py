"""The numbers in Lu and Wang, "Challenges in Crawling the Deep Web", all for 20 Newsgroups."""

# A word's matches, and its new documents at return limits of 200 and 500.
TABLE_1 = {
    "understand": (1002, 200, 500),
    "said": (2295, 123, 353),
    "until": (1159, 70, 259),
    "time": (4221, 46, 135),
    "free": (1170, 40, 196),
    "year": (1681, 38, 157),
    "government": (1439, 20, 99),
    "place": (1359, 18, 91),
    "right": (2950, 1, 29),
    "else": (1679, 16, 84),
    "once": (1278, 3, 56),
    "he": (4040, 1, 9),
    "available": (1326, 20, 153),
    "few": (2006, 4, 19),
    "bit": (1289, 53, 129),
    "system": (2118, 2, 37),
    "lot": (1688, 21, 44),
}

# By return limit, the hits and the documents of 190 popular words.
FIGURE_6 = {200: (38_000, 1183), 500: (95_000, 4265)}
