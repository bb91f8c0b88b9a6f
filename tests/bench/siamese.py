import time
from pathlib import Path

import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from phonedist.features.extraction import Extraction
from phonedist.models.siamese.instances import InstanceReader, Instances
from phonedist.models.siamese.network import Encoder
from phonedist.runtime.settings import load_settings


def seconds(work, repeats=2):
    work()
    started = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - started) / repeats


def main(_, distances):
    torch.set_num_threads(1)
    data, settings = Extraction(Path(distances)), load_settings("siamese")
    reader, ours = InstanceReader(data, settings), Encoder(data.recipe["width"], settings)
    width, units = ours.lstm.onward.input_size, settings["units"]
    lstm, square = nn.LSTM(width, units, bidirectional=True), torch.randn(1024, 1024)
    peak = 2 * 1024**3 / seconds(lambda: square @ square, 10)
    print(f"one core; matrix-multiply peak {peak / 1e9:.0f} GFLOPS")

    def packed(batch):
        lengths = torch.from_numpy(batch.lengths)
        padded = pad_sequence(torch.from_numpy(batch.frames).split(lengths.tolist()))
        states = pad_packed_sequence(lstm(pack_padded_sequence(padded, lengths, enforce_sorted=False))[0])[0]
        padding = (torch.arange(len(states))[:, None] >= lengths).repeat(2, 1)[:, :, None]
        states = torch.cat(states.chunk(2, dim=2))
        return ours.project((ours.score(states).masked_fill(padding, -torch.inf).softmax(0) * states).sum(0))

    for name, speakers, most in (("pre-training", 4, 200), ("fine-tuning", 8, 150), ("16 whole speakers", 16, None)):
        wholes = [reader.read(k) for k in range(0, 7 * speakers, 7)]
        batch = Instances.join([whole.pick(slice(most)) for whole in wholes])
        fast, slow = (seconds(lambda f=f, batch=batch: f(batch).sum().backward()) for f in (ours, packed))
        useful = len(batch.frames) * 2 * 8 * units * (2 * width + 3 * units)  # the inputs need no gradient
        print(
            f"{name:18} {len(batch):5} instances: {fast:.3f} s, packed {slow:.3f} s, {slow / fast:.1f} x, "
            f"{useful / fast / peak:.0%} of peak"
        )
