"""A bot for both games, using only the standard library."""

import json
import sys

for line in sys.stdin:
    envelope = json.loads(line)
    message = envelope["message"]
    if message["type"] == "Turn":
        move = "hit" if message["hand"]["total"] < 17 else "stand"
        response = {"type": "Decision", "move": move}
    elif message["type"] == "Offer":
        response = {"type": "Reply", "accept": False}
    elif message["type"] == "BetRequest":  # blackjack ignores "side"
        response = {"type": "Bet", "amount": message["minimum"], "side": "banker"}
    else:
        continue  # other messages need no response
    response["number"] = message["number"]
    envelope = {"address": envelope["address"], "message": response}
    print(json.dumps(envelope), flush=True)
