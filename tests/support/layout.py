from support.server import wait_until

_CUT_LABELS = """plots => plots.flatMap(plot => {
    const frame = plot.getBoundingClientRect();
    return [...plot.querySelectorAll("text")].filter(text => {
        const box = text.getBoundingClientRect();
        return box.width && (box.left < frame.left - 2 || box.right > frame.right + 2);
    }).map(text => text.textContent);
})"""


def assert_no_label_is_cut_beside_the_sidebar(page):
    """At the narrowest width where the sidebar is still open."""
    page.set_viewport_size({"width": 800, "height": 768})
    plots = page.locator(".js-plotly-plot")
    narrow = "plots => plots.every(plot => plot.querySelector('svg').clientWidth < 460)"
    wait_until(lambda: plots.evaluate_all(narrow) and not plots.evaluate_all(_CUT_LABELS))
