"""Summarise an nginx access log: traffic, slow endpoints, errors and sessions."""

import os
import random
import re
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from itertools import pairwise
from urllib.parse import urlsplit

SCALE = int(os.environ.get("SCALE", "20"))
LINE_RE = re.compile(
    r'(?P<ip>\S+) - - \[(?P<time>[^\]]+)\] "(?P<method>\w+) (?P<url>\S+) [^"]+" '
    r'(?P<status>\d{3}) (?P<size>\d+) "(?P<agent>[^"]*)" (?P<elapsed>[\d.]+)'
)
BOTS = ("bot", "spider", "crawler", "curl")
STATIC = (".css", ".js", ".png")


def sample_log(count):
    rng = random.Random(80)
    urls = ["/", "/login", "/static/app.js", "/api/users/{}", "/api/orders/{}/items", "/search?q={}", "/blog/{}"]
    agents = ["Mozilla/5.0 Firefox/126.0", "Mozilla/5.0 Chrome/125.0", "Mozilla/5.0 Safari/17.4", "Googlebot/2.1"]
    statuses = [200] * 16 + [301, 404, 404, 500]
    for i in range(count):
        n = rng.getrandbits(24)
        stamp = f"{i // 86400 % 28 + 1:02}/May/2024:{i // 3600 % 24:02}:{i // 60 % 60:02}:{i % 60:02} +0000"
        yield (
            f'192.0.2.{n % 251} - - [{stamp}] "GET {urls[n % 7].format(n % 997)} HTTP/1.1" '
            f'{rng.choice(statuses)} {n % 9001} "{agents[n % 4]}" {rng.expovariate(8):.3f}'
        )


def parse(lines):
    for line in lines:
        match = LINE_RE.match(line)
        if not match:
            continue
        hit = match.groupdict()
        hit["time"] = datetime.strptime(hit["time"], "%d/%b/%Y:%H:%M:%S %z")
        hit["status"] = int(hit["status"])
        hit["size"] = int(hit["size"])
        hit["elapsed"] = float(hit["elapsed"])
        hit["route"] = "/".join(":id" if part.isdigit() else part for part in urlsplit(hit["url"]).path.split("/"))
        yield hit


def is_bot(agent):
    return any(word in agent.lower() for word in BOTS)


def percentile(values, pct):
    return sorted(values)[int(len(values) * pct / 100)]


def count_sessions(times, gap=timedelta(minutes=30)):
    return 1 + sum(1 for a, b in pairwise(sorted(times)) if b - a > gap)


if __name__ == "__main__":
    hits = list(parse(sample_log(950 * SCALE)))
    humans = [h for h in hits if not is_bot(h["agent"])]
    print(f"{len(hits)} requests, {len(hits) - len(humans)} from bots, {sum(h['size'] for h in hits)} bytes")
    print("status:", sorted(Counter(h["status"] for h in hits).items()))
    print("busiest hours:", Counter(h["time"].hour for h in humans).most_common(3))

    by_route = defaultdict(list)
    by_ip = defaultdict(list)
    for h in humans:
        by_ip[h["ip"]].append(h["time"])
        if not h["route"].endswith(STATIC):
            by_route[h["route"]].append(h)

    for route, group in sorted(by_route.items(), key=lambda item: -len(item[1])):
        p95 = percentile([h["elapsed"] for h in group], 95)
        errors = sum(h["status"] >= 500 for h in group)
        print(f"{route:<24}{len(group):>6}  p95={p95:.3f}s  5xx={errors / len(group):.1%}")
    print("sessions:", sum(count_sessions(times) for times in by_ip.values()))
