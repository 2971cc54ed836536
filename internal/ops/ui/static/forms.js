// The filter, the selection of rows, and forms that must be sent only once.
addEventListener("keydown", (event) => {
  const value = document.querySelector("#filter [name=value]");
  if (event.key === "/" && value && !event.ctrlKey && !event.metaKey && !event.target.matches("input, select, textarea")) {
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

addEventListener("change", ({ target }) => {
  if (target.id !== "pick-all") return;
  for (const box of target.form.querySelectorAll("[name=pick]")) box.checked = target.checked;
});

// A double click would enqueue two messages.
let sent = false;
addEventListener("pageshow", () => (sent = false));
addEventListener("submit", (event) => {
  if (!event.target.matches(".fields")) return;
  if (sent) event.preventDefault();
  sent = true;
});
