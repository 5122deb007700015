"""The controls that describe an experiment, the same on every page that has one."""

import re
import zlib
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, get_args

import streamlit as st

from epsilon_lab.engine.attacks.details import columns_of, with_sensitive
from epsilon_lab.engine.catalogue.entries import CATALOGUE, DEFAULT
from epsilon_lab.engine.data.dataset import Dataset, Describe
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.explore.findings import EPSILON_STOPS
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.jobs.task import Task
from epsilon_lab.engine.phrases import NO_DP
from epsilon_lab.engine.tables.stored import saved_datasets
from epsilon_lab.engine.tables.user_tables import ImportTable
from epsilon_lab.engine.training import families
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.family import Family
from epsilon_lab.engine.training.settings import Design, RecipeName, Settings
from epsilon_lab.engine.training.trees import Trees
from epsilon_lab.ui import choices, tips, typed
from epsilon_lab.ui.choices import as_text, bound
from epsilon_lab.ui.group_choice import chosen_columns, group_choice
from epsilon_lab.ui.jobs import follow, is_running
from epsilon_lab.ui.text import answer

OWN = "own:"  # In the address, it begins the name of a user's table.
_TYPED = {
    "train_size": ("Training size", "How many rows the model learns from, or people if a column names them."),
    "hidden": ("Hidden units", "The width of the network. For several layers, separate their widths by commas."),
    "epochs": ("Epochs", "How many times training passes over the data."),
    "batch_size": ("Batch size", "How many rows one training step uses, on average."),
    "delta": ("Delta", tips.DELTA),
    "l2": ("L2", "A penalty on large weights, which makes a model memorise less."),
    "dropout": ("Dropout", "The share of the last layer's inputs that each training step hides."),
    "microbatches": ("Microbatches", "Clip this many groups of rows instead of each row. It doubles the noise."),
    "seed": ("Seed", "Fixes which rows are used and how the model starts, never the noise."),
    "replicate": ("Replicate", "Another number gives a fresh run instead of the stored one."),
}
_OF_TREES = {
    "trees": ("Trees", "How many trees the model has."),
    "max_depth": ("Greatest depth", "How many questions a tree may ask of a row. Shallow trees memorise less."),
    "min_leaf": ("Fewest rows in a leaf", "Each answer must rest on this many rows. With more, it memorises less."),
    "min_child_weight": ("Least weight in a leaf", "XGBoost's min_child_weight. With more, it memorises less."),
    "learning_rate": ("Learning rate", "How much each tree corrects those before it."),
}
_SENSITIVE = (
    "An attacker tries to recover the values of these columns, and each of their groups is tested for a leak. Those "
    "marked in the table's description always are."
)
_WHOLE = ("train_size", "epochs", "batch_size", "microbatches", "seed", "replicate", "trees", "max_depth", "min_leaf")
_DECIMAL = ("epsilon", "delta", "clip", "l2", "dropout", "min_child_weight", "learning_rate")
# A comma or a space parts two layers, unless it marks the thousands of one.
_LAYER = r"[1-4][,.]\d{3}\b|[^,;\s]+"
# What suits one data set may not fit the next.
_TIED_TO_DATA = ("train_size", "batch_size", "microbatches", "hidden", "delta", "sensitive")


class DataChoice(NamedTuple):
    title: str
    source: Task[Dataset]
    images: bool = False
    train_size: int | None = None  # As saved with a user's table.

    @property
    def amount(self) -> bool:
        if not isinstance(source := self.source, ImportTable):
            return False
        return source.options.description.amount if source.options.description else bool(source.amount)


def data_control(lab: Lab) -> DataChoice:
    """In the address, a catalogue entry goes by its name and a user's table by `own_data_choice`."""
    saved = saved_datasets(lab)
    own = {
        own_data_choice(source): DataChoice(title, source, train_size=source.train_size)
        for title, source in saved.items()
    }
    # A typed address may have the title alone.
    if typed := {OWN + title: source for title, source in saved.items()}.get(choices.get("data") or ""):
        choices.choose(data=own_data_choice(typed))
    offered = {name: DataChoice(entry.title, entry.source, entry.images) for name, entry in CATALOGUE.items()} | own
    name = choices.one_of("data", list(offered), DEFAULT, title="The data set")
    labels = {name: choice.title + (" (your data)" if name in own else "") for name, choice in offered.items()}
    # The browser holds the label, which may pass to another table when one is saved or deleted: the list is then new.
    widget = f"data-{zlib.crc32(repr(labels).encode())}"

    def save(new: str) -> None:
        other_models = ["model"] * (offered[new].images != offered[name].images)
        choices.choose(**dict.fromkeys([*_TIED_TO_DATA, *other_models]), data=new)

    st.selectbox(
        "Data set",
        list(offered),
        format_func=labels.__getitem__,
        help="Public data sets download when first chosen. Add your own on the page “Your data”.",
        **choices.showing(widget, name, save, offered),
    )
    return offered[name]


def own_data_choice(source: ImportTable) -> str:
    """For `choices.choose(data=...)`. A title alone would pass to another file when the first is deleted."""
    return f"{OWN}{source.title}:{source.identity}"


def experiment_controls(lab: Lab, *, hide: Collection[str] = (), deciding: bool = False) -> Experiment | None:
    """Fill the sidebar. None while the data is being prepared, which the page then shows."""
    with choices.resettable():
        with st.sidebar:
            data = data_control(lab)
            best = deciding or isinstance(data.source, ImportTable)
            settings = settings_controls(data, hide, best=best, offer=lambda family: family.private or not deciding)
        describe = Describe(source=settings.family.source(data.source))
        card = lab.get(describe)
        if card is None:
            top = st.container()
            follow(lab, [describe], "Preparing the data", key="data", start="at once", priority=Priority.QUICK)
            with top:
                if is_running(lab, describe):
                    answer(f"Preparing {data.title}.", "This happens once. The result appears here by itself.")
                else:
                    answer(f"{data.title} is not ready.", "Start again, or choose another data set.")
            if describe in lab:
                st.rerun()
        return card and Experiment(
            data=with_sensitive(card, chosen_columns("sensitive", columns_of(card))), settings=settings
        )


def sensitive_control(columns: Sequence[str]) -> tuple[str, ...]:
    return group_choice("sensitive", "Sensitive columns", columns, _SENSITIVE)


def settings_controls(
    data: DataChoice, hide: Collection[str], *, best: bool = False, offer: Callable[[Family], bool] = lambda _: True
) -> Settings:
    """Every widget is drawn before anything is validated, so that a bad value can be corrected where it stands.

    A setting that the model does not use is neither shown nor sent. It is remembered for the next model that does.
    """
    models = {family.name: family for family in families.offered(images=data.images) if offer(family)}
    chosen = [name for name in Settings.model_fields if name not in hide and choices.get(name)]
    default = families.default_family(images=data.images, best=best, chosen=chosen)
    # A model that came along from another page, and is not offered on this one, gives way without being forgotten.
    known = [family.name for family in families.offered(images=data.images)]
    family = models.get(choices.one_of("model", known, default.name, title="The model"), default)
    st.selectbox(
        "Model",
        list(models),
        format_func=lambda name: models[name].title,
        help="The kind of model to train. “Automatic” picks one from the table's columns, never from its rows. Those "
        "marked “no DP” are baselines: they have no epsilon to choose.",
        **bound("model", family.name, models, clears=("hidden", *_OF_TREES)),
    )
    hide = {*hide, *(name for name in Settings.model_fields if not family.takes(name))}
    hide |= {"balance"} if data.amount else set()
    texts = {name: choices.get(name) for name in Settings.model_fields if name not in hide}
    texts["model"] = family.name
    if "epsilon" not in hide:
        _epsilon_slider(texts["epsilon"] or "1")
    for name, (title, help) in _OF_TREES.items():
        if name not in hide and isinstance(family, Trees):
            usual = as_text(getattr(family.usual, name) or "No limit")
            st.text_input(title, placeholder=usual, help=help, **bound(name, texts[name] or ""))
    with st.expander("Advanced"):
        _advanced_controls(hide)
    given = {name: _read(name, text) for name, text in texts.items() if text}
    saved = {"train_size": data.train_size} if data.train_size and "train_size" not in hide else {}
    return Settings.from_user(**saved | given)


def _read(name: str, text: str) -> object:
    title = Settings.model_fields[name].title or name.replace("_", " ").capitalize()
    if name == "hidden":
        return [typed.read(layer, title, whole=True) for layer in re.findall(_LAYER, text)]
    if name == "epsilon" and text.strip().casefold() in ("none", NO_DP.casefold()):
        return "none"
    return typed.read(text, title, whole=name in _WHOLE) if name in (*_WHOLE, *_DECIMAL) else text


def _epsilon_slider(text: str) -> None:
    try:
        epsilon = Settings.from_user(epsilon=_read("epsilon", text)).epsilon
    except InputError:
        epsilon = Settings().epsilon
    st.select_slider(
        "Epsilon (ε)",
        [*map(as_text, sorted({*EPSILON_STOPS, epsilon or 1.0})), "none"],
        format_func=lambda stop: NO_DP if stop == "none" else stop,
        help=tips.EPSILON,
        **bound("epsilon", "none" if epsilon is None else as_text(epsilon)),
    )


def _advanced_controls(hide: Collection[str]) -> None:
    if "epsilon" not in hide:
        exact = bound("epsilon", choices.get("epsilon") or "1", widget="exact-epsilon")
        st.text_input("Exact epsilon", help="Any value from 0.01 to 1000, or “No DP”.", **exact)
    if "clip" not in hide:
        st.text_input("Clip norm", help=tips.CLIP, **bound("clip", choices.get("clip") or "1"))
    if "recipe" not in hide:
        choices.either("recipe", "Recipe", get_args(RecipeName), Settings().recipe, tips.RECIPE)
    if "design" not in hide:
        choices.either("design", "Shadow design", get_args(Design), Settings().design, tips.DESIGN)
    for name, (title, help) in _TYPED.items():
        if name not in hide:
            st.text_input(title, placeholder="Automatic", help=help, **bound(name, choices.get(name) or ""))
    if "balance" not in hide:
        balanced = bound("balance", (choices.get("balance") or "").lower() in ("true", "1", "yes", "on"))
        st.toggle("Balance the classes", help="Give small classes as much weight as large ones.", **balanced)
