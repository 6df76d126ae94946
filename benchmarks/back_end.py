"""How much faster a classifier predicts with its linear layers in oneDNN, on this processor."""

import argparse
import time
from statistics import median
from unittest.mock import patch

import inure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--data", required=True, help="a file of texts")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    model = inure.load(arguments.model)

    def seconds(with_onednn: bool) -> float:
        with patch("inure.models.compute.onednn.is_faster_in", return_value=with_onednn):
            started = time.perf_counter()
            list(inure.predict(model, arguments.data))
            return time.perf_counter() - started

    gains = [seconds(False) / seconds(True) for _ in range(arguments.repeats)]
    print(f"oneDNN is {median(gains):.2f} times as fast as torch's default")


if __name__ == "__main__":
    main()
