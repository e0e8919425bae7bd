// Usage: node client.js upcard://HOST:PORT/CODE NAME. It plays either game.
const url = new URL(process.argv[2]);
const socket = require("net").connect({ host: url.hostname, port: url.port, noDelay: true });
const send = (message) => socket.write(JSON.stringify({ address: "", message }) + "\n");

const handlers = {
  BetRequest: ({ minimum }) => ({ type: "Bet", amount: minimum, side: "banker" }),
  Offer: () => ({ type: "Reply", accept: false }),
  Turn: ({ hand }) => ({ type: "Decision", move: hand.total < 17 ? "hit" : "stand" }),
};

send({ type: "Handshake", version: 1, code: url.pathname.slice(1), name: process.argv[3] });
require("readline").createInterface({ input: socket }).on("line", (line) => {
  const { message } = JSON.parse(line);
  if (message.type === "Rejected") throw new Error(message.reason);
  if (message.type === "Standings") console.log(JSON.stringify(message.own));
  if ("number" in message) send({ ...handlers[message.type](message), number: message.number });
});
