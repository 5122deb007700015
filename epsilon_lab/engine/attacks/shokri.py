"""Shokri et al. (2017): per class, a small network learns from the shadows what a member's probabilities look like."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats, rows_by_code
from epsilon_lab.engine.attacks.shokri_networks import train_networks
from epsilon_lab.engine.attacks.shokri_schedule import FAST, PUBLISHED
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.measures.logits import probabilities
from epsilon_lab.engine.training.outputs import Outputs

# These bound memory and time, and leave the published experiments (400,000 rows of up to 100 classes) whole.
MOST_INPUTS = 100
MOST_ROWS = 400_000
# Networks are trained together up to this many inputs in all, so that their weights stay in the processor's cache.
_INPUTS_AT_ONCE = 400
# NumPy takes two to three times as long as compiled steps, but importing TensorFlow and compiling take seconds.
_SECONDS_WORTH_COMPILING = 1


def training_seconds(shadow_rows: float, classes: int, published: bool) -> float:
    schedule = PUBLISHED if published else FAST
    steps = classes * schedule.steps(int(min(shadow_rows, MOST_ROWS) / classes))
    inputs = min(classes, MOST_INPUTS)
    return steps * (inputs + 10) * (schedule.batch_size + 20) * 1.2e-8


def shokri_scores(
    shadows: Iterable[Outputs],
    targets: Sequence[Outputs],
    *,
    shadow_count: int,
    published: bool,
    classes: Codes | None = None,
) -> list[Floats]:
    """For each of `targets`, the log-odds of membership per row. Classes that no shadow has score 0."""
    count = targets[0].logits.shape[1]
    examples = _examples(shadows, MOST_ROWS // shadow_count, np.arange(count) if classes is None else classes)
    schedule = PUBLISHED if published else FAST
    scores: list[Floats] = [np.zeros(len(target.labels)) for target in targets]
    rows = [rows_by_code(target.labels, count) for target in targets]
    groups = list(_groups(examples, min(count, MOST_INPUTS)))
    all_rows = sum(len(member) for _, member in examples.values())
    compiled = training_seconds(all_rows, count, published) > _SECONDS_WORTH_COMPILING
    for done, group in enumerate(groups):
        networks = train_networks(
            [examples.pop(label) for label in group],
            schedule,
            lambda share, done=done: report_progress((done + share) / len(groups)),  # type: ignore[misc]
            compiled=compiled,
        )
        for label, network in zip(group, networks, strict=True):
            for target, by_class, into in zip(targets, rows, scores, strict=True):
                into[by_class[label]] = network.score(_inputs(target.logits[by_class[label]], label))
    return scores


def _inputs(logits: Floats, label: int) -> Floats:
    """The probability vector or, where that is too long, the label's probability and the largest others."""
    vectors = probabilities(logits).astype(np.float32)
    vectors[vectors < 1e-12] = 0  # Their products would be subnormal, which processors handle very slowly.
    if vectors.shape[1] <= MOST_INPUTS:
        return vectors
    others = np.sort(np.delete(vectors, label, axis=1), axis=1)
    return np.column_stack([vectors[:, label], others[:, 1 - MOST_INPUTS :]])


def _examples(shadows: Iterable[Outputs], rows_per_shadow: int, classes: Codes) -> dict[int, tuple[Floats, Flags]]:
    """Per class, the shadows' outputs and whether each came from a member."""
    random = np.random.default_rng(0)
    found: dict[int, list[tuple[Floats, Flags]]] = {int(label): [] for label in classes}
    for shadow in shadows:
        report_progress(0)
        by_class = rows_by_code(shadow.labels, shadow.logits.shape[1])
        quota = _quota(np.array([len(rows) for rows in by_class]), rows_per_shadow)
        for label, parts in found.items():
            rows = by_class[label]
            if len(rows) > quota:
                rows = random.choice(rows, quota, replace=False)
            if len(rows):
                parts.append((_inputs(shadow.logits[rows], label), shadow.member[rows]))
    examples = {}
    for label in [label for label, parts in found.items() if parts]:
        inputs, member = zip(*found.pop(label), strict=True)
        examples[label] = np.concatenate(inputs), np.concatenate(member)
    return examples


def _quota(sizes: Codes, total: int) -> int:
    """The most rows per class that keeps the sum within `total`: small classes stay whole, large ones are thinned."""
    sizes = np.sort(sizes)
    return int(np.max((total - np.cumsum(sizes) + sizes) // np.arange(len(sizes), 0, -1), initial=2))


def _groups(examples: dict[int, tuple[Floats, Flags]], inputs: int) -> Iterator[list[int]]:
    """Classes of similar size go together, since a group trains for as long as its largest class needs."""
    by_size = sorted(examples, key=lambda label: len(examples[label][1]))
    if by_size:
        for group in np.array_split(by_size, -(-len(by_size) * inputs // _INPUTS_AT_ONCE)):
            yield group.tolist()
