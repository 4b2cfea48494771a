"""Image files as cameras and editors write them, against what Pillow and torchvision make of them."""

import subprocess

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps
from test_transforms import LEVEL, TO_TENSOR, dump, step, torchvision_step
from torchvision import datasets, transforms


def photo(height, width, seed=0):
    coarse = np.random.default_rng(seed).integers(
        0, 256, (height // 6 + 1, width // 6 + 1, 3), dtype=np.uint8
    )
    return Image.fromarray(coarse).resize((width, height), Image.BICUBIC)


def read_test_split(root, steps):
    for name in ("a", "b"):
        (root / "train" / name).mkdir(parents=True, exist_ok=True)
        photo(300, 300).save(root / "train" / name / "0.png")
    section = {"type": "ClassificationDataset", "common": {"data_path": str(root), "transforms": steps}}
    return dump(section, root / ".cache")


def decoded(root, name, save):
    """What becomes of the 30x40 image that `save` writes."""
    file = root / "test" / "a" / name
    file.parent.mkdir(parents=True, exist_ok=True)
    save(file)
    return read_test_split(root, [step("CenterCrop", size=[30, 40]), TO_TENSOR])[0][0], file


def expect_pixels(ours, image, levels=0):
    torch.testing.assert_close(
        ours, transforms.ToTensor()(image.convert("RGB")), atol=levels * LEVEL + 1e-6, rtol=0
    )


@pytest.mark.parametrize(
    "name, mode, options",
    [
        *(
            (f"x.{ending}", "RGB", {})
            for ending in ("png", "jpg", "JPEG", "tif", "bmp", "ppm", "webp", "gif")
        ),
        *((f"x.{ending}", "L", {}) for ending in ("png", "jpg", "tif", "bmp", "pgm")),
        *(("x.png", mode, {}) for mode in ("1", "P", "RGBA", "LA")),
        ("x.jpg", "RGB", {"progressive": True}),
        ("x.jpg", "RGB", {"format": "PNG"}),
        ("x.jpg", "CMYK", {}),
        ("x.tif", "CMYK", {}),
    ],
    ids=str,
)
def test_formats_give_pillows_pixels(tmp_path, name, mode, options):
    ours, file = decoded(tmp_path, name, lambda file: photo(30, 40).convert(mode).save(file, **options))
    expect_pixels(ours, Image.open(file))


@pytest.mark.parametrize("name", ["x.png", "x.tif", "x.pgm"])
def test_sixteen_bits_give_the_same_as_eight(tmp_path, name):
    grey = photo(30, 40).convert("L")
    expect_pixels(decoded(tmp_path, name, Image.fromarray(np.array(grey, np.uint16) * 257).save)[0], grey)


def test_what_is_transparent_is_white(tmp_path):
    image = photo(30, 40)
    image.putalpha(photo(30, 40, seed=1).convert("L"))
    over_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    expect_pixels(decoded(tmp_path, "x.png", image.save)[0], over_white, levels=1)


@pytest.mark.parametrize(
    "name, orientation", [*(("x.jpg", turn) for turn in range(1, 9)), ("x.png", 6), ("x.webp", 8)]
)
def test_exif_orientation(tmp_path, name, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    lying = photo(30, 40) if orientation < 5 else photo(40, 30)
    ours, file = decoded(tmp_path, name, lambda file: lying.save(file, exif=exif))
    expect_pixels(ours, ImageOps.exif_transpose(Image.open(file)))


def rewritten(change):
    def save(file):
        photo(300, 400).save(file)
        file.write_bytes(change(file.read_bytes()))

    return save


@pytest.mark.parametrize(
    "name, change",
    [
        *(
            (f"x.{ending}", lambda data: data[: len(data) // 2])
            for ending in ("jpg", "png", "tif", "webp", "gif", "bmp")
        ),
        ("x.jpg", lambda data: data[:-200]),
        ("x.jpg", lambda data: data[:3000] + data[9000:]),
        ("x.png", lambda data: data[:3000] + bytes(50) + data[3050:]),
    ],
)
def test_a_damaged_image_is_named(tmp_path, capfd, name, change):
    with pytest.raises(subprocess.CalledProcessError) as failure:
        decoded(tmp_path, name, rewritten(change))
    assert failure.value.returncode == 2
    assert f"{name}: the image is damaged" in capfd.readouterr().err


@pytest.mark.parametrize(
    "change", [lambda data: data + b"trailer", lambda data: data.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1)]
)
def test_stray_bytes_around_whole_pixels_do_no_harm(tmp_path, change):
    ours, file = decoded(tmp_path, "x.jpg", rewritten(change))
    expect_pixels(ours, transforms.CenterCrop([30, 40])(Image.open(file)))


@pytest.mark.parametrize(
    "steps, levels",
    [
        ([step("Resize", size=64), step("CenterCrop", size=56)], 1),
        ([step("Resize", size=[224, 224])], 1),
        # Pillow rounds and clips between its two passes.
        ([step("Resize", size=100, interpolation="bicubic"), step("CenterCrop", size=95)], 12),
    ],
    ids=str,
)
def test_a_folder_reads_as_in_torchvision(tmp_path, steps, levels):
    for index, (height, width) in enumerate([(375, 500), (500, 333), (97, 131), (1200, 900), (64, 64)]):
        folder = tmp_path / "test" / "ab"[index % 2]
        folder.mkdir(parents=True, exist_ok=True)
        photo(height, width, index).save(folder / f"{index}.jpg")
    steps = [*steps, TO_TENSOR]
    theirs = datasets.ImageFolder(
        tmp_path / "test", transforms.Compose([torchvision_step(entry) for entry in steps])
    )
    inputs, targets = read_test_split(tmp_path, steps)
    assert targets.tolist() == theirs.targets
    expected = torch.stack([image for image, _ in theirs])
    torch.testing.assert_close(inputs, expected, atol=1.01 * levels * LEVEL, rtol=0)
    assert (inputs - expected).abs().mean() < 0.3 * LEVEL
