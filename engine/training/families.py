"""Every model family. Pages offer them in this order, and the first for some kind of data is its default."""

from epsilon_lab.engine.training import boosting, forest, neural
from epsilon_lab.engine.training.family import Family

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        neural.MLP,
        neural.LINEAR,
        neural.MOBILENET,
        neural.PCA_MLP,
        neural.CNN,
        forest.FOREST,
        boosting.XGBOOST,
    )
}


def offered(*, images: bool) -> list[Family]:
    return [family for family in FAMILIES.values() if family.images == images]
