// A bot for both games, using only the Node.js 16 standard library.
const lines = require("readline").createInterface({ input: process.stdin });

const handlers = {
  Turn: ({ hand }) => ({ type: "Decision", move: hand.total < 17 ? "hit" : "stand" }),
  Offer: () => ({ type: "Reply", accept: false }),
  BetRequest: ({ minimum }) => ({ type: "Bet", amount: minimum, side: "banker" }),
};

lines.on("line", (line) => {
  const { address, message } = JSON.parse(line);
  if (!("number" in message)) return; // not a request
  const response = { ...handlers[message.type](message), number: message.number };
  process.stdout.write(JSON.stringify({ address, message: response }) + "\n");
});
