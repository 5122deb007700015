"""Every model family. Pages offer them in this order. The first for each kind of data is the original study's."""

from collections.abc import Iterable

from epsilon_lab.engine.training import auto, boosting, forest, neural, tabular
from epsilon_lab.engine.training.family import Family

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        neural.MLP,
        neural.LINEAR,
        auto.AUTO,
        tabular.TABULAR,
        neural.MOBILENET,
        neural.PCA_MLP,
        neural.CNN,
        neural.TWO_VIEWS,
        forest.FOREST,
        boosting.XGBOOST,
    )
}


def offered(*, images: bool) -> list[Family]:
    return [family for family in FAMILIES.values() if family.images == images]


def default_family(*, images: bool, best: bool, chosen: Iterable[str]) -> Family:
    """`best` asks for the best model rather than the original study's. Choosing a network's setting means a network."""
    if best and images:
        return neural.TWO_VIEWS
    if best and all(map(auto.AUTO.takes, chosen)):
        return auto.AUTO
    return offered(images=images)[0]
