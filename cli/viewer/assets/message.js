// The selected line's JSON.

// Indents `value`, but keeps each short object or array on one line.
function formatJson(value, indent = "") {
  const compact = JSON.stringify(value);
  if (compact.length <= 42 || typeof value !== "object") return compact;
  const isArray = Array.isArray(value);
  const items = Object.entries(value).map(([key, item]) =>
    `${indent}  ${isArray ? "" : JSON.stringify(key) + ": "}${formatJson(item, indent + "  ")}`);
  return `${isArray ? "[" : "{"}\n${items.join(",\n")}\n${indent}${isArray ? "]" : "}"}`;
}

function formatLine(step) {
  const rawLine = data.rawLines[step.line];
  if (rawLine) {
    try {
      return formatJson(JSON.parse(rawLine));
    } catch {
      return rawLine;
    }
  }
  if (!step.type) return "";
  const { table, shoe, round, sender, receiver, time, workerId } = step;
  const line = { table, shoe, round, from: sender, to: receiver, message: JSON.parse(step.json) };
  if (time !== undefined) line.time = time;
  if (Number.isInteger(workerId)) line.worker = workerId;
  return formatJson(line);
}

function renderMessage(step) {
  const description = step?.type ? `: ${step.type} from ${formatRoute(step)}` : "";
  getElement("message-title").textContent = step ? `Line ${step.line}${description}` : "No message";
  getElement("json").textContent = step ? formatLine(step) : "";
  getElement("finding").textContent = findings.get(step?.line) ?? "";
  getElement("finding").hidden = !findings.has(step?.line);
}
