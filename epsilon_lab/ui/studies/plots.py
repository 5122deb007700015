"""Each study's plots."""

import math
from collections.abc import Callable, Sequence

import plotly.graph_objects as go

from epsilon_lab.engine.measures.gauges import GAUGES
from epsilon_lab.engine.phrases import epsilon_label, privacy_name
from epsilon_lab.engine.studies import clip_norm, comparisons, estimate_check, real_world, sizes
from epsilon_lab.engine.studies.experiments import ExperimentStudy
from epsilon_lab.engine.studies.study import Line, Study
from epsilon_lab.ui import figures, tips
from epsilon_lab.ui.figures import ADVANTAGE_TITLE, EPSILON_TITLE, NEUTRAL
from epsilon_lab.ui.studies import marks
from epsilon_lab.ui.studies.marks import ACCURACY, Plot, Table, add_measured, blank, by, cells, percents

_APART = 0.18  # From the middle of a place, to the mark with DP or the one without.
_VARIANTS_APART = 0.15
_ACCURACY = GAUGES["accuracy"].meaning
_WORTH = (
    f"{_ACCURACY} Where one outcome is rare, how often it puts two cases in the right order (AUC). The square is the "
    "same training without DP, whose leakage is shown. The share kept is of the well-trained model."
)
_LEAKAGE = tips.ADVANTAGE
_LARGEST = f"The leakage in the class where it is highest. Chance: {tips.CHANCE}"
_PRECISION = "How many of the records that the attack flags really were in the data. 50% is guessing."
_KEPT = "The model's gain over guessing, as a share of that of a well-trained model without DP on the same rows."
_TIMES = "k-means needs the model alone, and Shokri its shadow models too. The first also pays for compiling."
_CONFIDENCE = "The probability that the model gave to the class which the attacker was aiming for."


def plots(study: ExperimentStudy, table: Table) -> list[Plot]:
    """The first two answer the study's question."""
    return _PLOTS[type(study)](table, figures.ATTACK if study.shadows else figures.ESTIMATE)


def _summary(table: Table, leak: str) -> list[Plot]:
    """Each data set by the figure that its share kept rests on, beside the model that it is a share of."""
    gauges = dict.fromkeys(cells(table, "judged_by"))
    worth = blank("", f"{' or '.join(gauges)}, %")
    x = marks.places(worth, table, lambda line: f"{line['data']}" + f" ({line['judged_by']})" * (len(gauges) > 1))
    marks.add_guessing(worth, x, table, "judged_guessing")
    _add_beside_no_dp(worth, x, table, "judged", figures.UTILITY)
    private = [line for line in table if line["epsilon"]]
    style = {"name": "Well trained, no DP", "marker": {"symbol": "diamond-open"}}
    add_measured(worth, [x[table.index(line)] for line in private], private, "judged_well_trained", NEUTRAL, **style)
    largest = blank("", ADVANTAGE_TITLE)
    marks.add_chance(largest, marks.places(largest, table, lambda line: f"{line['data']}"), table, "max_class_chance")
    _add_beside_no_dp(largest, x, table, "max_class_advantage", leak)
    return [
        Plot("What DP costs", _WORTH, worth),
        _leakage_by(table, "data", leak),
        Plot("The most exposed class", _LARGEST, largest),
    ]


def _regularise(table: Table, leak: str) -> list[Plot]:
    accuracy = blank("", ACCURACY)
    x = marks.places(accuracy, table, lambda line: f"{line['variant']}")
    marks.add_guessing(accuracy, x, table)
    _add_beside_no_dp(accuracy, x, table, "accuracy", figures.UTILITY)
    return [_leakage_by(table, "variant", leak), Plot("Accuracy", _ACCURACY, accuracy)]


def _leakage_by(table: Table, across: str, leak: str) -> Plot:
    plot = blank("", ADVANTAGE_TITLE)
    x = marks.places(plot, table, lambda line: f"{line[across]}")
    marks.add_chance(plot, _beside(x, table), table, width=2 * _APART)
    marks.add_ceilings(plot, _beside(x, table), table, half_width=_APART)
    _add_beside_no_dp(plot, x, table, "advantage", leak)
    return Plot("Leakage", _LEAKAGE, plot)


def _beside(x: Sequence[float], table: Table) -> list[float]:
    return [place + (_APART if line["epsilon"] else -_APART) for place, line in zip(x, table, strict=True)]


def _add_beside_no_dp(plot: go.Figure, x: Sequence[float], table: Table, column: str, colour: str) -> None:
    for epsilon, lines in by(table, "epsilon").items():
        style = {"name": privacy_name(epsilon), "marker": {"symbol": "circle" if epsilon else "square"}}
        beside = _beside([x[table.index(line)] for line in lines], lines)
        add_measured(plot, beside, lines, column, colour if epsilon else NEUTRAL, **style)


def _epochs(table: Table, leak: str) -> list[Plot]:
    variants, drawn = by(table, "variant"), []

    def place(line: Line) -> float:
        aside = list(variants).index(line["variant"]) - 1.5
        return figures.epsilon_position(cells([line], "epsilon")[0]) + _VARIANTS_APART * aside

    for title, help, column, y_title, colour in (
        ("Leakage", _LEAKAGE, "advantage", ADVANTAGE_TITLE, leak),
        ("Accuracy", _ACCURACY, "accuracy", ACCURACY, figures.UTILITY),
        ("The attack's precision", _PRECISION, "precision", "Precision, %", leak),
    ):
        plot = blank(EPSILON_TITLE, y_title)
        figures.epsilon_axis(plot)
        for number, (name, lines) in enumerate(variants.items()):
            x = list(map(place, lines := sorted(lines, key=place)))
            # An empty line keeps the curve from running on to "no DP", which is not a large epsilon.
            x[-1:-1], lines[-1:-1] = [x[-1]], [dict.fromkeys(lines[-1])]
            symbol = ("circle", "diamond")[number // 2] + ("-open", "")[number % 2]
            line = {"dash": ("dot", "solid")[number % 2], "width": 1.5}
            add_measured(
                plot, x, lines, column, colour, name=name, mode="lines+markers", line=line, marker={"symbol": symbol}
            )
        drawn.append(Plot(title, help, plot))
    leakage, accuracy, precision = (plot.figure for plot in drawn)
    marks.add_chance(leakage, list(map(place, table)), table, width=_VARIANTS_APART)
    marks.add_ceiling_across_epsilon(leakage, table)
    marks.add_guessing(accuracy, [1], table[:1], half_width=4)
    figures.level_line(precision, 50)
    return drawn


def _class_sizes(table: Table, leak: str) -> list[Plot]:
    ordered = sorted(table, key=lambda line: cells([line], "training_rows"))
    across = "Class, from smallest to largest"
    dots, bars = blank(across, ADVANTAGE_TITLE), blank(across, "Training rows")
    marks.add_chance(dots, range(len(ordered)), ordered, width=1)
    for marked, name, colour in ((False, "Other classes", NEUTRAL), (True, "Most exposed", leak)):
        shown = {place: line for place, line in enumerate(ordered) if line["most_exposed"] == marked}
        x, lines = list(shown), list(shown.values())
        rows, text = cells(lines, "training_rows"), list(map(figures.label, cells(lines, "class")))
        bars.add_bar(x=x, y=rows, hovertext=text, hoverinfo="text+y", width=0.8, name=name, marker_color=colour)
        add_measured(dots, x, lines, "advantage", colour, name=name, text=text, hovertemplate="%{text}: %{y:.1f}")
    dots.update_traces(marker_size=6, error_y={"thickness": 0.5, "width": 0}, selector={"type": "scatter"})
    few, named = len(ordered) <= figures.MOST_NAMED, dict[int, str]()
    for place, line in enumerate(ordered):
        has_room = place - max(named, default=-math.inf) >= len(ordered) / figures.MOST_NAMED
        if has_room and (few or line["most_exposed"]):
            named[place] = f"{line['class']}"
    for plot in (dots, bars):
        plot.update_xaxes(tickvals=list(named), ticktext=figures.axis_labels(list(named.values())), showgrid=False)
        plot.update_layout(barmode="overlay", xaxis_zeroline=False, xaxis_tickangle=None if few else -90)
    marking = "Marked are the classes whose leak is clearly beyond chance and largest."
    return [Plot("Leakage of each class", f"{_LEAKAGE} {marking}", dots), Plot("Size of each class", marking, bars)]


def _clip_norm(table: Table, leak: str) -> list[Plot]:
    accuracy, advantage = blank("Clip norm", ACCURACY), blank("Clip norm", ADVANTAGE_TITLE)
    for plot in (accuracy, advantage):
        x = marks.places(plot, table, lambda line: f"{line['clip_norm']:g}")
    marks.add_chance(advantage, x, table)
    marks.add_ceilings(advantage, x, table)
    runs = list(by(table, "variant"))
    beside = [place + 0.15 * (runs.index(line["variant"]) - 1) for place, line in zip(x, table, strict=True)]
    add_measured(accuracy, beside, table, "accuracy", figures.UTILITY, name="One training run")
    colours = [leak if line["variant"] == "Run 1" else figures.ESTIMATE for line in table]
    add_measured(advantage, beside, table, "advantage", leak, name="One training run", marker={"color": colours})
    marks.add_guessing(accuracy, x, table)
    return [Plot("Accuracy", _ACCURACY, accuracy), Plot("Leakage", _LEAKAGE, advantage)]


def _kmeans(table: Table, leak: str) -> list[Plot]:
    table = sorted(table, key=lambda line: line["epsilon"] or math.inf)
    overall, largest, seconds = (
        blank("Epsilon (ε)", title) for title in (ADVANTAGE_TITLE, ADVANTAGE_TITLE, "Training, seconds")
    )
    for plot in (overall, largest, seconds):
        x = marks.places(plot, table, lambda line: epsilon_label(*cells([line], "epsilon")))
    for plot, column, chance in (
        (overall, "advantage", "chance"),
        (largest, "max_class_advantage", "max_class_chance"),
    ):
        marks.add_chance(plot, x, table, chance)
        add_measured(plot, [at - 0.1 for at in x], table, f"kmeans_{column}", figures.ESTIMATE, name="k-means")
        shokri = {"name": "Shokri", "marker": {"symbol": "diamond"}}
        add_measured(plot, [at + 0.1 for at in x], table, f"shokri_{column}", leak, **shokri)
    for column, name, colour in (("kmeans_seconds", "k-means", figures.ESTIMATE), ("shokri_seconds", "Shokri", leak)):
        seconds.add_bar(x=x, y=cells(table, column), name=name, marker_color=colour, hovertemplate="%{y:.1f} s")
    return [
        Plot("Leakage", _LEAKAGE, overall),
        Plot("Time", _TIMES, seconds),
        Plot("The most exposed class", _LARGEST, largest),
    ]


def _real_world(table: Table, leak: str) -> list[Plot]:
    reached, advantage = blank("Confidence reached, %", "Searches, %"), blank("", ADVANTAGE_TITLE)
    for line, dash in zip(table, ("solid", "solid", "dot", "dashdot", "longdash"), strict=False):
        shares = {float(name.rpartition("_")[2]): cell for name, cell in line.items() if name.startswith("share_from_")}
        reached.add_scatter(
            x=[*(100 * start for start in shares), 100],
            y=[*(100 * float(share or 0) for share in shares.values()), 0],
            name=line["variant"],
            mode="lines",
            line={"shape": "hv", "dash": dash, "color": NEUTRAL if line is table[0] else leak},
            hovertemplate="%{y:.1f}%",
        )
    x = marks.places(
        advantage, table, lambda line: f"{line['variant']}{'' if line['attack'] else ' (too few records)'}"
    )
    marks.add_chance(advantage, x, table)
    marks.add_ceilings(advantage, x, table)
    add_measured(advantage, [at - 0.1 for at in x], table, "advantage", leak, name="Without data")
    informed = {"name": "With real data", "marker": {"symbol": "diamond-open"}}
    add_measured(advantage, [at + 0.1 for at in x], table, "advantage_with_real_data", leak, **informed)
    reached.update_xaxes(range=[49, 101])
    return [Plot("The records it made up", _CONFIDENCE, reached), Plot("Leakage", _LEAKAGE, advantage)]


def _rows_per_class(table: Table, leak: str) -> list[Plot]:
    def kept(line: Line) -> str:
        value, low = cells([line], "kept")[0], cells([line], "kept_low")[0]
        return "–" if value is None else f"{value:.0%}{' ✓' if low >= sizes.USEFUL else ''}"

    def leaked(line: Line) -> str:
        return f"<b>{percents([line], 'advantage')[0]:.1f}</b>" if line["leak_detected"] else "none<br>detected"

    return [
        Plot(f"Gain kept (✓ clearly over {sizes.USEFUL:.0%})", _KEPT, _map(table, "kept", figures.UTILITY, kept)),
        Plot("Leakage, points", _LEAKAGE, _map(table, "advantage", leak, leaked)),
    ]


def _map(table: Table, column: str, colour: str, text: Callable[[Line], str]) -> go.Figure:
    plot = blank("Training rows per class", "Epsilon (ε)")
    plot.add_heatmap(
        x=[f"{size:,.0f}" for size in cells(table, "rows_per_class")],
        y=list(map(epsilon_label, cells(table, "epsilon"))),
        z=percents(table, column),
        text=list(map(text, table)),
        texttemplate="%{text}",
        textfont={"color": "#111", "size": 12},
        colorscale=[[0, "#E9EBEE"], [1, colour]],
        hoverinfo="skip",
        **{"zmin": 0, "zmax": 100, "xgap": 2, "ygap": 2, "showscale": False},
    )
    return plot.update_xaxes(type="category").update_yaxes(type="category", showgrid=False)


_PLOTS: dict[type[Study], Callable[[Table, str], list[Plot]]] = {
    comparisons.Summary: _summary,
    comparisons.EpochsAndModels: _epochs,
    comparisons.RegulariseAndBalance: _regularise,
    clip_norm.ClipNorm: _clip_norm,
    estimate_check.KmeansAgainstShokri: _kmeans,
    real_world.RealWorldAttack: _real_world,
    sizes.ClassSizes: _class_sizes,
    sizes.RowsPerClass: _rows_per_class,
}
