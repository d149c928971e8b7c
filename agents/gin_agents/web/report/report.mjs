// A report's one script, which starts the hand viewer.
import { byId } from "../viewer/dom.mjs";
import { Viewer } from "../viewer/viewer.mjs";

const reportedHands = JSON.parse(byId("hands").textContent);
if (reportedHands.length) {
  const viewer = new Viewer(reportedHands);
  byId("replay").append(viewer.element);
  byId("replay").hidden = false;
  document.onkeydown = (event) => viewer.onKey(event);
}
