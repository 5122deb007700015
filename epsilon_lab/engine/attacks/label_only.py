"""The label-only attack, on a model that returns nothing but its decision.

A right decision gives a member away where the shadows get that row right only if they trained on it. A model also
decides more firmly around its members, which the attacker learns by asking about neighbours of the row.
"""

import numpy as np

from epsilon_lab.engine.arrays import Codes, Floats, rows_by_code
from epsilon_lab.engine.attacks.evidence import Case
from epsilon_lab.engine.attacks.questions import Questions
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.measures.ranking import ranks
from epsilon_lab.engine.training.outputs import Outputs

NEIGHBOURS = 12
_SHARES_REPLACED = np.linspace(0.03, 0.2, NEIGHBOURS)
_WEIGHT_OF_FIRMNESS = 0.6
_LEAST_SPREAD = 0.1  # Between shadows, in standard deviations of the rows' confidence.


def firmness(target: Outputs, questions: Questions | None) -> Codes:
    """0 where the decision is wrong. Otherwise 1, and 1 more for each neighbour that gets the row's label too.

    A neighbour is the row with some cells taken from a row of another class.
    """
    labels, random = target.labels, np.random.default_rng(0)
    count = np.ones(len(labels), np.intp)
    if questions:
        by_class, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
        for done, share in enumerate(_SHARES_REPLACED):
            report_progress(done / NEIGHBOURS)
            beyond_own = np.cumsum(sizes)[labels] + random.integers(np.maximum(len(labels) - sizes[labels], 1))
            replaced = random.random(questions.cells.shape, np.float32) < share
            count += questions.with_cells_of(by_class[beyond_own % len(labels)], replaced).argmax(axis=1) == labels
    return count * (target.logits.argmax(axis=1) == labels)


def label_only_scores(firm: Codes, case: Case) -> Floats:
    """The log-odds that the decision gives for membership, plus a part for firmness. `case.odds` is not read."""
    from scipy.special import log_ndtr, ndtri

    # The shadows' confidence goes on a normal scale, by its rank in the class. Decisions are right above `turn`.
    references, known = np.zeros(case.references.shape, np.float32), case.trained | case.held_out
    turn, right = np.empty(len(firm)), firm > 0
    classes = list(filter(len, rows_by_code(case.labels, int(case.labels.max()) + 1)))
    for rows in classes:
        of_class = ranks(case.references[:, rows].ravel(), known[:, rows].ravel()).clip(1e-6, 1 - 1e-6)
        references[:, rows] = ndtri(of_class).reshape(-1, len(rows))
        turn[rows] = ndtri((np.count_nonzero(~right[rows]) + 0.5) / (len(rows) + 1))
    inside, outside = case._replace(references=references).sides()
    spread = max(np.sqrt(outside.pooled_variance), _LEAST_SPREAD)
    as_member = inside.mean if case.online else outside.mean + spread
    member, other = (log_ndtr(np.where(right, 1, -1) * (mean - turn) / spread) for mean in (as_member, outside.mean))

    surplus = np.zeros(len(firm))  # Of firmness, over that of rows which the shadows find as easy.
    for rows in (each[right[each]] for each in classes):
        if len(rows) > 1:
            own, usual = ranks(firm[rows]) - 0.5, ranks((as_member + outside.mean)[rows]) - 0.5
            surplus[rows] = own - usual * (own @ usual) / (usual @ usual + 1e-9)
    return member - other + _WEIGHT_OF_FIRMNESS * surplus
