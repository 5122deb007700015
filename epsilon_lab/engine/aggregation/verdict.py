"""The answer in words, for the page and the command line alike."""

from collections.abc import Mapping, Sequence

from epsilon_lab.engine.aggregation.release import Mechanism
from epsilon_lab.engine.aggregation.results import NEGLIGIBLE, TITLES, Comparison, Score, outcome_of
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.phrases import counted, listed

LAST_STEP = (
    "The last step is not private for a client's own rows: the model it builds from the shared models is trained on "
    "them without DP, and must stay with that client."
)
PAIR_TEST = "The test shows a model one real case and one that is not, so guessing is right 50% of the time."


def headline(found: Comparison) -> str:
    gaining, losing = found.who("gains"), found.who("loses")
    clients = counted(len(found.clients), "simulated client" if found.about.simulated else "client")
    gain = f"{len(gaining) or 'none'} of {clients} clearly {'gain' if len(gaining) > 1 else 'gains'}"
    lose = f"{len(losing) or 'none'} clearly {'lose' if len(losing) > 1 else 'loses'}"
    named = f" ({listed([client.name for client in losing], most=3)})" if losing else ""
    sentence = f"At ε = {found.epsilon:g}, {gain} from pooling and {lose}{named}. "
    sentence += f"On average a client's model {_picks(found.means)}"
    if not found.beats_noise:
        sentence += " Random noise in place of the shared models does about as well."
    return sentence


def setting(found: Comparison) -> str:
    clients = [client for client in found.clients if client.scores]
    rows = [client.training_rows for client in clients]
    span = f"{min(rows):,}" + f" to {max(rows):,}" * (min(rows) < max(rows))
    warm = all(client.training_rows + client.held_out_rows == client.rows for client in clients)
    return (
        f"Each client in turn has {'all its own rows' if warm else f'{span} rows of its own'}, and gets from each of "
        "the others only a model with noise in it: the smaller epsilon (ε), the more noise."
    )


def schema_sentence(schema: Schema) -> str:
    columns = counted(len(schema.columns), "column")
    return f"“{schema.name}” describes {columns}, to predict whether “{schema.label}” is “{schema.positive}”."


def fitted_sentence(scores: Mapping[str, Score], releases: int) -> str:
    """For one client, with real releases."""
    if not scores:
        return "The model is fitted, but its gain cannot be measured: the test rows are all yes or all no."
    gain = outcome_of(scores["recommended"].gain)
    clearly = f"clearly {gain}: it " if gain in ("gains", "loses") else ""
    return f"With {counted(releases, 'release')}, your model {clearly}{_picks(scores)}"


def remarks(found: Comparison) -> list[str]:
    """What a reader should know next, most important first."""
    said = []
    if outcome_of(found.means["recommended"].gain) != "gains":
        said.append(_why_no_gain(found))
    else:
        reach = f"All rows in one place, with no privacy, would reach {found.means['pooled'].auc.value:.1%}"
        share = found.recovered
        said.append(f"{reach}: pooling gives {share:.0%} of that gain." if share and share < 1 else f"{reach}.")
    trees = found.means["xgboost_raw"]
    if trees.auc.value > found.means["recommended"].auc.value + NEGLIGIBLE:
        said.append(f"{TITLES['xgboost_raw']} scores higher ({trees.auc.value:.1%}) with no sharing at all.")
    if undefined := found.who("undefined"):
        names = listed([client.name for client in undefined])
        said.append(f"Nothing can be measured for {names}, whose test rows are all yes or all no.")
    return said


def leaders(found: Comparison) -> list[str]:
    said = []
    if gaining := found.who("gains"):
        most = max(gaining, key=lambda client: client.scores["recommended"].gain.value)
        said.append(f"{listed([most.name])} gains most ({signed_percent(most.scores['recommended'].lift.value)}).")
    givers = {client.name: client.gives for client in found.clients if client.gives}
    if clear := [name for name, gives in givers.items() if outcome_of(gives) == "gains"]:
        said.append(f"{listed([max(clear, key=lambda name: givers[name].value)])} adds most for the others.")
    return said


def epsilon_advice(runs: Sequence[Comparison]) -> str:
    """`runs` differ only in epsilon, the smallest first."""
    for run in runs:
        if outcome_of(run.means["recommended"].gain) == "gains" and run.beats_noise:
            return f"Of those tried, ε = {run.epsilon:g} is the smallest with a clear average gain."
    return "No ε tried so far gives a clear average gain."


def guarantee(mechanism: Mechanism, epsilon: float, delta: float, unit: str) -> str:
    """The two kinds of epsilon are not the same thing, so each says what it promises."""
    units = "people" if unit == "person" else "rows"
    if mechanism == "gaussian":
        return (
            f"Approximate DP, as for Epsilon Lab's other models: ε = {epsilon:g} with δ = {delta:g}, when one {unit} "
            f"is added or removed. The number of {units} is shared only with noise."
        )
    return (
        f"Pure DP: ε = {epsilon:g} with δ = 0, when one {unit} is replaced by another. The exact number of {units} is "
        "shared. This is not the same promise as the default's ε."
    )


def coverage(found: Comparison) -> str:
    return (
        f"{guarantee(found.mechanism, found.epsilon, found.delta, found.unit)} That covers one shared model per "
        "client. Every other ε, mechanism or replicate is a separate rehearsal on this machine: a client that shared "
        "several would spend more. The AUC figures are not private."
    )


def signed(value: float, digits: int = 3) -> str:
    """Zero has no minus sign."""
    return f"{value:+z.{digits}f}"


def signed_percent(share: float) -> str:
    return f"{signed(100 * share, 1)}%"


def _picks(scores: Mapping[str, Score]) -> str:
    """AUC, as what it means."""
    own, pooled = scores["own"], scores["recommended"]
    unclear = ", which is no clear change" * (outcome_of(pooled.gain) == "no clear change")
    return f"picks the real case {pooled.auc.value:.1%} of the time, against {own.auc.value:.1%} on its own{unclear}."


def _why_no_gain(found: Comparison) -> str:
    if outcome_of(found.means["pooled"].gain) != "gains":
        return "Even putting all rows in one place shows no clear gain on average."
    reason = "All rows in one place would help, but at this ε the clients are too small to rise above the noise."
    return reason + " One client's gain or loss may then be luck." * bool(found.who("gains") or found.who("loses"))
