"""Downloading a model that the ledger has counted."""

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.shipping.model_file import SUFFIX
from epsilon_lab.engine.tables.uploads import Upload


def model_downloads(lab: Lab, file: Upload, *, with_onnx: bool, primary: bool = False) -> None:
    def content() -> bytes:
        return lab[file].data.tobytes()

    def as_onnx() -> bytes:
        from epsilon_lab.engine.shipping.onnx_file import to_onnx

        return to_onnx(content())

    name = file.digest[:12]
    st.download_button(
        "Download the model",
        content,
        name + SUFFIX,
        "application/json",
        type="primary" if primary else "secondary",
        icon=":material/download:",
        help="It is the same file each time, so downloading it again spends nothing.",
        on_click="ignore",
    )
    if with_onnx:
        help = "The same model in a standard format, for systems that do not run Python."
        st.download_button("As ONNX", as_onnx, f"{name}.onnx", help=help, on_click="ignore")
