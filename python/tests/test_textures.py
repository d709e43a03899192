"""Pitched memory, arrays and textures on the recording driver, which copies as a GPU does."""

import struct

import numpy as np
import pytest
from support import CudaArray, kernel, last_launch, refused

import gantry

DRIVER = "recording"

SAMPLE = """__global__ void k(cudaTextureObject_t image, float* out) {
    *out = tex2D<float>(image, 0, 0);
}"""


@pytest.fixture
def gpu():
    return gantry.Device(0)


def test_views_of_pitched_memory_and_arrays_are_copied(gpu):
    values = np.arange(3 * 5 * 7 * 2, dtype=np.int16).reshape(3, 5, 7, 2)
    pitched = gpu.upload(values, gpu.allocate_pitched((3, 5, 7), "int16", channels=2))
    array, dense = gpu.allocate_array((3, 5, 7), np.int16, 2), gpu.allocate((2, 2, 4, 2), "int16")
    assert (pitched.shape, pitched.pitch, pitched.slice_pitch) == (values.shape, 512, 2560)
    stream, host = gantry.Stream(0), np.zeros_like(values)
    gantry.copy(pitched[1:, 1:3, -4:], array[:2, 3:, :4], stream)
    gantry.copy(array[:2, 3:, :4], dense, stream)
    gantry.copy(dense, host[:2, :2, 1:5], stream, channels=2)
    stream.synchronize()
    np.testing.assert_array_equal(host[:2, :2, 1:5], values[1:, 1:3, -4:])
    assert not host[2].any()
    np.testing.assert_array_equal(gpu.download(pitched[2:, :, 1:2]), values[2:, :, 1:2])


def test_a_copy_that_is_none_is_refused(gpu):
    image, host = gpu.allocate_pitched((4, 6), "float32"), np.zeros((6, 4), np.float32)
    for source, phrase in (
        (host, "float32[6, 4] cannot be copied to float32[4, 6]"),
        (host.T, "not made of rows"),
        (np.zeros((4, 6), np.float32)[::-1], "not made of rows"),
        (np.zeros((4, 6)), "float64[4, 6] cannot"),
        (image, "overlap"),
        ([1], "is a list"),
    ):
        with refused(phrase, kind=gantry.BadRequest):
            gantry.copy(source, image)
    with refused("read-only", kind=gantry.BadRequest):
        gantry.copy(image, CudaArray(0x1000, (4, 6), read_only=True))
    with refused("no step", kind=gantry.BadRequest):
        image[::2]


def test_a_kernel_is_held_to_a_pitched_buffer_and_its_views(gpu):
    k = kernel("__global__ void k(float4* x, int i) { x[i] = {}; }")
    image = gpu.allocate_pitched((4, 6), "float32", channels=4)
    k.launch((1, 1), image, 127)
    k.launch((1, 1), image[1:3, 2:4], 33)
    assert last_launch()["params"] == struct.pack("Qi", image.address + 544, 33).hex()
    for memory, index in ((image, 128), (image[1:3, 2:4], 34)):
        with refused(f"writes x[{index}]"):
            k.launch((1, 1), memory, index)


def test_a_texture_is_checked_against_its_kernel(gpu):
    k, out = kernel(SAMPLE), gpu.allocate(1, "float32")
    array = gpu.allocate_array((4, 4), "float32")
    texture = gantry.Texture(array, filter="linear", address=("clamp", "border"), border=2.0)
    for image in (texture, texture.native, gantry.Texture(CudaArray(0x1000, (4, 8)))):
        k.launch((1, 1), image, out)
    in_struct = kernel(
        "struct S { cudaTextureObject_t t; }; __global__ void k(S s, float* out) {"
        " *out = tex2D<float>(s.t, 0, 0); }"
    )
    in_struct.launch((1, 1), {"t": texture}, out)
    assert last_launch()["params"] == struct.pack("QQ", texture.native, out.address).hex()
    for image, phrase in (
        (1000, "has none with that handle"),
        (gantry.Surface(array), "is a 2D surface"),
        (gantry.Texture(out), "over linear memory"),
        (gantry.Texture(gpu.allocate_pitched((4, 4), "uint8")), "gives integers"),
    ):
        with refused(phrase):
            k.launch((1, 1), image, out)
    for make, phrase in (
        (lambda: gantry.Texture(array, address="wrap"), "normalized_coordinates"),
        (lambda: gantry.Texture(array, filter="cubic"), "none of nearest, linear"),
        (lambda: gantry.Texture(np.zeros(4, np.float32)), "on a device"),
        (lambda: gpu.allocate_array(4, "float32", channels=3), "not 3 of float"),
        (lambda: gantry.Surface(out), "takes a CudaArray"),
    ):
        with refused(phrase, kind=gantry.BadRequest):
            make()


def test_a_launch_goes_to_the_device_of_its_texture():
    texture = gantry.Texture(gantry.Device(1).allocate_array((4, 4), "float32"))
    kernel("__global__ void k(cudaTextureObject_t t) {}").launch((1, 1), texture)
    assert last_launch()["device"] == 1
