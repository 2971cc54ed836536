// Keeps a page live by fetching it again and replacing the parts marked data-live.
// No such part holds a field to type in. One marked "still" waits while it is pointed at or focused.
import { localise } from "./clock.js";

const interval = 2000;
const toggle = document.getElementById("live");
const main = () => document.getElementById("main");
const focusable = "a[href], button, [tabindex]";
const actions = "button, input, a.button[href*='/confirm?']";
let stopped = false;
let pressed = false;
let pointer;

// identity tells a control from its neighbours, even when a count in its text changes.
const identity = (control) =>
  [control.tagName, control.getAttribute("class"), control.getAttribute("href"), control.value, control.ariaLabel].join();

function actionUnderPointer() {
  const action = pointer && document.elementFromPoint(pointer.x, pointer.y)?.closest(actions);
  return action && action !== toggle ? identity(action) + action.textContent : "";
}

function inUse(part) {
  const selection = getSelection();
  if (pressed || (!selection.isCollapsed && selection.containsNode(part, true))) return true;
  return part.dataset.live === "still" && part.matches(":hover, :focus-within, :has(input:checked)");
}

// replace returns false if it has left a part as it was, since the new one would move an action under the pointer.
function replace(part, fresh) {
  if (inUse(part) || part.isEqualNode(fresh)) return true;
  const focused = part.contains(document.activeElement) && document.activeElement;
  const twins = (root) => [...root.querySelectorAll(focusable)].filter((c) => identity(c) === identity(focused));
  const twin = focused && twins(fresh)[twins(part).indexOf(focused)];
  const offsets = [...part.querySelectorAll(".scroll")].map((box) => box.scrollLeft);
  const scroll = (root) => root.querySelectorAll(".scroll").forEach((box, i) => (box.scrollLeft = offsets[i] ?? 0));
  const before = actionUnderPointer();
  part.replaceWith(fresh);
  scroll(fresh);
  const harmless = ["", before].includes(actionUnderPointer());
  if (!harmless) {
    fresh.replaceWith(part);
    scroll(part);
  }
  if (focused && harmless && !twin) fresh.tabIndex = -1;
  if (focused) (harmless ? (twin ?? fresh) : focused).focus({ preventScroll: true });
  return harmless;
}

function show(text, tone) {
  if (toggle.textContent !== text) toggle.textContent = text;
  toggle.className = tone;
}

function warn(reason) {
  const stale = document.getElementById("stale");
  const text = reason && `${reason}. What you see may be out of date; trying again.`;
  if (stale.textContent !== text) stale.textContent = text;
  stale.hidden = !reason;
  show("Live", reason ? "warn" : "good");
}

async function refresh() {
  const seen = document.querySelector("[data-seen]")?.dataset.seen ?? "1";
  const response = await fetch(location.href, { headers: { "Qgen-Refresh": seen }, signal: AbortSignal.timeout(15000) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById("main");
  if (stopped) return;
  if (!fresh) return warn(`The server answered ${response.status}`);
  localise(page);
  const turned = fresh.dataset.kind !== main().dataset.kind;
  if (turned && response.status >= 500) return warn(fresh.querySelector("h1").textContent);
  warn("");
  document.title = page.title;
  if (turned) return main().replaceWith(fresh);
  const pairs = [...main().querySelectorAll("[data-live]")].map((part) => [part, page.getElementById(part.id)]);
  if (pairs.filter(([part, next]) => next && !replace(part, next)).length) show("Held", "warn");
}

async function tick() {
  toggle.hidden = !("refresh" in main().dataset);
  if (!toggle.hidden && !stopped && !document.hidden) await refresh().catch(() => warn("The dashboard is not answering"));
  setTimeout(tick, interval);
}

toggle.hidden = !("refresh" in main().dataset);
show("Live", "good");
toggle.addEventListener("click", () => {
  stopped = !stopped;
  show(stopped ? "Frozen" : "Live", stopped ? "quiet" : "good");
});
setTimeout(tick, interval);

// A click is lost if its target is replaced between the press and the release.
addEventListener("pointerdown", () => (pressed = true));
for (const end of ["pointerup", "pointercancel", "contextmenu", "blur"]) addEventListener(end, () => (pressed = false));

// A finger rests nowhere, and a mouse that has left the window points at nothing.
for (const move of ["pointerover", "pointermove"]) {
  addEventListener(move, (event) => (pointer = event.pointerType === "touch" ? undefined : { x: event.clientX, y: event.clientY }));
}
document.documentElement.addEventListener("pointerleave", () => (pointer = undefined));
