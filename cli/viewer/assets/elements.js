// DOM construction. Strings become text nodes, so no trace content is parsed as HTML.

const getElement = (id) => document.getElementById(id);

// A child that is null or undefined is omitted.
function createElement(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter((child) => child != null));
  return element;
}

// Returns the CSS class that sets the colour of `role`: "player" for "player3".
function getRoleClass(role) {
  return data.roles.includes(role) ? role.replace(/\d+$/, "") : "";
}

// Returns the name of the player in `role` at the table and the time of `step`, if there is one.
const getPlayerName = (role, step) =>
  data.actorStates[step?.actorStates[data.roles.indexOf(role)]]?.[2] ?? data.playerNames[role];

// Replaces the role that starts `text` with its player's name, if there is one.
const formatRole = (text, step) => text.replace(/^player\d+\b/, (role) => getPlayerName(role, step) ?? role);

const formatRoute = (step) => `${formatRole(step.sender, step)} to ${formatRole(step.receiver, step)}`;

const SUIT_SYMBOLS = { C: "♣", D: "♦", H: "♥", S: "♠" };
const formatRank = (rank) => (rank === "T" ? "10" : rank);
const formatNumber = (value) => value.toLocaleString("en-US");
