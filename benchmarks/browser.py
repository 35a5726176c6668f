"""Time the widget in JupyterLab, from the user's action to the painted frame."""

import statistics
import tempfile
from pathlib import Path

from tests.browser.driver import Session, chromium, notebook_of
from tests.browser.servers import serving

ROUNDS = 11
SETUP = f"""
import sys, time
sys.path.insert(0, {str(Path(__file__).parents[1])!r})
from benchmarks.cases import boosted, friedman, reference_forest
from dice_widget import DiceWidget
from dice_widget.datasets import load_reference
forest, X = reference_forest(11)
large, y = friedman(11, 100_000)
booster = boosted(11).fit(large[:10_000], y[:10_000])
"""
REFERENCE = "w = DiceWidget(forest, X, y=load_reference()[1], grid_resolution=200); w"

# Runs `act`, then waits for a frame in which the watched picture is a new, decoded image.
TO_REPAINT = """async () => {
    const href = () => {
        const picture = document.querySelector("WATCHED image");
        return picture?.checkVisibility({visibilityProperty: true}) && picture.getAttribute("href");
    };
    const before = href(), frame = () => new Promise(requestAnimationFrame);
    let freeze = 0;
    const watch = new PerformanceObserver(tasks => {
        for (const task of tasks.getEntries()) freeze = Math.max(freeze, task.duration);
    });
    watch.observe({type: "longtask"});
    const started = performance.now();
    ACT;
    const image = new Image();
    while (image.naturalWidth < 2) {
        await frame();
        if (href() && href() !== before) {
            image.src = href();
            await image.decode().catch(() => null);
        }
    }
    await frame();
    const took = performance.now() - started;
    await new Promise(done => setTimeout(done, 400));
    watch.disconnect();
    return [took, freeze];
}"""

# Moves the pointer over the curves, and waits for a frame with the values there.
TO_READOUT = """async across => {
    const layer = document.querySelector(".dice-ice + .dice-pointer");
    const { left, top, width, height } = layer.getBoundingClientRect();
    const readout = layer.querySelector(".dice-readout"), before = readout.textContent;
    const place = {clientX: left + across * width, clientY: top + height / 2};
    const started = performance.now();
    layer.dispatchEvent(new PointerEvent("pointermove", place));
    do await new Promise(requestAnimationFrame); while (readout.textContent === before);
    return [performance.now() - started, 0];
}"""

# Drags across the middle of the curves. The mouse's pointer is always number 1.
ZOOM = """const layer = document.querySelector(".dice-ice + .dice-pointer");
    const { left, top, width } = layer.getBoundingClientRect();
    for (const [type, across] of [["down", 0.2], ["move", 0.5], ["up", 0.5]]) {
        const place = {clientX: left + across * width, clientY: top + 20, pointerId: 1};
        layer.dispatchEvent(new PointerEvent("pointer" + type, place));
    }"""

# Runs `act`, then waits for a frame that has the watched element.
TO_APPEAR = """async () => {
    const started = performance.now();
    ACT;
    do await new Promise(requestAnimationFrame); while (!document.querySelector(`WATCHED`));
    return [performance.now() - started, 0];
}"""


def appear(session, act, watched):
    return session.page.evaluate(TO_APPEAR.replace("ACT", act).replace("WATCHED", watched))


def repaint(session, act, watched=".dice-ice"):
    return session.page.evaluate(TO_REPAINT.replace("ACT", act).replace("WATCHED", watched))


def display(session, source):
    session.write(source)
    return repaint(session, 'window.jupyterapp.commands.execute("notebook:run-cell")')


def change_feature(session, index):
    return repaint(
        session,
        f"""const select = document.querySelector(".dice-feature select");
        select.selectedIndex = {index};
        select.dispatchEvent(new Event("change", {{bubbles: true}}))""",
    )


def rounds(session, action, prepare=""):
    """`prepare` runs in the kernel before each action, with {} standing for the feature."""
    timings = []
    for count in range(ROUNDS):
        feature = 1 + count % 4
        session.run(prepare.format(feature))
        session.settle()
        timings.append(action(session, feature))
    return timings


def clicking(selector, watched=".dice-ice"):
    return lambda session, _: repaint(
        session, f"document.querySelector({selector!r}).click()", watched
    )


def open_ranking(session, _):
    act = "document.querySelector('.dice-tab button:nth-child(3)').click()"
    return appear(session, act, ".dice-ranking .dice-names")


def refit(session):
    session.run("w.feature = 0")
    session.settle()
    act = """[...document.querySelectorAll(".dice button")]
        .find(button => button.textContent === "Real or noise?").click()"""
    return appear(session, act, ".dice-evidence")


def report(title, timings, target=None):
    times, freezes = zip(*timings, strict=True)
    median = statistics.median(times)
    is_met = target is None or median <= target
    figures = f"{median:>7.0f}{max(times):>7.0f}{target or '':>8}{max(freezes):>8.0f}"
    print(f"{title:<52}{figures}{'' if is_met else ' MISSED'}")
    return is_met


def gestures(session, size):
    plain = "w.tab, w.feature, w.selection, w.color_by, w.centered = 'feature', 1, [], None, False"
    plain += "; w.zoom = None"
    anew = f"{plain}; w.refresh()"
    for title, click, prepare, target in [
        ("Select a subgroup", clicking(".dice-overlay.dice-subgroups button"), plain, 150),
        ("Colour by a partner", clicking(".dice-overlay.dice-partners button"), plain, 150),
        ("Centre", clicking(".dice-centered input"), plain, 150),
        (
            "Overview, first cards",
            clicking(".dice-tab button:nth-child(2)", ".dice-card"),
            anew,
            None,
        ),
        ("Pair ranking", open_ranking, anew, None),
        ("Zoom", lambda session, _: repaint(session, ZOOM), anew, None),
        ("Pair", clicking(".dice-tab button:nth-child(3)", ".dice-pair"), anew, None),
    ]:
        yield report(f"{title}, {size}", rounds(session, click, prepare), target)
    session.run(plain)
    session.settle()
    readouts = [session.page.evaluate(TO_READOUT, (0.5 + n) / ROUNDS) for n in range(ROUNDS)]
    yield report(f"Readout under the pointer, {size}", readouts, 50)


def measure(session):
    session.run(SETUP)
    yield report("First display, reference forest", [display(session, REFERENCE)], 1500)
    session.run("w.feature = 0")
    uncached = "w.refresh(); w.wait()"
    yield report("Feature change, not cached", rounds(session, change_feature, uncached), 100)
    yield from gestures(session, "569 rows")
    yield report("Refits, until their finding shows", [refit(session)])
    title = "Feature change, with the refits made"
    yield report(title, rounds(session, change_feature))
    for n_rows, target in ((10_000, 250), (100_000, 800)):
        session.run("w.close()")
        source = f"w = DiceWidget(booster, large[:{n_rows}], 0, max_rows=None); w"
        yield report(f"First display, {n_rows:,} rows", [display(session, source)])
        computed = "w.refresh(); w.wait(); e = w.explainer.effect({})"
        title = f"Feature change, {n_rows:,} curves already computed"
        yield report(title, rounds(session, change_feature, computed), target)
        if n_rows == 10_000:
            yield from gestures(session, "10,000 rows")
    session.run("w.close()")
    slow = "w = DiceWidget(lambda X: time.sleep(len(X) / 1000) or X[:, 0], large); w"
    yield report("First picture, model at 1 ms per prediction", [display(session, slow)])
    session.run("w.close()")


def main():
    print(f"{'ms':<52}{'median':>7}{'worst':>7}{'target':>8}{'freeze':>8}  (freeze: 0 is under 50)")
    with (
        tempfile.TemporaryDirectory() as home,
        serving("lab", Path(home)) as server,
        chromium() as browser,
    ):
        met = list(measure(Session(browser, server, notebook_of("pass"))))
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
