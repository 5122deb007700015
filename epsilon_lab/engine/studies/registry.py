"""Every study, by the name that the command line and the page's address use."""

from epsilon_lab.engine.studies.clip_norm import ClipNorm
from epsilon_lab.engine.studies.comparisons import EpochsAndModels, RegulariseAndBalance, Summary
from epsilon_lab.engine.studies.estimate_check import KmeansAgainstShokri
from epsilon_lab.engine.studies.real_world import RealWorldAttack
from epsilon_lab.engine.studies.sizes import ClassSizes, RowsPerClass
from epsilon_lab.engine.studies.study import Study
from epsilon_lab.engine.studies.time_multiplier import TimeMultiplier

STUDIES: dict[str, type[Study]] = {
    "summary": Summary,
    "rows-per-class": RowsPerClass,
    "epochs": EpochsAndModels,
    "class-sizes": ClassSizes,
    "regularise": RegulariseAndBalance,
    "clip-norm": ClipNorm,
    "kmeans": KmeansAgainstShokri,
    "real-world": RealWorldAttack,
    "time-multiplier": TimeMultiplier,
}
