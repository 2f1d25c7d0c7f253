"""python -m tests.chaos --faults 1000 --seed 1"""

import argparse
import pickle
import signal
import sys
import tempfile
from pathlib import Path

from tests.chaos.checker import breaches
from tests.chaos.systems import SYSTEMS
from tests.chaos.tally import figures, shortfalls
from tests.chaos.trial import run_trial

MOST_SHOWN = 10


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description="See docs/faults.md.")
    parser.add_argument("--mode", choices=SYSTEMS, default="production")
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--apart", type=float, default=1.2, help="mean seconds between faults")
    parser.add_argument("--pause", type=float, default=6, help="mean seconds between a client's jobs")
    parser.add_argument("--heartbeat", type=int, default=2, choices=range(1, 6), help="seconds; a lease lasts nine")
    options = vars(parser.parse_args())
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit("Stopped."))  # so that its processes are ended too
    folder = Path(tempfile.mkdtemp(prefix="crewroom-faults-"))
    print(f"Logs, ledgers and the evidence go to {folder}", flush=True)

    evidence = run_trial(folder, **options)

    (folder / "evidence.pickle").write_bytes(pickle.dumps(evidence))
    for name, figure in figures(evidence).items():
        print(f"{name:28}{figure}")
    found = breaches(evidence) | ({"too little got through": short} if (short := shortfalls(evidence)) else {})
    for rule, sentences in found.items():
        print(f"\n{rule}: {len(sentences)}", *sentences[:MOST_SHOWN], sep="\n  ")
    print("\nFAILED" if found else "\nPassed.")
    return bool(found)


sys.exit(main())
