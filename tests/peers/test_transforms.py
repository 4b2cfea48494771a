"""The transforms against torchvision's, on the same images."""

import json
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, ImageEnhance, ImageOps
from safetensors.torch import load_file
from torchvision import datasets, transforms

ROOT = Path(__file__).parents[2]
LEVEL = 1 / 255
TO_TENSOR = {"type": "ToTensor"}


def step(name, **arguments):
    return {"type": name, **arguments}


def dump(section, folder):
    subprocess.run([ROOT / "build/tests/bin/dump_samples", json.dumps(section), folder], check=True)
    batch = load_file(folder / "batch.safetensors")
    return batch["input"].permute(0, 3, 1, 2).clone(), batch["target"].clone()


def torchvision_step(entry):
    arguments = {key: value for key, value in entry.items() if key != "type"}
    if isinstance(arguments.get("interpolation"), str):
        arguments["interpolation"] = transforms.InterpolationMode(arguments["interpolation"])
    if isinstance(arguments.get("fill"), list):
        arguments["fill"] = tuple(arguments["fill"])
    return getattr(transforms, entry["type"])(**arguments)


class Images:
    """Random images, in files that both sides read."""

    def __init__(self, folder, shape, count=4, alike=False):
        self.folder = folder
        self.pixels = np.random.default_rng(1).integers(0, 256, (count, *shape), dtype=np.uint8)
        if alike:
            self.pixels[:] = self.pixels[0]
        self.type = "Cifar100" if len(shape) == 3 else "Mnist"
        if self.type == "Cifar100":
            records = b"".join(bytes(2) + image.transpose(2, 0, 1).tobytes() for image in self.pixels)
            for name in ("train.bin", "test.bin"):
                (folder / name).write_bytes(records)
            return
        for prefix in ("train", "t10k"):
            header = struct.pack(">4I", 0x803, count, *shape)
            (folder / f"{prefix}-images-idx3-ubyte").write_bytes(header + self.pixels.tobytes())
            (folder / f"{prefix}-labels-idx1-ubyte").write_bytes(
                struct.pack(">2I", 0x801, count) + bytes(count)
            )

    def ours(self, steps):
        common = {"data_path": str(self.folder), "transforms": steps, "batch_size": len(self.pixels)}
        return dump({"type": self.type, "common": common, "test": {"transforms": steps}}, self.folder)[0]

    def by_pillow(self, change):
        return torch.stack([transforms.ToTensor()(change(Image.fromarray(image))) for image in self.pixels])

    def both(self, steps):
        ours = self.ours(steps)
        compose = transforms.Compose([torchvision_step(entry) for entry in steps])
        torch.manual_seed(0)
        theirs = torch.stack([compose(Image.fromarray(image)) for image in self.pixels])
        assert ours.shape == theirs.shape
        return ours, theirs


@pytest.fixture(params=[(32, 32, 3), (21, 30), (27, 18)], ids=str)
def images(request, tmp_path):
    return Images(tmp_path, request.param)


def both_orders(entry):
    return [entry, TO_TENSOR], [TO_TENSOR, entry]


@pytest.mark.parametrize(
    "entry",
    [
        *(step("CenterCrop", size=size) for size in (12, 13, 15, [9, 41], [40, 7], 37)),
        *(step("Pad", padding=padding) for padding in (3, [1, 4], [1, 2, 3, 4], [-2, 1, 3, -1])),
        *(step("Pad", padding=[5, 0, 2, 7], padding_mode=mode) for mode in ("edge", "reflect", "symmetric")),
        step("Pad", padding=2, fill=1),
        step("RandomHorizontalFlip", p=1),
        step("RandomVerticalFlip", p=1),
        step("RandomHorizontalFlip", p=0),
    ],
    ids=str,
)
def test_moved_pixels_are_the_same(images, entry):
    for steps in both_orders(entry):
        torch.testing.assert_close(*images.both(steps), atol=1e-6, rtol=0)


def test_normalize_and_fill_go_by_channel(tmp_path):
    steps = [
        step("Pad", padding=1, fill=[10, 200, 30]),
        TO_TENSOR,
        step("Normalize", mean=[0.1, 0.5, 0.9], std=[0.2, 0.3, 2]),
        step("Normalize", mean=[1], std=[3]),
    ]
    torch.testing.assert_close(*Images(tmp_path, (32, 32, 3)).both(steps), atol=1e-5, rtol=0)


@pytest.mark.parametrize("size", [8, 47, [13, 50], [40, 5]], ids=str)
@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic", "nearest", "nearest-exact"])
def test_resize(images, size, interpolation):
    for antialias in (True, False):
        entry = step("Resize", size=size, interpolation=interpolation, antialias=antialias)
        ours, theirs = images.both([TO_TENSOR, entry])
        # A middle that falls exactly between two pixels goes either way, by rounding.
        assert ((ours - theirs).abs() > 1e-4).float().mean() <= (0.05 if "exact" in interpolation else 0)
    if interpolation == "bilinear":
        on_bytes = [step("Resize", size=size), TO_TENSOR]
        torch.testing.assert_close(*images.both(on_bytes), atol=1.01 * LEVEL, rtol=0)


def test_resize_of_bytes_by_nearest_and_with_a_most_size(images):
    for entry in (step("Resize", size=[64, 96], interpolation=0), step("Resize", size=20, max_size=24)):
        torch.testing.assert_close(*images.both([entry, TO_TENSOR]), atol=1.01 * LEVEL, rtol=0)


def test_resized_crop_falls_back_on_the_middle(images):
    for ratio in (0.5, 2):
        entry = step("RandomResizedCrop", size=[16, 20], scale=[2, 2], ratio=[ratio, ratio])
        torch.testing.assert_close(*images.both([TO_TENSOR, entry]), atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "entry",
    [
        step("RandomRotation", degrees=[33, 33]),
        step("RandomRotation", degrees=[-110, -110], center=[5, 9]),
        step("RandomAffine", degrees=[21, 21], scale=[1.3, 1.3]),
        step("RandomAffine", degrees=[-40, -40], scale=[0.7, 0.7], shear=[17, 17, -9, -9], center=[12, 8]),
    ],
    ids=str,
)
def test_warps(images, entry):
    for steps in both_orders({**entry, "fill": 1}):
        ours, theirs = images.both(steps)
        # Pillow rounds its coordinates to 16 bits, so a point near an edge may fall into the next pixel.
        assert ((ours - theirs).abs() > 1e-6).float().mean() < 0.01
    smooth = {**entry, "interpolation": "bilinear", "fill": None}
    ours, theirs = images.both([TO_TENSOR, smooth])
    # torchvision darkens the pixels at the rim twice, through a mask.
    inner = images.both([TO_TENSOR, step("Normalize", mean=[-1e6], std=[1e6]), smooth])[0] > 1 - 1e-5
    assert inner.float().mean() > 0.1
    torch.testing.assert_close(ours[inner], theirs[inner], atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "key, amount",
    [(key, amount) for key in ("brightness", "contrast", "saturation") for amount in (0.4, 1.7)]
    + [("hue", amount) for amount in (-0.5, -0.2, 0.1, 0.5)],
)
def test_color_jitter(images, key, amount):
    on_bytes, on_floats = both_orders(step("ColorJitter", **{key: [amount, amount]}))
    ours, theirs = images.both(on_floats)
    torch.testing.assert_close(ours, theirs, atol=2e-4, rtol=0)
    torch.testing.assert_close(images.both(on_bytes)[0], theirs, atol=0.55 * LEVEL, rtol=0)


@pytest.mark.parametrize(
    "entry",
    [
        step("RandomCrop", size=8, padding=2),
        step("RandomCrop", size=[11, 6], pad_if_needed=True),
        step("RandomHorizontalFlip", p=0.3),
        step("RandomResizedCrop", size=6),
        step("RandomAffine", degrees=25, translate=[0.3, 0.1], scale=[0.7, 1.2], shear=15),
        step("RandomRotation", degrees=[0, 60]),
        step("ColorJitter", brightness=1.5, contrast=0.5),
    ],
    ids=str,
)
def test_random_transforms_have_the_same_mean_and_spread(tmp_path, entry):
    ours, theirs = Images(tmp_path, (8, 10), count=4000, alike=True).both([entry, TO_TENSOR])
    # The standard error of each difference is below 0.01.
    torch.testing.assert_close(ours.mean(0), theirs.mean(0), atol=0.04, rtol=0)
    torch.testing.assert_close(ours.std(0), theirs.std(0), atol=0.04, rtol=0)


@pytest.mark.parametrize("level", [0, 3, 10])
def test_vegas_colour_transforms_are_pillows(images, level):
    def enhanced(name):
        return lambda image: getattr(ImageEnhance, name)(image).enhance(0.1 + 0.18 * level)

    changes = {name: enhanced(name) for name in ("Color", "Contrast", "Brightness", "Sharpness")}
    changes["Posterize"] = lambda image: ImageOps.posterize(image, 4 - int(0.4 * level))
    changes["Solarize"] = lambda image: ImageOps.solarize(image, 256 - int(25.6 * level))
    for name, change in changes.items():
        ours = images.ours([step(name, level=level)])
        torch.testing.assert_close(ours, images.by_pillow(change), atol=1e-6, rtol=0, msg=name)


def test_transforms_by_histogram_are_pillows(images):
    dull = step("Contrast", level=2)
    for name, change in {
        "Invert": ImageOps.invert,
        "Equalize": ImageOps.equalize,
        "AutoContrast": ImageOps.autocontrast,
        "Grayscale": ImageOps.grayscale,
    }.items():
        theirs = images.by_pillow(lambda image, f=change: f(ImageEnhance.Contrast(image).enhance(0.46)))
        torch.testing.assert_close(images.ours([dull, step(name)]), theirs, atol=1e-6, rtol=0, msg=name)


@pytest.mark.parametrize(
    "name, change",
    [
        ("Rotate", lambda image, x: image.rotate(3 * x)),
        ("Shear_X", lambda image, x: image.transform(image.size, Image.AFFINE, (1, 0.03 * x, 0, 0, 1, 0))),
        ("Shear_Y", lambda image, x: image.transform(image.size, Image.AFFINE, (1, 0, 0, 0.03 * x, 1, 0))),
        ("Translate_X", lambda image, x: image.transform(image.size, Image.AFFINE, (1, 0, x, 0, 1, 0))),
        ("Translate_Y", lambda image, x: image.transform(image.size, Image.AFFINE, (1, 0, 0, 0, 1, x))),
    ],
)
def test_vegas_warps_are_pillows_either_way(tmp_path, name, change):
    images = Images(tmp_path, (21, 30), count=16)
    ours = images.ours([step(name, level=7)])
    ways = torch.stack([images.by_pillow(lambda image, x=x: change(image, x)) for x in (7, -7)])
    fits = ((ways - ours).abs() > 1e-6).float().mean((2, 3, 4)) < 0.01
    assert fits.any(0).all() and fits.any(1).all()


def test_the_shipped_sample_reads_as_in_torchvision(tmp_path):
    raw = tmp_path / "FashionMNIST/raw"
    raw.mkdir(parents=True)
    for file in (ROOT / "data/fashion-mnist").glob("*.gz"):
        datasets.utils.extract_archive(str(file), str(raw))
    normalize = transforms.Compose([transforms.ToTensor(), transforms.Normalize(0.28604063, 0.35302426)])
    theirs = datasets.FashionMNIST(tmp_path, train=False, transform=normalize)
    section = {"type": "FashionMnist", "common": {"data_path": str(tmp_path), "batch_size": len(theirs)}}
    inputs, targets = dump(section, tmp_path)
    torch.testing.assert_close(inputs, torch.stack([image for image, _ in theirs]), atol=1e-5, rtol=0)
    assert targets.tolist() == theirs.targets.tolist()
