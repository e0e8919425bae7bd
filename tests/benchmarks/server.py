"""Measures how soon a served table's other clients see an answer.

    python tests/benchmarks/server.py [CLIENTS] [SECONDS]

The server is a subprocess. The clients are tasks of this one, on the loopback address,
and each table makes about one decision a second.
"""
import json
import resource
import signal
import subprocess
import sys
import time
from random import Random
from statistics import quantiles

import psutil
import trio

from upcard.actors.runtime.line_stream import LineReader
from upcard.protocol.wire import Invitation

WARM_UP_SECONDS = 5


async def run_client(invitation, index, sent_times, delays):
    stream = await trio.open_tcp_stream(invitation.host, invitation.port)
    reader, random = LineReader(stream, 2**18), Random(index)

    async def send(**message):
        await stream.send_all(
            json.dumps({"address": "", "message": message}).encode() + b"\n"
        )

    async def answer(question):
        await trio.sleep(random.uniform(0.5, 1.5))
        sent_times[table, question["number"]] = time.perf_counter()
        fields = {
            "BetRequest": {"type": "Bet", "amount": 100},
            "Offer": {"type": "Reply", "accept": False},
            "Turn": {"type": "Decision", "move": random.choice(["hit", "stand"])},
        }
        await send(number=question["number"], **fields[question["type"]])

    await send(type="Handshake", version=1, code=invitation.code, name=f"c{index}")
    async with trio.open_nursery() as nursery:
        while lines := await reader.receive_lines():
            now = time.perf_counter()
            for message in (json.loads(line)["message"] for line in lines):
                line = message.get("line", {"from": "", "message": {}})
                if message["type"] == "Welcome":
                    table, role = message["table"], f"player{message['seat']}"
                elif "number" in message:
                    nursery.start_soon(answer, message)
                elif line["from"].startswith("player") and line["from"] != role:
                    if sent_time := sent_times.get(
                        (table, line["message"].get("number"))
                    ):
                        delays.append(now - sent_time)


async def measure_delays(invitation, client_count, seconds, server):
    sent_times, delays = {}, []
    async with trio.open_nursery() as nursery:
        for index in range(client_count):
            nursery.start_soon(run_client, invitation, index, sent_times, delays)
            await trio.sleep(0.002)
        await trio.sleep(WARM_UP_SECONDS)
        delays.clear(), server.cpu_percent()
        await trio.sleep(seconds)
        usage = server.cpu_percent(), server.memory_info().rss / 1e6
        nursery.cancel_scope.cancel()
    return delays, usage


def main(client_count=1000, seconds=30):
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard_limit, 10_000), hard_limit))
    command = "-m upcard.cli serve blackjack --rules casino --port 0 --json".split()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    server = psutil.Popen([sys.executable, *command], text=True, **pipes)
    try:
        invitation = Invitation.parse(server.stderr.readline().split()[-1])
        arguments = invitation, client_count, seconds, server
        delays, (cpu_percent, megabytes) = trio.run(measure_delays, *arguments)
    finally:
        server.send_signal(signal.SIGTERM)
    result = json.loads(server.communicate()[0])
    percentiles = quantiles(delays, n=100)
    print(
        f"{len(result['players']):,} clients at {result['tables']} tables, "
        f"{len(delays):,} deliveries: median {1000 * percentiles[49]:.1f} ms, 99% "
        f"within {1000 * percentiles[98]:.1f} ms, slowest {1000 * max(delays):.0f} ms. "
        f"The server used {cpu_percent:.0f}% of a core and {megabytes:.0f} MB."
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
