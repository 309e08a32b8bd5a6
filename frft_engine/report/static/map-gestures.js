// Keys, the wheel and fingers on the map. Plotly itself sees to dragging with a mouse.
"use strict";

const ZOOM_STEP = 1.6;
const PAN_STEP = 90; // pixels
const WHEEL = { pixelsToDouble: 120, mostPixels: 80 };

// map: {pixelOf(event), move(factor, from?, to?), pan(right, down), reset(), step(by), pick(pixel), clear(), search()}
function listenForGestures(element, map) {
  const keys = {
    ArrowLeft: () => map.pan(-PAN_STEP, 0),
    ArrowRight: () => map.pan(PAN_STEP, 0),
    ArrowUp: () => map.pan(0, -PAN_STEP),
    ArrowDown: () => map.pan(0, PAN_STEP),
    "+": () => map.move(ZOOM_STEP),
    "=": () => map.move(ZOOM_STEP),
    "-": () => map.move(1 / ZOOM_STEP),
    0: map.reset,
    n: () => map.step(1),
    p: () => map.step(-1),
    "/": map.search,
    Escape: map.clear,
  };
  element.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  });

  element.addEventListener("click", (event) => {
    element.focus({ preventScroll: true });
    map.pick(map.pixelOf(event));
  });

  // The bare wheel scrolls the page. A pinch on a trackpad comes as the wheel with Ctrl.
  element.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const pixels = clamp(event.deltaY, -WHEEL.mostPixels, WHEEL.mostPixels);
    map.move(2 ** (-pixels / WHEEL.pixelsToDouble), map.pixelOf(event));
  }, { passive: false });

  // One finger scrolls the page, which plotly would prevent if it saw the touch. Two move the map.
  let held = null;
  function grip({ touches }) {
    if (touches.length !== 2) return null;
    const [a, b] = [...touches].map(map.pixelOf);
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, span: Math.hypot(a.x - b.x, a.y - b.y) || 1 };
  }
  function follow(event) {
    event.stopPropagation();
    const now = grip(event);
    if (now && event.cancelable) event.preventDefault();
    if (now && held && event.type === "touchmove") map.move(now.span / held.span, held, now);
    held = now;
  }
  for (const type of ["touchstart", "touchmove"]) element.addEventListener(type, follow, { capture: true, passive: false });
}
