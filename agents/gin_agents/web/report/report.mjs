// A report's one script, which starts the hand viewer. The address keeps the place, for a reload or a link.
import { byId } from "../viewer/dom.mjs";
import { Viewer } from "../viewer/viewer.mjs";

const reportedHands = JSON.parse(byId("hands").textContent);
if (reportedHands.length) {
  const [, hand = 1, move = 1] = location.hash.match(/^#hand-(\d+)-move-(\d+)$/) ?? [];
  const viewer = new Viewer(reportedHands);
  if (reportedHands[Number(hand) - 1]) viewer.show(Number(hand) - 1, Number(move) - 1);
  const isInNotebook = document.body.classList.contains("framed");
  viewer.onMove = ({ hand, at }) => isInNotebook || history.replaceState(null, "", `#hand-${hand + 1}-move-${at + 1}`);
  byId("replay").append(viewer.element);
  document.onkeydown = (event) => viewer.onKey(event);
}
