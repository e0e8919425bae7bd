// The sequence diagram. Only the rows near the current step are in the document.

const ROW_RADIUS = 50;
const ROLE_ABBREVIATIONS = { table: "Tbl", deck: "Dck", dealer: "Dlr" };
const SUPERVISION_TYPES = ["Join", "Depart", "Timeout"];
const diagram = getElement("diagram");

function renderLanes(step) {
  const headings = data.roles.map((role) => {
    const name = formatRole(role, step), abbreviation = ROLE_ABBREVIATIONS[role] ?? name.replace(/^player(?=\d$)/, "P");
    const heading = createElement("b", getRoleClass(role), data.roles.length > 4 ? abbreviation : name);
    heading.title = name;
    return heading;
  });
  getElement("lanes").replaceChildren(
    createElement("span", "number", "line"), createElement("div", "lifelines", ...headings));
  diagram.style.setProperty("--lane-count", data.roles.length);
}

function createLifelines(step) {
  const lifelines = createElement("div", "lifelines");
  const start = data.roles.indexOf(step.sender), end = data.roles.indexOf(step.receiver);
  if (start >= 0 && end >= 0) {
    const arrow = createElement("div", start < end ? "arrow right" : "arrow left");
    arrow.style.left = `${100 * (Math.min(start, end) + 0.5) / data.roles.length}%`;
    arrow.style.width = `${100 * Math.abs(end - start) / data.roles.length}%`;
    lifelines.append(arrow);
  }
  return lifelines;
}

function createRow(step, index, currentIndex) {
  const label = createElement("div", "label", createElement("b", "", step.type), " ", step.summary);
  const row = createElement("div", `row ${getRoleClass(step.sender)}`,
    createElement("span", "number", step.line), createLifelines(step), label);
  const seat = [step.sender, step.receiver].find((role) => getRoleClass(role) === "player");
  if (data.isShared && seat && step.type !== "Join") {
    label.prepend(createElement("bdi", "name", formatRole(seat, step)), " ");
  }
  row.classList.toggle("warning", SUPERVISION_TYPES.includes(step.type));
  if (findings.has(step.line)) {
    row.classList.add("invalid");
    label.append(createElement("span", "problem", `✗ ${findings.get(step.line)}`));
  }
  row.classList.toggle("future", index > currentIndex);
  row.id = `line-${step.line}`;
  row.dataset.index = index;
  if (step.type) row.title = formatRoute(step);
  row.setAttribute("role", "option");
  row.setAttribute("aria-selected", index === currentIndex);
  return row;
}

function createMoreButton(text, index) {
  const button = createElement("button", "more", text);
  button.dataset.index = index;
  button.tabIndex = -1;
  return button;
}

function renderDiagram(selection, currentIndex) {
  renderLanes(selection[currentIndex]);
  if (!selection.length) {
    diagram.replaceChildren(createElement("p", "hint", "No message matches these filters."));
    return;
  }
  const id = `line-${selection[currentIndex].line}`;
  const oldOffset = getElement(id)?.offsetTop - diagram.scrollTop;
  const start = Math.max(0, currentIndex - ROW_RADIUS);
  const stop = Math.min(selection.length, currentIndex + ROW_RADIUS);
  const children = start ? [createMoreButton("Earlier messages", start - 1)] : [];
  for (let index = start; index < stop; index++) {
    const location = formatLocation(selection[index]);
    if (index === start || location !== formatLocation(selection[index - 1])) {
      children.push(createElement("div", "location", location));
    }
    children.push(createRow(selection[index], index, currentIndex));
  }
  if (stop < selection.length) children.push(createMoreButton("Later messages", stop));
  diagram.replaceChildren(...children);
  diagram.setAttribute("aria-activedescendant", id);

  // A row that was already visible stays where it was, under the pointer.
  const row = getElement(id), maxOffset = diagram.clientHeight - row.offsetHeight;
  const isVisible = oldOffset >= 0 && oldOffset <= maxOffset;
  diagram.scrollTop = row.offsetTop - (isVisible ? oldOffset : Math.max(0, maxOffset / 2));
}
