// Decodes the rows that data.py writes. A line that is not a message has no `type`.

const data = JSON.parse(getElement("data").textContent);
const findings = new Map();
for (const [line, text] of data.findings) {
  findings.set(line, findings.has(line) ? `${findings.get(line)}; ${text}` : text);
}

const steps = data.steps.map((row) => {
  const [line, actorStates, conversations, table, shoe, round,
    sender, receiver, message, time, worker, workerId] = row;
  const [type, summary, json] = data.messages[message] ?? [];
  return {
    line, actorStates, conversations, table, shoe, round, message, type, summary, json,
    time, worker, workerId, sender: data.names[sender], receiver: data.names[receiver],
  };
});
const hasTimes = steps.some((step) => step.time !== undefined);

function formatLocation(step) {
  if (!step.type) return "end of the messages";
  return `table ${step.table}, shoe ${step.shoe}, round ${step.round}`;
}

// Returns the index in `selection` of the step whose line number is nearest to `line`.
function findNearestIndex(selection, line) {
  let nearest = 0;
  selection.forEach((step, index) => {
    if (Math.abs(step.line - line) < Math.abs(selection[nearest].line - line)) nearest = index;
  });
  return nearest;
}
