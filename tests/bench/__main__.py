import argparse
import tempfile
from importlib import import_module
from pathlib import Path

BENCHMARKS = {
    "speed": "time and memory of everything, at each size and shape; takes some of the PARTS in speed.py",
    "extraction": "stage 3 beside plain kaldiio and Kaldi's compute-cmvn-stats; takes HOURS",
    "siamese": "a training step beside pack_padded_sequence; takes DISTANCES",
    "audio": "PLP beside Kaldi's, and each audio stage in multiples of real time",
    "boundaries": "word boundaries against Kaldi's; takes CORPUS and our WORD_CTM of its test set",
    "ablation": "what each part of `best` adds, by cross-validation; takes DATA DISTANCES [EMBEDDINGS]",
    "bundled": "the bundled model on accents, on degraded audio, and against experts' phone scores",
}

parser = argparse.ArgumentParser(
    prog="python -m bench",
    description="Needs PHONEDIST_CORPORA, GNU time and, for Kaldi's side, its binaries on PATH.",
    epilog="\n".join(f"{name:11} {summary}" for name, summary in BENCHMARKS.items()),
    formatter_class=argparse.RawDescriptionHelpFormatter,
)
parser.add_argument("name", choices=BENCHMARKS)
parser.add_argument("arguments", nargs="*")
options = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    import_module(f"bench.{options.name}").main(Path(scratch), *options.arguments)
