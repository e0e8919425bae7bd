// The filter form, and the steps that it selects.

const filterForm = getElement("filters");

function initializeFilters() {
  const types = [...new Set(data.messages.map(([type]) => type))].sort();
  const actors = data.roles.includes("player2") ? [...data.roles, "player"] : data.roles;
  filterForm.elements.actor.append(...actors.map((role) => new Option(formatRole(role), role)));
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

// Returns `text` in lower case, with one spelling for each card: "10♥" for TH, 10H and T♥.
function normalizeText(text) {
  return text.toUpperCase().replace(/[\uFE0E\uFE0F]/g, "").replace(/\s+/g, " ").trim()
    .replace(/\b(10|[2-9TJQKA])([CDHS]\b|[♣♦♥♠])/g, (_, rank, suit) => formatRank(rank) + (SUIT_SYMBOLS[suit] ?? suit))
    .toLowerCase();
}

// `query` is an actor's name, or a phrase in a row's text. It starts a word, and a number matches whole.
function createSearchTest(query = "") {
  const phrase = normalizeText(query);
  if (!phrase) return () => true;
  const pattern = new RegExp((/^\w/.test(phrase) ? "\\b" : "")
    + phrase.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + (/\d$/.test(phrase) ? "(?!\\d)" : ""));
  const hasPhrase = (text) => pattern.test(normalizeText(text));
  const matches = data.messages.map(([type, summary]) => hasPhrase(`${type} ${summary}`));
  const namedStates = data.actorStates.map(([, , name]) => name && normalizeText(name) === phrase);
  const roles = data.roles.filter((role) => [role, normalizeText(formatRole(role))].includes(phrase));
  const isNamed = (role, step) => roles.includes(role) || namedStates[step.actorStates[data.roles.indexOf(role)]];
  return (step) => matches[step.message] || isNamed(step.sender, step) || isNamed(step.receiver, step)
    || (findings.has(step.line) && hasPhrase(findings.get(step.line)));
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
