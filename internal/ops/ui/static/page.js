// What a page does beyond its links and forms, all of which also work without it.
import { localise } from "./clock.js";
import "./charts.js";
import "./forms.js";
import "./live.js";

localise(document);

// A notice tells of the past, and goes before it can be taken for the present. One that warns waits for a click.
const notice = document.getElementById("notice");
notice?.addEventListener("click", () => getSelection().isCollapsed && notice.remove());
if (notice?.matches(".good")) setTimeout(() => notice.remove(), 8000);
