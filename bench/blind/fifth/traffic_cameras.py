"""Detect and count road users in frames from a bank of cameras."""

import argparse
import time
from collections import Counter

import torch
from gpu_turn import wait_for_gpu
from torch import nn
from torchvision.ops import batched_nms, nms

WARMUP, STEPS = 3, 36
CAMERAS, CLASSES, SIZE, STRIDE = 4, 40, 512, 16


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        layers = []
        for cin, cout in [(3, 32), (32, 64), (64, 128), (128, 256)]:
            conv = nn.Conv2d(cin, cout, 3, stride=2, padding=1)
            nn.init.kaiming_normal_(conv.weight)
            layers += [conv, nn.SiLU()]
        self.net = nn.Sequential(*layers, nn.Conv2d(256, 4 + CLASSES, 1))
        axis = (torch.arange(SIZE // STRIDE) + 0.5) * STRIDE
        self.register_buffer("centres", torch.cartesian_prod(axis, axis).flip(1))

    def forward(self, frames: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        out = self.net(frames.half() / 127.5 - 1).float().flatten(2).transpose(1, 2)
        extent = out[..., :4].exp() * 2 * STRIDE
        boxes = torch.cat([self.centres - extent[..., :2], self.centres + extent[..., 2:]], dim=-1)
        return boxes.clamp(0, SIZE), out[..., 4:].sigmoid()


def select_detections(
    boxes: torch.Tensor, scores: torch.Tensor, threshold: float, args: argparse.Namespace
) -> dict[str, torch.Tensor]:
    if args.fixed:
        anchors, labels = (scores > threshold).nonzero(as_tuple=True)
        boxes, scores = boxes[anchors], scores[anchors, labels]
        best = batched_nms(boxes, scores, labels, 0.5)[:100]
    else:
        found = []
        for label in range(CLASSES):
            mask = scores[:, label] > threshold
            class_boxes, class_scores = boxes[mask], scores[mask, label]
            keep = nms(class_boxes, class_scores, 0.5)
            found.append((class_boxes[keep], class_scores[keep], torch.full_like(keep, label)))
        boxes, scores, labels = (torch.cat(parts) for parts in zip(*found, strict=True))
        best = scores.argsort(descending=True)[:100]
    return {"boxes": boxes[best], "scores": scores[best], "labels": labels[best]}


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    model = Detector().eval()
    model.net.half()

    wait_for_gpu()
    model.cuda()
    clips = torch.randint(256, (8, CAMERAS, SIZE, SIZE, 3), dtype=torch.uint8, device="cuda").permute(0, 1, 4, 2, 3)
    threshold = model(clips[0])[1].flatten().quantile(0.985).item()
    counts: Counter[int] = Counter()
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        boxes, scores = model(clips[step % len(clips)])
        detections = [select_detections(b, s, threshold, args) for b, s in zip(boxes, scores, strict=True)]
        counts.update(torch.cat([d["labels"] for d in detections]).tolist())
        if step % 15 == 0:
            print(f"frame {step} most seen {counts.most_common(3)}")
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"ms_per_step {1000 * elapsed / STEPS:.4f}")


if __name__ == "__main__":
    main()
