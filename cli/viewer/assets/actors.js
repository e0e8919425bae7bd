// The panel of actor states. Python computes every state and wait.

function createCard([rank, suit]) {
  const face = `${formatRank(rank)}\n${SUIT_SYMBOLS[suit]}`;
  return createElement("span", "DH".includes(suit) ? "card red" : "card", face);
}

function createCardGroup([label, cards], step) {
  return createElement("div", "group", createElement("span", "", formatRole(label, step)),
    ...cards.split(" ").map(createCard));
}

function createWait({ sender, expected }, step) {
  return createElement("div", `wait ${getRoleClass(sender)}`,
    "waits for ", createElement("b", "", formatRole(sender, step)), ` to send ${expected}`);
}

function createActor(role, [facts, cardGroups, playerName, status], step) {
  const conversations = data.conversations[step.conversations];
  const own = conversations.filter(({ roles }) => roles.includes(role));
  // With several seats, a Player's conversation is listed only under that Player.
  const states = own.map(({ roles, state }) => [roles.find((name) => name !== role), state])
    .filter(([peer]) => data.roles.length === 4 || getRoleClass(peer) !== "player")
    .map(([peer, state]) => `with ${formatRole(peer, step)}: ${state}`);
  const waits = own.flatMap((conversation) => conversation.waits).filter(({ receiver }) => receiver === role);
  const actor = createElement("div", `actor ${getRoleClass(role)}`,
    createElement("div", "heading", createElement("h3", "", formatRole(role, step)),
      playerName && createElement("span", "states", role),
      status && createElement("span", "status warning", status),
      ...facts.map(([name, value]) => createElement("span", "", `${name} `, createElement("b", "", value))),
      createElement("span", "states", states.join(" · "))),
    createElement("div", "groups", ...cardGroups.map((group) => createCardGroup(group, step))),
    ...waits.map((wait) => createWait(wait, step)));
  actor.id = `actor-${role}`;
  actor.hidden = data.isShared && getRoleClass(role) === "player" && !playerName; // an unused seat
  return actor;
}

function renderActors(step) {
  const actors = (step?.actorStates ?? []).map((state, index) =>
    createActor(data.roles[index], data.actorStates[state], step));
  const panel = getElement("actors");
  panel.replaceChildren(...actors);

  // The panel scrolls to the last of the step's actors, and the first sticks to its top.
  // A failure is not a message, so it concerns the actors of the message before it.
  const { sender, receiver } = (step?.type ? step : steps[steps.indexOf(step) - 1]) ?? {};
  const involved = actors.filter((_, index) => [sender, receiver].includes(data.roles[index]));
  for (const actor of involved) actor.classList.add("involved");
  involved[0]?.classList.add("pinned");
  const last = involved.at(-1);
  panel.scrollTop = last ? last.offsetTop + last.offsetHeight - panel.clientHeight : 0;
}
