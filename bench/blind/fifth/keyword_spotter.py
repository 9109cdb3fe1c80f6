"""Train a keyword spotter on one-second voice clips."""

import argparse
import time
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from gpu_turn import wait_for_gpu
from scipy import signal, sparse
from torch import nn
from torch.utils.data import DataLoader, Dataset

WARMUP, STEPS = 4, 40
MELS, WORDS = 64, 35


@dataclass
class DataConfig:
    batch_size: int = 32
    shuffle: bool = True
    drop_last: bool = True
    pin_memory: bool = True


def mel_filters() -> sparse.csr_matrix:
    edges = 700 * (10 ** (np.linspace(40, 2840, MELS + 2) / 2595) - 1)
    freqs = np.linspace(0, 8000, 257)
    rows = [np.interp(freqs, edges[i : i + 3], [0, 1, 0]) for i in range(MELS)]
    return sparse.csr_matrix(np.array(rows))


class Clips(Dataset):
    def __init__(self, count: int) -> None:
        rng = np.random.default_rng(0)
        self.audio = rng.integers(-8000, 8000, (256, 48000), dtype=np.int16)
        self.words = rng.integers(0, WORDS, 256)
        self.filters = mel_filters()
        self.window = np.hanning(400)
        self.count = count

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        rng = np.random.default_rng(index)
        row = index % len(self.audio)
        wave = signal.resample_poly(self.audio[row].astype(np.float32) / 32768, 1, 3)
        wave = np.roll(wave, rng.integers(-1600, 1600)) * rng.uniform(0.7, 1.3)
        frames = np.lib.stride_tricks.sliding_window_view(wave, 400)[::160] * self.window
        power = np.abs(np.fft.rfft(frames, 512)) ** 2
        mel = np.log(self.filters @ power.T + 1e-6)
        return torch.from_numpy(mel.astype(np.float32)), int(self.words[row])


def build_model() -> nn.Module:
    layers = []
    for cin, cout in [(MELS, 256), (256, 256), (256, 256)]:
        layers += [nn.Conv1d(cin, cout, 5, padding=2, bias=False), nn.BatchNorm1d(cout), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(256, WORDS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    config = DataConfig()
    options = dict(vars(config))
    if args.fixed:
        options["num_workers"] = 6
    dataset = Clips(config.batch_size * (WARMUP + STEPS + 20))
    model = build_model()

    wait_for_gpu()
    batches = iter(DataLoader(dataset, **options))
    model.cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2e-3, total_steps=1000)
    correct = torch.zeros((), device="cuda")
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        mel, word = (t.cuda(non_blocking=True) for t in next(batches))
        logits = model(mel)
        loss = F.cross_entropy(logits, word, label_smoothing=0.1)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        optimizer.step()
        schedule.step()
        correct += (logits.argmax(1) == word).float().mean()
        if step % 20 == 0:
            print(f"step {step} loss {loss.item():.3f} acc {correct.item() / (step + 1):.3f}")
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
