"""The instance encoder, and the grader that is built on it."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from phonedist.models.siamese.instances import Instances
from phonedist.runtime.settings import Settings

_GROWTH = 1.3  # from one bucket of lengths to the next
_BUCKET_FRAMES = 1 << 16


class BiLstm(nn.Module):
    """A bidirectional LSTM over sequences of any lengths, several times as fast on a CPU as packing them.

    Sequences of like length share a dense call. Each direction is padded only after its last input, so
    the padding reaches no real state.
    """

    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.onward, self.backward = nn.LSTM(width, units), nn.LSTM(width, units)

    def forward(self, x: Tensor, lengths: np.ndarray) -> Iterator[tuple[np.ndarray, Tensor, Tensor, Tensor]]:
        """For each bucket: its sequences, their lengths, and each direction's states in its own order of time."""
        starts = lengths.cumsum() - lengths
        buckets = np.ceil(np.log(lengths) / np.log(_GROWTH))
        for bucket in np.unique(buckets):
            everyone = np.flatnonzero(buckets == bucket)
            for members in np.array_split(everyone, min(len(everyone), 1 + lengths[everyone].sum() // _BUCKET_FRAMES)):
                first, length = (torch.from_numpy(column[members]).to(x.device) for column in (starts, lengths))
                time = torch.arange(lengths[members].max(), device=x.device)[:, None].minimum(length - 1)
                inputs = (functional.embedding(rows, x) for rows in (first + time, first + length - 1 - time))
                yield members, length, self.onward(next(inputs))[0], self.backward(next(inputs))[0]


def state_at(states: Tensor, time: Tensor) -> Tensor:
    return states.gather(0, time[None, :, None].expand(1, -1, states.shape[2]))[0]


def in_place_order(parts: list[Tensor], places: list[np.ndarray]) -> Tensor:
    joined = torch.cat(parts)
    return joined.index_select(0, torch.from_numpy(np.concatenate(places).argsort()).to(joined.device))


class Encoder(nn.Module):
    """One vector for each phone instance."""

    def __init__(self, width: int, settings: Settings) -> None:
        super().__init__()
        units, self.pooling = settings["units"], settings["pooling"]
        self.lstm = BiLstm(width * settings["stacked_frames"], units)
        self.score = nn.Linear(units, 1, bias=False)
        self.project = nn.Linear(units * (1 if self.pooling == "attention" else 2), settings["embedding"], bias=False)

    def forward(self, instances: Instances) -> Tensor:
        frames = torch.from_numpy(instances.frames).to(self.score.weight)
        places, pooled = [], []
        for members, lengths, onward, backward in self.lstm(frames, instances.lengths):
            places.append(members)
            pooled.append(self._pool(lengths, onward, backward))
        return self.project(in_place_order(pooled, places))

    def _pool(self, lengths: Tensor, onward: Tensor, backward: Tensor) -> Tensor:
        if self.pooling == "standard":
            return torch.cat([state_at(onward, lengths - 1), state_at(backward, lengths - 1)], dim=1)
        if self.pooling == "centre":
            return torch.cat([state_at(onward, lengths // 2), state_at(backward, (lengths - 1) // 2)], dim=1)
        states = torch.cat([onward, backward])
        padding = (torch.arange(len(onward), device=lengths.device)[:, None] >= lengths).repeat(2, 1)
        weights = self.score(states).masked_fill(padding[:, :, None], -torch.inf).softmax(dim=0)
        return (weights * states).sum(dim=0)


def all_distances(vectors: Tensor) -> Tensor:
    """Euclidean distances between rows. The guard gives the norm a gradient at 0."""
    vectors = vectors.double()
    squares = vectors.square().sum(dim=-1)
    gaps = squares[..., :, None] + squares[..., None, :] - 2 * vectors @ vectors.transpose(-1, -2)
    return (gaps.clamp(min=0) + 1e-10).sqrt()


def phone_distances(vectors: Tensor, scores: Tensor, instances: Instances, speakers: int, phones: int) -> Tensor:
    """Each phone's vector is its instances', weighted by a softmax of their scores. Unsaid phones give -1."""
    owners = torch.from_numpy(instances.speakers * phones + instances.phones).to(vectors.device)
    zeros = vectors.new_zeros(speakers * phones)
    highest = zeros.scatter_reduce(0, owners, scores.detach(), "amax", include_self=False)
    weights = (scores - highest[owners]).exp()
    totals = zeros.index_add(0, owners, weights)
    sums = vectors.new_zeros(len(zeros), vectors.shape[1]).index_add(0, owners, weights[:, None] * vectors)
    said = (totals > 0).view(speakers, phones)
    means = (sums / totals.clamp(min=0.5)[:, None]).view(speakers, phones, -1)  # a said phone totals 1 or more
    i, j = torch.triu_indices(phones, phones, 1, device=vectors.device)
    distances = all_distances(means).flatten(1).index_select(1, i * phones + j).to(vectors.dtype)
    return distances.masked_fill(~(said[:, i] & said[:, j]), -1)


class WordAttention(nn.Module):
    """A score for each instance, from an LSTM over the instances of its word."""

    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.lstm = BiLstm(width, units)
        self.score = nn.Linear(2 * units, 1, bias=False)

    def forward(self, vectors: Tensor, instances: Instances) -> Tensor:
        changes = np.diff([instances.speakers, instances.utterances, instances.words], prepend=-2).any(axis=0)
        starts = np.flatnonzero(changes)
        lengths, places, scores = np.diff(starts, append=len(instances)), [], []
        for members, length, onward, backward in self.lstm(vectors, lengths):
            time = torch.arange(len(onward), device=length.device)[:, None]
            turned = backward.gather(0, (length - 1 - time).clamp(min=0)[:, :, None].expand_as(backward))
            scores.append(self.score(torch.cat([onward, turned], dim=2))[:, :, 0][time < length])
            steps = np.arange(len(onward))[:, None]
            places.append((starts[members] + steps)[steps < lengths[members]])
        return in_place_order(scores, places)


class Grader(nn.Module):
    """From instances to phone distances, and from those to a standardised score."""

    centres: Tensor

    def __init__(self, encoder: Encoder, phones: int, settings: Settings) -> None:
        super().__init__()
        self.encoder, self.phones, pairs = encoder, phones, phones * (phones - 1) // 2
        by_attention = settings["combine"] == "attention"
        self.attention = WordAttention(encoder.project.out_features, settings["word_units"]) if by_attention else None
        self.register_buffer("centres", torch.zeros(pairs))
        self.dropout = settings["dropout"]
        self.hidden, self.output = nn.Linear(pairs, settings["units"]), nn.Linear(settings["units"], 1)

    def distances(self, instances: Instances, speakers: int) -> Tensor:
        vectors = self.encoder(instances)
        scores = self.attention(vectors, instances) if self.attention else vectors.new_zeros(len(vectors))
        return phone_distances(vectors, scores, instances, speakers, self.phones)

    def forward(self, distances: Tensor) -> Tensor:
        """Missing and dropped pairs are masked, and the others scaled up to make up for them."""
        kept = distances >= 0
        if self.training:
            kept = kept & (torch.rand_like(distances) >= self.dropout)
        share = kept.to(distances.dtype).mean(dim=1, keepdim=True).clamp(min=0.05)
        inputs = (distances.clamp(min=0).log1p() - self.centres) * kept / share
        return self.output(self.hidden(inputs).tanh())[:, 0]
