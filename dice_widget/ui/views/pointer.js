// A clear layer over a plot. It tells the kernel where the pointer is, as shares of the plot's
// width and height, and shows the values that come back.

const SVG = "http://www.w3.org/2000/svg";
// A press that moves less than this many pixels is a click.
const SLACK = 5;
// Ask again after this many milliseconds, in case an answer was lost.
const PATIENCE = 1000;
const NUDGE = 8;

function child(parent, tag, className, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  element.textContent = text;
  return element;
}

async function render({ model, el }) {
  // Messages go by the pane's box. anywidget drops all that come to a widget of its own, for
  // good, if the page was too busy to load this file within two seconds.
  const channel = await model.widget_manager.get_model(model.get("channel"));
  const canDrag = () => el.closest(".dice-drag-box, .dice-drag-range");
  const view = Math.random().toString(36).slice(2);
  const guide = child(el, "div", "dice-guide");
  const overlay = el.appendChild(document.createElementNS(SVG, "svg"));
  overlay.setAttribute("viewBox", "0 0 1 1");
  overlay.setAttribute("preserveAspectRatio", "none");
  const box = child(el, "div", "dice-box");
  const readout = child(el, "div", "dice-readout");
  box.hidden = readout.hidden = true;

  let here = null, pressed = null, isDragging = false, askedAt = -Infinity, isBehind = false;
  let reportedWidth = 0, nudge = null;

  // Once the kernel is gone there is nobody to tell.
  const send = (type, content) => {
    try {
      channel.send({ type, view, ...content }, {});
    } catch {}
  };

  function place(event) {
    const { left, bottom, width, height } = el.getBoundingClientRect();
    const share = (pixels, size) => Math.min(Math.max(pixels / size, 0), 1);
    const x = share(event.clientX - left, width), y = share(bottom - event.clientY, height);
    return { x, y, width, height };
  }

  // One question at a time, so that a busy kernel never has a queue to work off.
  function ask() {
    isBehind = performance.now() - askedAt < PATIENCE;
    if (isBehind || !here) return;
    askedAt = performance.now();
    send("move", here);
    // Jupyter's server holds an answer back until its last packet is acknowledged, which a
    // browser delays by 40 ms unless it has something more to send.
    nudge = setTimeout(() => send("nudge"), NUDGE);
  }

  function showGuide(x) {
    // The panes of a column share their x axis, and so their guide.
    const { style } = el.closest(".dice-stack") ?? el;
    if (x == null) style.removeProperty("--dice-guide");
    else style.setProperty("--dice-guide", `${100 * x}%`);
  }

  function show(reading) {
    readout.replaceChildren();
    overlay.replaceChildren();
    readout.hidden = !reading;
    showGuide(reading?.x);
    if (!reading) return;
    child(readout, "b", "", reading.title);
    for (const { label, value, color } of reading.entries) {
      const name = child(readout, "span", "dice-label");
      child(name, "i", "").style.background = color;
      name.append(label);
      child(readout, "span", "dice-value", value);
    }
    if (reading.hint) child(readout, "small", "", reading.hint);
    for (const attributes of reading.paths) {
      const path = overlay.appendChild(document.createElementNS(SVG, "path"));
      for (const [name, value] of Object.entries(attributes)) path.setAttribute(name, value);
    }
    follow();
  }

  // Beside the pointer, on the side that has more room.
  function follow() {
    const { x, y, width, height } = here;
    const left = x < 0.5 ? x * width + 16 : x * width - 16 - readout.offsetWidth;
    const top = Math.min((1 - y) * height + 12, height - readout.offsetHeight);
    readout.style.transform = `translate(${Math.max(left, -50)}px, ${Math.max(top, -20)}px)`;
  }

  function showBox() {
    const ends = (key) => [Math.min(pressed[key], here[key]), Math.max(pressed[key], here[key])];
    const [left, right] = ends("x");
    const [bottom, top] = el.closest(".dice-drag-box") ? ends("y") : [0, 1];
    box.style.inset = [1 - top, 1 - right, bottom, left].map((s) => `${100 * s}%`).join(" ");
    box.hidden = false;
  }

  function release() {
    pressed = null;
    isDragging = false;
    box.hidden = true;
  }

  el.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    pressed = here = place(event);
    el.setPointerCapture(event.pointerId);
  });
  // Or the notebook would select text, or scroll to the cell, under the drag.
  el.addEventListener("mousedown", (event) => {
    event.preventDefault();
    event.stopPropagation();
  });
  el.addEventListener("pointermove", (event) => {
    here = place(event);
    if (pressed) {
      const moved = [(here.x - pressed.x) * here.width, (here.y - pressed.y) * here.height];
      isDragging ||= Math.hypot(...moved) > SLACK;
    }
    if (isDragging && canDrag()) {
      show(null);
      showBox();
    } else {
      follow();
      ask();
    }
  });
  el.addEventListener("pointerup", (event) => {
    if (pressed && !isDragging) send("click", pressed);
    else if (pressed && canDrag()) send("drag", { ...place(event), start: pressed });
    release();
  });
  el.addEventListener("pointercancel", release);
  el.addEventListener("pointerleave", () => {
    here = null;
    show(null);
  });

  function receive(message) {
    if (message.view !== view) return;
    askedAt = -Infinity;
    clearTimeout(nudge);
    if (here && !isDragging) show(message.reading);
    if (isBehind) ask();
  }
  channel.on("msg:custom", receive);

  // The whole pane's width, since that of the plot depends on the labels that are fitted to it.
  const sizes = new ResizeObserver(() => {
    const width = el.closest(".dice-pane")?.clientWidth;
    if (width && width !== reportedWidth) send("resize", { width: (reportedWidth = width) });
  });
  sizes.observe(el);

  return () => {
    sizes.disconnect();
    channel.off("msg:custom", receive);
  };
}

export default { render };
