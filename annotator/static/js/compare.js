// Settling differences with the review screen's keys.

import * as items from "./items.js";
import "./reading.js";

if (document.getElementById("submit")) {
  items.listenToKeys();
  if (!location.hash) items.goTo(items.unanswered()[0]);
}
