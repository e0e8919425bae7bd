"""A bot for both games, using only the standard library."""

import json
import sys

# Many shoes are played at once, so one read and one write serve many questions.
partial_line = b""
while chunk := sys.stdin.buffer.read1(65536):
    *lines, partial_line = (partial_line + chunk).split(b"\n")
    # Only questions have a number. Other messages need no response, and no parsing.
    questions = b",".join(line for line in lines if b'"number":' in line)
    output = ""
    for envelope in json.loads(b"[" + questions + b"]"):
        message = envelope["message"]
        if message["type"] == "Turn":
            move = "hit" if message["hand"]["total"] < 17 else "stand"
            response = {"type": "Decision", "move": move}
        elif message["type"] == "Offer":
            response = {"type": "Reply", "accept": False}
        elif message["type"] == "BetRequest":  # blackjack ignores "side"
            response = {"type": "Bet", "amount": message["minimum"], "side": "banker"}
        else:
            continue
        response["number"] = message["number"]
        envelope["message"] = response
        output += json.dumps(envelope) + "\n"
    print(output, end="", flush=True)
