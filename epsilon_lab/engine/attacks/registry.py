"""Every attack, from the simplest to the strongest."""

from epsilon_lab.engine.attacks.asking_tasks import ATTRIBUTE, LABEL_ONLY
from epsilon_lab.engine.attacks.attack import Attack
from epsilon_lab.engine.attacks.combined import COMBINED
from epsilon_lab.engine.attacks.kmeans import KMEANS
from epsilon_lab.engine.attacks.reference import LIRA, RMIA
from epsilon_lab.engine.attacks.shokri_tasks import SHOKRI

LOSS = Attack(
    "loss",
    "Loss threshold",
    "Sees the model's confidence in each record's label, and flags the most confident.",
    needs_scores=False,
)

ATTACKS = {attack.name: attack for attack in (KMEANS, SHOKRI, LOSS, LABEL_ONLY, ATTRIBUTE, LIRA, RMIA, COMBINED)}
