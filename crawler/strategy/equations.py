"""Lu and Wang's mean degree, and the coverage that it implies for random queries."""


def mean_degree(hits: int, documents: int) -> float | None:
    """Equation 2: hits divided by distinct documents."""
    return hits / documents if documents else None


def equation_7(degree: float) -> float:
    """Coverage where every document is as likely to be hit as any other (model M0)."""
    return 1 - float(max(degree, 1.0) ** -2.1)


def equation_8(degree: float) -> float:
    """Coverage where some documents are far likelier to be hit than others (model Mh)."""
    return 1 - 1 / max(degree, 1.0)
