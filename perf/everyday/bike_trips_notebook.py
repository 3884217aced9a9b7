"""Exploring a season of bike-share trips (exported from a notebook)."""

# %%
import math
import os
import random
import statistics
from collections import Counter

SCALE = int(os.environ.get("SCALE", "20"))
rng = random.Random(42)

# %% fake data until the real dump arrives
stations = {f"S{i:02}": (rng.uniform(0, 6), rng.uniform(0, 6)) for i in range(30)}
names = list(stations)
n = 3000 * SCALE
trips = [
    {"start": a, "end": b, "hour": h, "member": rng.random() < 0.7, "minutes": rng.expovariate(1 / 18)}
    for a, b, h in zip(rng.choices(names, k=n), rng.choices(names, k=n), rng.choices(range(5, 24), k=n))
]

# %% drop false starts and round trips
clean = [t for t in trips if 2 <= t["minutes"] <= 120 and t["start"] != t["end"]]
print(len(trips), "->", len(clean))

for t in clean:
    t["km"] = math.dist(stations[t["start"]], stations[t["end"]])
    t["kmh"] = t["km"] / t["minutes"] * 60

# %% how long are the rides?
minutes = [t["minutes"] for t in clean]
mean = sum(minutes) / len(minutes)
std = math.sqrt(sum((m - mean) ** 2 for m in minutes) / len(minutes))
print(f"mean {mean:.2f}, std {std:.2f}, median {statistics.median(minutes):.2f}")
print("outliers:", len([m for m in minutes if abs(m - mean) > 3 * std]))
print(sorted(Counter(int(m // 20) * 20 for m in minutes).items()))

# %% members vs casual riders
for member in (True, False):
    speeds = [t["kmh"] for t in clean if t["member"] == member]
    print("member" if member else "casual", [round(q, 1) for q in statistics.quantiles(speeds)])

# %% by hour
hourly = {}
for hour in sorted({t["hour"] for t in clean}):
    subset = [t for t in clean if t["hour"] == hour]
    hourly[hour] = sum(t["minutes"] for t in subset) / len(subset)
print("longest rides at", max(hourly, key=hourly.get))

# %% which stations run dry?
flow = {s: sum(1 for t in clean if t["end"] == s) - sum(1 for t in clean if t["start"] == s) for s in names}
print(sorted(flow.items(), key=lambda x: x[1])[:3])
print(Counter((t["start"], t["end"]) for t in clean).most_common(3))

# %% does distance explain duration?
km = [t["km"] for t in clean]
km_mean = sum(km) / len(km)
slope = sum((x - km_mean) * (y - mean) for x, y in zip(km, minutes)) / sum((x - km_mean) ** 2 for x in km)
residuals = [y - mean - slope * (x - km_mean) for x, y in zip(km, minutes)]
print(f"slope {slope:.4f}, MAE {sum(abs(r) for r in residuals) / len(residuals):.3f}")

# %% these can't be real
fastest = sorted(clean, key=lambda t: t["kmh"], reverse=True)[:3]
print([(t["start"], t["end"], round(t["kmh"])) for t in fastest])
