"""Any `Leakage` on a page, whether it comes from shadow models or from a file of predictions."""

from collections.abc import Callable, Sequence

import streamlit as st

from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.attacks.results import AttackResult, Leakage
from epsilon_lab.engine.attacks.sentences import READ_ERRORS, attack_title, exposure_sentence
from epsilon_lab.engine.phrases import NOT_MEASURABLE, points, points_range
from epsilon_lab.engine.records import Interval
from epsilon_lab.ui import figures, tips
from epsilon_lab.ui.audit import plots
from epsilon_lab.ui.per_class import per_class_figure, per_class_rows, per_class_sentence
from epsilon_lab.ui.text import plain

ATTACKS_IN_DETAIL = "How did each attack do?"
_ROC = (
    "An attacker can be bold or careful. Each curve shows how many members an attack finds for each share of "
    "non-members that it wrongly flags (its ROC curve). The left side matters most: there it is nearly sure. "
    "With DP, no attack's curve can rise above the ceiling, except by chance."
)
_TABLE = (
    "Precision: the share of flagged records that are members, if members and non-members were equally many; 50% is "
    "guessing. Recall: the share of members flagged. AUC: how often a member scores above a non-member; 0.5 is "
    "guessing. The last two columns count the people found among 1,000 members by an attacker who may wrongly flag "
    "10, or 1, of 1,000 non-members; guessing finds 10, or 1."
)


def exposure_section(leakage: Leakage) -> None:
    """By the label, or by any column whose groups were tested."""
    shown, kind = leakage.headline, leakage.terms.group
    sentence = per_class_sentence(shown, leakage.terms)
    if leakage.groups:
        titles = {"": f"By {kind}"} | {name: f"By {name}" for name in leakage.groups}
        worst = next((spot.column for spot in leakage.hot_spots if spot.kind == "group"), None) or ""
        column = st.selectbox(
            "Groups", titles, list(titles).index(worst), titles.__getitem__, label_visibility="collapsed", width=220
        )
        if found := leakage.groups.get(column):
            shown = shown.model_copy(update={"per_class": found.groups, "max_class_chance": found.max_chance})
            kind, sentence = "group", exposure_sentence(found.groups, found.max_chance)
    st.caption(plain(sentence))
    figures.show(per_class_figure(shown, figures.ATTACK, kind), per_class_rows(shown.per_class, kind), key="per-class")


def attacks_section(leakage: Leakage, ceilings: Sequence[plots.Line], without_dp: Leakage | None = None) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        terms = f"{tips.ADVANTAGE} Chance: {tips.CHANCE}"
        st.subheader("Attacks side by side", help=terms + bool(ceilings) * f" {tips.CEILING}", anchor=False)
        rows = plots.attacks_rows(leakage)
        if without_dp:
            others = (without_dp.attacks[name].advantage for name in leakage.attacks)
            beside = [figures.interval_cells("Advantage without DP", each) for each in others]
            rows = [{**row, **cells} for row, cells in zip(rows, beside, strict=True)]
        figures.show(plots.attacks_figure(leakage, ceilings, without_dp), rows, key="attacks")
    with right:
        st.subheader("What a careful attacker finds", help=_ROC, anchor=False)
        if leakage.scored:
            figures.show(plots.roc_figure(leakage, ceilings), plots.roc_rows(leakage, ceilings), key="roc")
        else:
            st.caption("This appears when the first shadow models are trained.")
    st.subheader("The figures", help=_TABLE, anchor=False)
    st.table([_table_row(attack) for attack in leakage.attacks.values()], border="horizontal", hide_index=True)
    whose = f", the rows of {leakage.people:,} people who weigh equally" if leakage.people else ""
    st.caption(
        f"Measured on {leakage.members:,} members and {leakage.non_members:,} non-members{whose}. The 95% interval "
        f"is under each figure. The headline is the highest line: {points_range(leakage.headline.advantage)} points. "
        "The highest of several owes something to luck, so its interval and the chance band are wider."
    )
    left, right = st.columns(2, gap="medium")
    with left:
        _scores_section(leakage)
    with right:
        st.subheader("What each attack assumes", anchor=False)
        if leakage.amount:
            st.markdown(READ_ERRORS)
        for name, attack in leakage.attacks.items():
            check = attack.validation_advantage
            checked = f" On a shadow model kept aside it reached {points_range(check)} points." if check else ""
            st.markdown(f"**{ATTACKS[name].title}.** {plain(ATTACKS[name].assumption + checked)}")
        for name, why in leakage.not_run.items():
            st.markdown(f"**{ATTACKS[name].title}** was not run. {plain(why)}")


def _table_row(attack: AttackResult) -> dict[str, str]:
    row = {
        "Attack": attack_title(attack),
        "Advantage, points": _cell(attack.advantage, points),
        "Precision": _cell(attack.precision, "{:.1%}".format),
        "Recall": _cell(attack.recall, "{:.1%}".format),
        "AUC": _cell(attack.auc, "{:.3f}".format) if attack.auc else "–",
    }
    for rate, found in (("1%", attack.tpr_at_1pct_fpr), ("0.1%", attack.tpr_at_01pct_fpr)):
        people = f", or {1000 * found.value:,.{int(found.value < 0.01)}f} per 1,000" if found else ""
        row[f"Found at {rate} false positives"] = _cell(found, "{:.2%}".format, people) if attack.auc else "–"
    return row


def _cell(figure: Interval | None, write: Callable[[float], str], more: str = "") -> str:
    if figure is None:
        return NOT_MEASURABLE
    lines = f"{write(figure.value)}{more}", f":small[:gray[{write(figure.low)} to {write(figure.high)}]]"
    # On a narrow screen the table then scrolls, instead of breaking each figure over five lines.
    return "  \n".join(line.replace(" ", "\N{NO-BREAK SPACE}") for line in lines)


def _scores_section(leakage: Leakage) -> None:
    help = "Where the two shapes overlap, the attack cannot tell members from non-members."
    st.subheader("How members stand out", help=help, anchor=False)
    if not leakage.scored:
        st.caption("This appears when the first shadow models are trained.")
        return
    names = [attack.name for attack in leakage.scored]
    shown = st.selectbox(
        "Attack", names, format_func=lambda name: ATTACKS[name].title, label_visibility="collapsed", width=220
    )
    histogram = leakage.attacks[shown].histogram
    assert histogram
    figures.show(plots.scores_figure(histogram), plots.scores_rows(histogram), key="scores")
