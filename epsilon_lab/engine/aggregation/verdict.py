"""The answer in words, for the page and the command line alike."""

from collections.abc import Sequence

from epsilon_lab.engine.aggregation.results import TITLES, Comparison, outcome_of
from epsilon_lab.engine.phrases import counted, listed

LAST_STEP = (
    "The last step is not private for a client's own rows: the model it builds from the shared models is trained on "
    "them without DP, and must stay with that client."
)


def headline(found: Comparison) -> str:
    gaining, losing, own, pooled = (
        found.who("gains"),
        found.who("loses"),
        found.means["own"],
        found.means["recommended"],
    )
    clients = counted(len(found.clients), "simulated client" if found.about.simulated else "client")
    gain = f"{len(gaining) or 'none'} of {clients} clearly {'gain' if len(gaining) > 1 else 'gains'}"
    lose = f"{len(losing) or 'none'} clearly {'lose' if len(losing) > 1 else 'loses'}"
    named = f" ({listed([client.name for client in losing], most=3)})" if losing else ""
    start = f"from {found.cold_start:,} rows of their own" if found.cold_start else "with all their rows"
    change = f"from {own.auc.value:.3f} to {pooled.auc.value:.3f} ({pooled.lift.value:+.1%})"
    average = {
        "gains": f"Average AUC rises {change}.",
        "loses": f"Average AUC falls {change}.",
    }.get(outcome_of(pooled.gain), f"Average AUC goes {change}, which is no clear change.")
    sentence = f"At ε = {found.epsilon:g}, starting {start}, {gain} and {lose}{named}. {average}"
    if not found.beats_noise:
        sentence += " That is no better than stacking random noise, within the margin of error."
    return sentence


def remarks(found: Comparison) -> list[str]:
    """What a reader should know next, most important first."""
    said = []
    if gaining := sorted(found.who("gains"), key=lambda client: -client.scores["recommended"].gain.value):
        most = gaining[0].scores["recommended"].lift.value
        said.append(f"{listed([gaining[0].name])} gains most ({most:+.1%}).")
    if outcome_of(found.means["recommended"].gain) != "gains":
        said.append(_why_no_gain(found))
    else:
        said.append(f"All rows in one place, with no privacy, would reach {found.means['pooled'].auc.value:.3f}.")
    trees = found.means["xgboost_raw"]
    if trees.auc.value > found.means["recommended"].auc.value:
        said.append(f"{TITLES['xgboost_raw']} scores higher ({trees.auc.value:.3f}) with no sharing at all.")
    if undefined := found.who("undefined"):
        names = listed([client.name for client in undefined])
        said.append(f"AUC is undefined for {names}, whose held-out rows lack a class, and is left out of the averages.")
    return said


def epsilon_advice(runs: Sequence[Comparison]) -> str:
    """`runs` differ only in epsilon, the smallest first."""
    for run in runs:
        if outcome_of(run.means["recommended"].gain) == "gains" and run.beats_noise:
            lift = run.means["recommended"].lift.value
            return f"Of those tried, ε = {run.epsilon:g} is the smallest with a clear average gain ({lift:+.1%})."
    return "No ε tried so far gives a clear average gain."


def coverage(found: Comparison) -> str:
    return (
        f"ε = {found.epsilon:g} protects each {found.unit}, and covers one shared model per client. Every other ε, "
        "mechanism or replicate is a separate rehearsal on this machine: a client that shared several would spend "
        "their sum. The AUC figures are not private."
    )


def _why_no_gain(found: Comparison) -> str:
    if outcome_of(found.means["pooled"].gain) != "gains":
        return "Even putting all rows in one place shows no clear gain on average."
    reason = "All rows in one place would help, but at this ε the clients are too small to rise above the noise."
    return reason + " One client's gain or loss may then be luck." * bool(found.who("gains") or found.who("loses"))
