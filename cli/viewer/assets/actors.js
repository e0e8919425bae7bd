// The panel of actor states. Python computes every state and wait.

const SUIT_SYMBOLS = { C: "♣", D: "♦", H: "♥", S: "♠" };

function createCard([rank, suit]) {
  const face = `${rank === "T" ? "10" : rank}\n${SUIT_SYMBOLS[suit]}`;
  return createElement("span", "DH".includes(suit) ? "card red" : "card", face);
}

function createCardGroup([label, cards]) {
  return createElement("div", "group", createElement("span", "", label), ...cards.split(" ").map(createCard));
}

function createWait({ sender, expected }) {
  return createElement("div", `wait ${getRoleClass(sender)}`,
    "waits for ", createElement("b", "", sender), ` to send ${expected}`);
}

function createActor(role, [facts, cardGroups], conversations) {
  const own = conversations.filter(({ roles }) => roles.includes(role));
  // With several seats, a Player's conversation is listed only under that Player.
  const states = own.map(({ roles, state }) => [roles.find((name) => name !== role), state])
    .filter(([peer]) => data.roles.length === 4 || getRoleClass(peer) !== "player")
    .map(([peer, state]) => `with ${peer}: ${state}`);
  const waits = own.flatMap((conversation) => conversation.waits).filter(({ receiver }) => receiver === role);
  const actor = createElement("div", `actor ${getRoleClass(role)}`,
    createElement("div", "heading", createElement("h3", "", role),
      ...facts.map(([name, value]) => createElement("span", "", `${name} `, createElement("b", "", value))),
      createElement("span", "states", states.join(" · "))),
    createElement("div", "groups", ...cardGroups.map(createCardGroup)),
    ...waits.map(createWait));
  actor.id = `actor-${role}`;
  return actor;
}

function renderActors(step) {
  const actors = (step?.actorStates ?? []).map((state, index) =>
    createActor(data.roles[index], data.actorStates[state], data.conversations[step.conversations]));
  const panel = getElement("actors");
  panel.replaceChildren(...actors);

  // Scroll only the panel, so that the Player who sends or receives is visible.
  const role = [step?.sender, step?.receiver].find((name) => getRoleClass(name) === "player");
  const actor = actors[data.roles.indexOf(role)];
  if (actor) {
    const minScroll = actor.offsetTop + actor.offsetHeight - panel.clientHeight;
    panel.scrollTop = Math.min(actor.offsetTop, Math.max(panel.scrollTop, minScroll));
  }
}
