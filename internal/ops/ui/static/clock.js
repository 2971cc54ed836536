// Puts times in the viewer's zone. An element with data-at has one as its first line.
const time = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const formats = {
  clock: new Intl.DateTimeFormat("en-GB", time),
  moment: new Intl.DateTimeFormat("en-GB", { ...time, second: "2-digit" }),
  day: new Intl.DateTimeFormat("en-GB", { ...time, weekday: "short", day: "numeric", month: "short", year: "numeric", timeZoneName: "short" }),
};

export function localise(root) {
  for (const element of root.querySelectorAll("[data-at]")) {
    element.textContent = element.textContent.replace(/^.*/, formats[element.dataset.as].format(Number(element.dataset.at)));
  }
}
