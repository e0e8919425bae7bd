// The filter form, and the steps that it selects.

const filterForm = getElement("filters");

function initializeFilters() {
  const types = [...new Set(data.messages.map(([type]) => type))].sort();
  const actors = data.roles.includes("player2") ? [...data.roles, "player"] : data.roles;
  filterForm.elements.actor.append(...actors.map((name) => new Option(name)));
  filterForm.elements.type.append(...types.map((name) => new Option(name)));
  getElement("order").hidden = !hasTimes;
}

function readFilters() {
  return Object.fromEntries([...new FormData(filterForm)].filter(([, value]) => value));
}

function writeFilters(parameters) {
  for (const field of filterForm.elements) field.value = parameters.get(field.name) ?? "";
}

// `text` is "N" or "N-M". Any other text matches nothing.
function createRangeTest(text) {
  if (!text?.trim()) return () => true;
  const bounds = text.split("-").filter(Boolean).map(Number);
  const minimum = Math.min(...bounds), maximum = Math.max(...bounds);
  return (value) => value >= minimum && value <= maximum;
}

function createSearchTest(query) {
  const words = query?.toLowerCase().match(/\S+/g);
  if (!words) return () => true;
  const texts = data.messages.map((parts) => parts.join(" ").toLowerCase());
  return (step) => words.every((word) =>
    step.sender === word || step.receiver === word || texts[step.message]?.includes(word)
    || data.rawLines[step.line]?.toLowerCase().includes(word));
}

function selectSteps() {
  const { table, shoe, round, actor, type, search, order } = readFilters();
  const [hasTable, hasShoe, hasRound] = [table, shoe, round].map(createRangeTest);
  const hasText = createSearchTest(search);
  const isActor = (name) => name === actor || getRoleClass(name) === actor;
  const selection = steps.filter((step) =>
    hasTable(step.table) && hasShoe(step.shoe) && hasRound(step.round)
    && (!actor || isActor(step.sender) || isActor(step.receiver))
    && (!type || step.type === type) && hasText(step));
  const getTime = (step) => step.time ?? Number.MAX_SAFE_INTEGER;
  return order ? selection.sort((a, b) => getTime(a) - getTime(b)) : selection;
}
