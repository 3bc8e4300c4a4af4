"""Print simulated predictions for a release: its own gold, with every A misread as 4."""

import json
import sys
from pathlib import Path

benchmark = json.loads(Path(sys.argv[1], "benchmark.json").read_bytes())
for item in benchmark["items"]:
    regions = [
        {"box": region["box"], "text": region["text"].replace("A", "4")}
        for region in item["answer"]["regions"]
    ]
    print(json.dumps({"id": item["id"], "answer": {"regions": regions}}))
