// Keeps a page live by fetching it again and replacing the parts marked data-live.
// No such part holds a field to type in. One marked "still" waits while it is pointed at or focused.
"use strict";

const interval = 2000;
const toggle = document.getElementById("live");
const main = () => document.getElementById("main");
const focusable = "a[href], button, [tabindex]";
let stopped = false;
let pressed = false;

// identity tells a control from its neighbours, even when a count in its text changes.
const identity = (control) =>
  [control.tagName, control.className, control.getAttribute("href"), control.value, control.ariaLabel].join();

function inUse(part) {
  const selection = getSelection();
  if (pressed || (!selection.isCollapsed && selection.containsNode(part, true))) return true;
  return part.dataset.live === "still" && part.matches(":hover, :focus-within");
}

function replace(part, fresh) {
  if (inUse(part) || part.isEqualNode(fresh)) return;
  let focus;
  if (part.contains(document.activeElement)) {
    const twins = (root) => [...root.querySelectorAll(focusable)].filter((c) => identity(c) === identity(document.activeElement));
    focus = twins(fresh)[twins(part).indexOf(document.activeElement)];
  }
  const offsets = [...part.querySelectorAll(".scroll")].map((box) => box.scrollLeft);
  const lost = !focus && part.contains(document.activeElement);
  part.replaceWith(fresh);
  fresh.querySelectorAll(".scroll").forEach((box, i) => (box.scrollLeft = offsets[i] ?? 0));
  if (lost) fresh.tabIndex = -1;
  (lost ? fresh : focus)?.focus({ preventScroll: true });
}

function warn(reason) {
  const stale = document.getElementById("stale");
  const text = reason && `${reason}. What you see may be out of date; trying again.`;
  if (stale.textContent !== text) stale.textContent = text;
  stale.hidden = !reason;
  toggle.className = reason ? "warn" : "good";
}

async function refresh() {
  const response = await fetch(location.href, { headers: { "Qgen-Refresh": "1" }, signal: AbortSignal.timeout(15000) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById("main");
  if (stopped) return;
  if (!fresh) return warn(`The server answered ${response.status}`);
  if (fresh.dataset.kind !== main().dataset.kind) {
    if (response.status >= 500) return warn(fresh.querySelector("h1").textContent);
    document.title = page.title;
    main().replaceWith(fresh);
    return warn("");
  }
  warn("");
  for (const part of main().querySelectorAll("[data-live]")) {
    const next = page.getElementById(part.id);
    if (next) replace(part, next);
  }
}

async function tick() {
  toggle.hidden = !("refresh" in main().dataset);
  if (!toggle.hidden && !stopped && !document.hidden) await refresh().catch(() => warn("The dashboard is not answering"));
  setTimeout(tick, interval);
}

toggle.hidden = !("refresh" in main().dataset);
toggle.className = "good";
toggle.addEventListener("click", () => {
  stopped = !stopped;
  toggle.textContent = stopped ? "Frozen" : "Live";
  toggle.className = stopped ? "quiet" : "good";
});
setTimeout(tick, interval);

// A click is lost if its target is replaced between the press and the release.
addEventListener("pointerdown", () => (pressed = true));
for (const end of ["pointerup", "pointercancel", "contextmenu", "blur"]) addEventListener(end, () => (pressed = false));

addEventListener("keydown", (event) => {
  const value = document.querySelector("#filter [name=value]");
  if (event.key === "/" && value && !event.ctrlKey && !event.metaKey && !event.target.matches("input, select")) {
    event.preventDefault();
    value.focus();
  }
});

// The last error and the id each have one comparison.
function fitComparison() {
  const form = document.getElementById("filter");
  if (!form) return;
  const { field, op } = form.elements;
  op.disabled = !field.value.startsWith("column:");
  if (op.disabled) op.value = field.value === "error" ? "~" : "=";
}

// After Back, the browser puts the choices back with no change event.
for (const event of ["change", "pageshow"]) addEventListener(event, fitComparison);
