// The arrow keys walk along a chart that has the focus, and read out each step's values.
let step = Infinity;

function read(chart, moved) {
  const steps = [...chart.querySelectorAll("rect")];
  step = Math.max(0, Math.min(Math.min(step, steps.length - 1) + moved, steps.length - 1));
  steps.forEach((rect, i) => rect.classList.toggle("read", i === step));
  chart.closest(".chart").querySelector("output").value = steps[step].textContent.replace("\n", " · ");
}

addEventListener("focusin", ({ target }) => target.matches(".lines") && read(target, 0));
addEventListener("keydown", (event) => {
  const moved = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
  if (moved && event.target.matches(".lines") && !event.altKey) {
    event.preventDefault();
    read(event.target, moved);
  }
});
