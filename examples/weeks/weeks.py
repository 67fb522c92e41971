"""The subject: a week belongs to the year of its Thursday."""

import json
import sys
from datetime import date, timedelta

for request in map(json.loads, sys.stdin):
    day = date.fromisoformat(request["state"])
    thursday = day + timedelta(3 - day.weekday())
    week = (thursday - date(thursday.year, 1, 1)).days // 7 + 1
    print(json.dumps({"value": f"{thursday.year}-W{week:02}"}), flush=True)
