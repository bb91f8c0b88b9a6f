"""The network against slow, obvious versions of it, values and gradients alike."""

import numpy as np
import pytest
import torch
from torch import nn

from phonedist.models import training
from phonedist.models.siamese import pairs
from phonedist.models.siamese.instances import Instances
from phonedist.models.siamese.network import Encoder, Grader, all_distances

GRADER = {"word_units": 3, "units": 4, "dropout": 0.0}


def speaker(seed, lengths, phones):
    random, lengths = np.random.default_rng(seed), np.array(lengths)
    words = np.cumsum(random.random(len(lengths)) < 0.4)
    frames = random.normal(0, 1, (lengths.sum(), 3)).astype(np.float32)
    return Instances(frames, lengths.cumsum() - lengths, lengths, np.array(phones), words, words // 2, 0 * words)


FIRST = speaker(0, [1, 7, 2, 8, 3, 7, 12, 4, 6], [0, 1, 0, 3, 1, 1, 3, 0, 0])  # never says phone 2
SECOND = speaker(1, [5, 9, 1, 40, 7], [2, 2, 1, 0, 3])


def encoder(pooling):
    torch.manual_seed(0)
    return Encoder(3, {"units": 5, "embedding": 4, "pooling": pooling, "stacked_frames": 1}).double()


def slow_lstm(lstm: nn.LSTM, inputs):
    h = c = torch.zeros(lstm.hidden_size, dtype=torch.float64)
    states = []
    for x in inputs:
        i, f, g, o = (lstm.weight_ih_l0 @ x + lstm.bias_ih_l0 + lstm.weight_hh_l0 @ h + lstm.bias_hh_l0).chunk(4)
        c = f.sigmoid() * c + i.sigmoid() * g.tanh()
        states.append(h := o.sigmoid() * c.tanh())
    return torch.stack(states)


def both_ways(lstm, inputs):
    return slow_lstm(lstm.onward, inputs), slow_lstm(lstm.backward, inputs.flip(0)).flip(0)


def slow_vectors(network, instances):
    vectors = []
    for frames in torch.from_numpy(instances.frames).double().split(instances.lengths.tolist()):
        onward, backward = both_ways(network.lstm, frames)
        states, middle = torch.cat([onward, backward]), len(frames) // 2
        pooled = {
            "standard": torch.cat([onward[-1], backward[0]]),
            "centre": torch.cat([onward[middle], backward[middle]]),
            "attention": network.score(states)[:, 0].softmax(0) @ states,
        }
        vectors.append(network.project(pooled[network.pooling]))
    return torch.stack(vectors)


def assert_same(network, fast, slow):
    torch.testing.assert_close(fast, slow, atol=1e-7, rtol=1e-6)
    weights = torch.linspace(1, 2, fast.numel(), dtype=torch.float64).view(fast.shape)
    gradients = (
        torch.autograd.grad((weights * value).sum(), [*network.parameters()], retain_graph=True, materialize_grads=True)
        for value in (fast, slow)
    )
    torch.testing.assert_close(*gradients, atol=1e-6, rtol=1e-5)


@pytest.mark.parametrize("pooling", ["standard", "centre", "attention"])
@pytest.mark.parametrize("others", [[], [SECOND]])
def test_pooling(pooling, others):
    network = encoder(pooling)
    assert_same(network, network(Instances.join([*others, FIRST]))[-len(FIRST) :], slow_vectors(network, FIRST))


@pytest.mark.parametrize("combine", ["average", "attention"])
@pytest.mark.parametrize("others", [[], [SECOND]])
def test_phone_distances(combine, others):
    grader = Grader(encoder("attention"), 4, GRADER | {"combine": combine}).double()
    vectors = slow_vectors(grader.encoder, FIRST)
    scores = torch.zeros(len(FIRST), dtype=torch.float64)
    if combine == "attention":
        words = [vectors[FIRST.words == word] for word in np.unique(FIRST.words)]
        scores = grader.attention.score(torch.cat([torch.cat(both_ways(grader.attention.lstm, w), 1) for w in words]))[
            :, 0
        ]
    phones = {p: scores[FIRST.phones == p].softmax(0) @ vectors[FIRST.phones == p] for p in (0, 1, 3)}
    slow = [
        (phones[i] - phones[j]).norm() if 2 not in (i, j) else torch.tensor(-1.0)
        for i in range(4)
        for j in range(i + 1, 4)
    ]
    assert_same(grader, grader.distances(Instances.join([*others, FIRST]), len(others) + 1)[-1], torch.stack(slow))


def test_losses():
    network = encoder("centre")
    vectors, (i, j) = network(FIRST), np.triu_indices(len(FIRST), 1)
    fast, slow = all_distances(vectors)[i, j], (vectors[i] - vectors[j]).norm(dim=1)
    same, p = torch.from_numpy(FIRST.phones[i] == FIRST.phones[j]), 2 / (1 + torch.exp(-slow)) - 1
    assert_same(network, pairs.binary_loss(fast, same), -((1 - p[same]).log().mean() + p[~same].log().mean()) / 2)
    gaussian = {(0, 1): 3.0, (0, 3): -1.0, (1, 3): 0.5}
    wanted = torch.tensor(
        [gaussian.get((min(a, b), max(a, b)), 0) for a, b in zip(FIRST.phones[i], FIRST.phones[j], strict=True)]
    )
    targets = pairs.kl_matrix(np.array([3, -1, -1, -1, 0.5, -1]), 4)[FIRST.phones[i], FIRST.phones[j]]
    assert_same(
        network,
        pairs.kl_loss(fast, torch.from_numpy(targets)),
        (1 + (slow - wanted).abs()).log()[wanted >= 0].mean(),
    )


def test_extreme_and_identical_instances_give_finite_gradients():
    instances = speaker(2, [1, 1, 1000], [0, 1, 1])
    instances.frames[1] = instances.frames[0]
    grader = Grader(encoder("attention"), 4, GRADER | {"combine": "attention"}).float()
    zero = all_distances(grader.encoder(instances))[0, :2]
    loss = grader(grader.distances(instances, 1)).sum() + pairs.binary_loss(zero, torch.tensor([True, False]))
    loss.backward()
    assert loss.isfinite() and all(p.grad.isfinite().all() for p in grader.parameters())


def test_threshold_separates_what_can_be_separated():
    assert pairs.best_threshold(np.array([5.0, 1, 2, 6, 3]), np.array([False, True, True, False, True])) == 3


def test_training_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    settings = {"batch": 2, "epochs": 4, "learning_rate": 0.1, "weight_decay": 0.1}

    def train(checkpoint, dies_at=None):
        network, calls = encoder("attention").float(), []

        def loss_of(rows, random):
            calls.append(rows)
            if len(calls) == dies_at:
                raise KeyboardInterrupt
            return (network(FIRST.pick(rows).perturbed(0.5, random)) - torch.rand(4)).square().mean()

        curve = training.optimise(network, loss_of, 6, settings, 0, tmp_path / checkpoint)
        return network.state_dict(), curve, len(calls)

    with pytest.raises(KeyboardInterrupt):
        train("broken", dies_at=6)
    resumed, unbroken = train("broken"), train("unbroken")
    assert (resumed[2], unbroken[2]) == (7, 12)
    torch.testing.assert_close(resumed[:2], unbroken[:2], atol=0, rtol=0)
