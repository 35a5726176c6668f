"""A notebook open in Chromium, driven as a person would drive it."""

import ast
import shutil
import uuid
from contextlib import contextmanager

import ipywidgets
import nbformat
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
_PANEL = "window.jupyterapp?.shell.currentWidget"
_AFTER_TRANSITIONS = """async () => {
    for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
}"""
_DRAWING = """pane => [...pane.querySelectorAll(".curve .line, image")]
    .map(mark => mark.getAttribute("d") ?? mark.getAttribute("href")).join()"""
# bqplot follows a change of size only after a pause.
_FILLS_ITS_BOX = """pane => {
    const box = pane.getBoundingClientRect();
    const area = pane.querySelector(".plotarea_background")?.getBoundingClientRect();
    return area && Math.abs(area.width - box.width) + Math.abs(area.height - box.height) < 4;
}"""

expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)
        yield browser
        browser.close()


def notebook_of(*sources):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})


class Session:
    def __init__(self, browser, server, notebook, **context):
        self.server, self.errors = server, []
        self.context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | context)
        self.context.route(
            lambda url: url.startswith("http") and not url.startswith(server.address),
            lambda route: route.abort(),
        )
        self.page = self.context.new_page()
        self.page.set_default_timeout(60_000)
        name = f"{uuid.uuid4().hex[:8]}.ipynb"
        self.path = server.folder / name
        nbformat.write(notebook, self.path)
        route = {"lab": "lab/workspaces/{0}/tree", "notebook": "notebooks", "voila": "voila/render"}
        path = route[server.kind].format(name[:8])
        if server.kind == "voila":
            self._listen()
        self.page.goto(f"{server.address}/{path}/{name}?token={server.token}")
        if server.kind != "voila":
            self._await_kernel()
            self._listen()

    def _await_kernel(self):
        self.page.wait_for_function(
            f"{_PANEL}?.sessionContext?.session?.kernel?.connectionStatus === 'connected'"
        )
        self.page.evaluate("window.jupyterapp.restored.then(() => null)")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")
        self.run("pass")

    def _listen(self):
        self.page.on("pageerror", self._note_exception)
        self.page.on("console", lambda m: m.type == "error" and self.errors.append(m.text))

    def _note_exception(self, error):
        # anywidget says so on a busy page, and then renders all the same.
        if "[anywidget] Failed to initialize model" in str(error):
            return
        # ipywidgets 7 calls MathJax 2 for any labelled control, a bare slider too. Jupyter has 3.
        if not (ipywidgets.__version__.startswith("7.") and "(reading 'Queue')" in str(error)):
            self.errors.append(error.stack or str(error))

    def command(self, name, **arguments):
        script = "([name, args]) => window.jupyterapp.commands.execute(name, args).then(() => null)"
        self.page.evaluate(script, [name, arguments])

    def save(self):
        """The notebook as it is on disk after Ctrl+S."""
        self.page.evaluate(f"{_PANEL}.context.save()")
        return nbformat.read(self.path, 4)

    def reload(self):
        self.save()
        self.page.reload()
        self._await_kernel()

    def restart_kernel(self):
        self.page.evaluate(f"{_PANEL}.sessionContext.restartKernel()")

    def reopen(self, *, with_kernel):
        if not with_kernel:
            self.page.evaluate(f"{_PANEL}.sessionContext.shutdown()")
        self.page.evaluate(f"{_PANEL}.dispose()")
        options = {"path": self.path.name, "kernelPreference": {"shouldStart": with_kernel}}
        self.command("docmanager:open", **options)

    def await_picture(self, words):
        """Wait until the notebook holds a picture whose description has these words."""
        self.page.locator(f'.dice-picture img[alt*="{words}"]').first.wait_for(state="attached")

    def run_all(self):
        self.command("notebook:run-all-cells")

    def show(self, source):
        """Run `source` as the first cell, and return the widget that it displays."""
        self.write(source)
        self.command("notebook:run-cell")
        return self.widget()

    def write(self, source):
        self.page.evaluate(
            f"""source => {{
                const notebook = {_PANEL}.content;
                notebook.activeCellIndex = 0;
                notebook.activeCell.model.sharedModel.setSource(source);
                notebook.activeCell.inputHidden = true;
            }}""",
            source,
        )

    def widget(self, index=0):
        return Widget(self.page, self.page.locator(".dice").nth(index))

    def run(self, code, expression="None"):
        """Run code in the notebook's kernel, and return the value of a literal expression."""
        reply = self.page.evaluate(
            f"""async ([code, value]) => {{
                const request = {{code, silent: true, user_expressions: {{value}}}};
                const kernel = {_PANEL}.sessionContext.session.kernel;
                return (await kernel.requestExecute(request).done).content;
            }}""",
            [code, f"repr({expression})"],
        )
        assert reply["status"] == "ok", f"{reply.get('ename')}: {reply.get('evalue')}"
        result = reply["user_expressions"]["value"]
        assert result["status"] == "ok", result
        return ast.literal_eval(ast.literal_eval(result["data"]["text/plain"]))

    def value(self, expression):
        return self.run("", expression)

    def settle(self):
        """Wait until the page shows all that the widget `w` has computed."""
        marker = f"settled-{uuid.uuid4().hex}"
        self.run(f"w.wait(); w.add_class({marker!r})")
        self.page.locator(f".{marker}").wait_for()
        self.page.evaluate(_AFTER_TRANSITIONS)

    def close(self):
        if self.server.kind != "voila":
            self.page.evaluate(f"{_PANEL}.sessionContext.shutdown()")
        self.context.close()


class Widget:
    def __init__(self, page, root):
        self.page, self.root = page, root
        self.verdict = root.locator(".dice-verdict")

    def control(self, trait):
        return self.root.locator(f".dice-control.dice-{trait}")

    def choose(self, trait, label):
        select = self.control(trait).locator("select")
        select.wait_for()
        labels = [
            text.replace("\xa0", " ") for text in select.locator("option").all_text_contents()
        ]
        select.select_option(index=labels.index(label))

    def press(self, label):
        self.root.get_by_role("button", name=label, exact=True).first.click()

    def tick(self, trait):
        self.control(trait).locator("input").click()

    def slide(self, trait, share, handle=0):
        """Drag a slider's handle to a share of its length."""
        control = self.control(trait)
        track = control.locator(".slider").bounding_box()
        control.locator(".noUi-handle, .ui-slider-handle").nth(handle).hover()
        self.page.mouse.down()
        self.page.mouse.move(track["x"] + share * track["width"], track["y"], steps=4)
        self.page.mouse.up()

    def pane(self, name, index=0):
        return self.root.locator(f".bqplot.dice-{name}").nth(index)

    def x_axis(self, name):
        return self.pane(name).locator('.axis:has(.tick text[dy="0.71em"])')

    def drawings(self):
        """The outlines and the image of each pane on screen."""
        names = [name for name in ("pdp", "ice", "dice", "pair") if self.pane(name).count()]
        return {name: self.pane(name).evaluate(_DRAWING) for name in names}

    def await_change(self, name, before):
        changed = f"([pane, before]) => ({_DRAWING})(pane) !== before"
        self.page.wait_for_function(changed, arg=[self.pane(name).element_handle(), before])

    def point(self, pane, across, up, index=0):
        """Page coordinates of a point given as shares of a pane's plot area."""
        self.page.wait_for_function(_FILLS_ITS_BOX, arg=self.pane(pane, index).element_handle())
        area = self.pane(pane, index).locator(".plotarea_background").bounding_box()
        return area["x"] + across * area["width"], area["y"] + (1 - up) * area["height"]

    def drag(self, pane, start, end):
        self.page.mouse.move(*self.point(pane, *start))
        self.page.mouse.down()
        self.page.mouse.move(*self.point(pane, *end), steps=5)
        self.page.mouse.up()
