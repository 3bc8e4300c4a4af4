"""Time `agreement --file` on tables of 100,000 simulated ratings from 200 raters.

python -m benchmarks.many_raters
"""

import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from twinread.agreement import measure_file

RATERS, RATINGS = 200, 100_000


def write_table(path: Path, per_image: int) -> None:
    """Write ratings from 1 to 5, each of which is the image's true one 70% of the time."""
    chance, lines = random.Random(0), ["item,worker,rating"]
    for image in range(RATINGS // per_image):
        truth = chance.randint(1, 5)
        for rater in chance.sample(range(RATERS), per_image):
            rating = truth if chance.random() < 0.7 else chance.randint(1, 5)
            lines.append(f"{image}.jpg,w{rater},{rating}")
    path.write_text("\n".join(lines))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for per_image, weights in ((5, ""), (RATERS, ""), (RATERS, "quadratic")):
            write_table(table := Path(folder, "ratings.csv"), per_image)
            started, cpu = time.perf_counter(), time.process_time()
            report = measure_file(table, weights=weights)
            print(
                f"{per_image} raters for each image, weights {weights or 'none'}: "
                f"{time.perf_counter() - started:.1f} s (CPU {time.process_time() - cpu:.1f} s), "
                f"α {report['alpha']['value']:.3f}, {len(report['by_pair']):,} pairs"
            )
