// A photo with boxes to pick, and one to draw by pointer or keyboard. Boxes are [x, y, width, height] in its pixels.
import { h } from "./ui.js";

const LEAST_DRAG = 8; // screen pixels; anything less is a click
const KEY_STEP = 0.02;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** `found` is the API's answer. `onPick` gets a garment's place in its list, and `onDraw` a box. */
export function stage(found, onPick, onDraw) {
  const size = [found.width, found.height];
  const place = (element, box) => {
    ["left", "top", "width", "height"].forEach((side, n) => (element.style[side] = `${(100 * box[n]) / size[n % 2]}%`));
    return element;
  };
  const boxes = found.garments.map(({ label, box }, number) =>
    place(h("button", { type: "button", class: "box", onclick: () => onPick(number) }, h("span", label)), box),
  );
  const area = (number) => found.garments[number].box[2] * found.garments[number].box[3];
  const smallestOnTop = [...boxes.keys()].sort((a, b) => area(b) - area(a)).map((number) => boxes[number]);
  const element = h("div", { class: "stage" }, h("img", { src: found.preview, alt: "Your photo" }), smallestOnTop);
  const drawn = h("div", {
    class: "box drawn",
    tabindex: 0,
    role: "application",
    "aria-label": "Your box. Arrow keys move it, and with Shift they resize it.",
  });
  let box, pause;
  const draw = (to) => {
    place(drawn, (box = to.map(Math.round)));
    if (!drawn.parentNode) element.append(drawn);
  };

  element.onpointerdown = (down) => {
    const frame = element.getBoundingClientRect();
    const point = ({ clientX, clientY }) =>
      [(clientX - frame.left) / frame.width, (clientY - frame.top) / frame.height].map((share, n) => clamp(share, 0, 1) * size[n]);
    let isDrag = false;
    element.onpointermove = (move) => {
      isDrag ||= Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) > LEAST_DRAG;
      if (!isDrag || move.buttons !== 1) return;
      element.setPointerCapture(move.pointerId);
      const [from, to] = [point(down), point(move)];
      draw([...[0, 1].map((n) => Math.min(from[n], to[n])), ...[0, 1].map((n) => Math.max(Math.abs(to[n] - from[n]), 2))]);
    };
    element.onpointerup = element.onpointercancel = () => {
      element.onpointermove = element.onpointerup = element.onpointercancel = null;
      if (isDrag && drawn.parentNode) onDraw(box);
    };
  };

  drawn.onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const next = [...box];
    ARROWS[event.key].forEach((way, n) => {
      const step = Math.max(KEY_STEP * size[n], 1);
      if (event.shiftKey) next[n + 2] = clamp(box[n + 2] + way * step, step, size[n] - box[n]);
      else next[n] = clamp(box[n] + way * step, 0, size[n] - box[n + 2]);
    });
    draw(next);
    clearTimeout(pause);
    pause = setTimeout(() => drawn.isConnected && onDraw(box), 350);
  };

  return {
    element,
    focusBox: () => drawn.focus(),
    /** `choice` is a garment's place, a drawn box, or anything else for neither. */
    mark(choice) {
      boxes.forEach((each, number) => (each.ariaPressed = String(number === choice)));
      if (Array.isArray(choice)) draw(choice);
      else drawn.remove();
    },
  };
}
