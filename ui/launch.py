"""Streamlit's own command, kept from reaching outside and from work that no page needs."""

from streamlit import net_util
from streamlit.components.v2.component_manager import BidiComponentManager


def stay_offline() -> None:
    """Streamlit asks a public service for this machine's address whenever a foreign web page tries to connect."""
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


def skip_component_scan() -> None:
    """No page uses another package's components, and looking for them delays the first paint by 0.4 s."""
    BidiComponentManager.discover_and_register_components = lambda *_, **__: None  # type: ignore[method-assign]


if __name__ == "__main__":
    from streamlit.web.cli import main

    stay_offline()
    skip_component_scan()
    main(prog_name="streamlit")
