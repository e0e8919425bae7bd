// The current step: its controls, its keys and its link.

// Browsers limit the rate of history updates.
const HISTORY_DELAY_MILLISECONDS = 300;

let selection = steps, currentIndex = 0, historyTimer;
// The line that the user last chose. Filters show the match nearest to it, and never change it.
let chosenLine = 0;
let appliedFilters = "";
const slider = getElement("slider");
const timeline = hasTimes ? new Timeline(revealStep) : null;

function goToIndex(index) {
  currentIndex = Math.max(0, Math.min(selection.length - 1, index));
  chosenLine = selection[currentIndex]?.line ?? chosenLine;
  renderStep();
}

function renderStep() {
  const step = selection[currentIndex];
  renderDiagram(selection, currentIndex);
  renderActors(step);
  renderMessage(step);
  timeline?.showStep(step);
  slider.max = selection.length;
  slider.value = currentIndex + 1;
  getElement("position").value =
    `Step ${formatNumber(step ? currentIndex + 1 : 0)} of ${formatNumber(selection.length)}`;
  getElement("previous").disabled = currentIndex === 0;
  getElement("next").disabled = currentIndex >= selection.length - 1;

  const fragment = `#${new URLSearchParams({ line: step?.line ?? chosenLine, ...readFilters() })}`;
  getElement("link").href = fragment;
  clearTimeout(historyTimer);
  historyTimer = setTimeout(() => history.replaceState(null, "", fragment), HISTORY_DELAY_MILLISECONDS);
}

function applyFilters(line) {
  chosenLine = line;
  appliedFilters = JSON.stringify(readFilters());
  selection = selectSteps();
  currentIndex = findNearestIndex(selection, line);
  renderStep();
}

function revealStep(step) {
  if (!selection.includes(step)) filterForm.reset();
  applyFilters(step.line);
}

function openLink() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  writeFilters(parameters);
  applyFilters(Number(parameters.get("line")) || (data.findings[0]?.[0] ?? 0));
}

// Returns the first index of the next round, or of the round before `currentIndex`.
function findRoundStart(direction) {
  let index = currentIndex + direction;
  while (index > 0 && index < selection.length
    && formatLocation(selection[index]) === formatLocation(selection[index - 1])) index += direction;
  return index;
}

function handleKey(event) {
  const { target, key } = event;
  if (event.altKey || event.ctrlKey || event.metaKey || filterForm.contains(target)) return;
  const indices = {
    ArrowLeft: currentIndex - 1, ArrowRight: currentIndex + 1,
    ArrowUp: currentIndex - 1, ArrowDown: currentIndex + 1,
    PageUp: findRoundStart(-1), PageDown: findRoundStart(1),
    Home: 0, End: selection.length - 1,
  };
  // Outside the diagram, the vertical arrows scroll.
  if (["ArrowUp", "ArrowDown"].includes(key) && target !== diagram) return;
  if (key === "/") filterForm.elements.search.focus();
  else if (key in indices) goToIndex(indices[key]);
  else return;
  event.preventDefault();
}

getElement("timeline").hidden = !hasTimes;
getElement("no-timeline").hidden = hasTimes;
getElement("previous").onclick = () => goToIndex(currentIndex - 1);
getElement("next").onclick = () => goToIndex(currentIndex + 1);
slider.oninput = () => goToIndex(slider.value - 1);
diagram.onclick = ({ target }) => {
  const row = target.closest("[data-index]");
  if (row) goToIndex(Number(row.dataset.index));
};
// A field also fires `change` on blur. Rendering then would remove the row that is being clicked.
filterForm.oninput = filterForm.onchange = () => {
  if (JSON.stringify(readFilters()) !== appliedFilters) applyFilters(chosenLine);
};
filterForm.onkeydown = ({ key }) => {
  if (key === "Enter" || key === "Escape") diagram.focus();
};
addEventListener("keydown", handleKey);
addEventListener("hashchange", openLink);
initializeFilters();
openLink();
