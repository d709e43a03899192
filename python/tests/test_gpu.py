"""Real launches on the arrays of each library. A library that is not installed is skipped."""

import os
import queue
import signal
import threading

import numpy as np
import pytest
from support import VADD, kernel, python_in, refused

import gantry

DRIVER = "real"

N = 1000

# Its first thread waits, so that work on another stream would get ahead of it.
SLOW_FILL = """
__global__ void k(float* x, float value, int n, long cycles) {
    for (const long start = clock64(); clock64() - start < cycles;) {}
    for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = value;
}"""

CYCLES = 200_000_000

if gantry.Device.count() == 0:
    assert os.environ.get("GANTRY_REQUIRE_GPU") != "1", "a GPU is required"
    pytestmark = pytest.mark.skip("there is no GPU")

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@pytest.fixture(scope="module")
def vadd():
    return kernel(VADD, "vadd")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_programs_run(page, torch, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "vadd.cu").write_text(VADD)
    programs = [code for code in python_in(page) if code.startswith("import")]
    assert programs
    for code in programs:
        assert "assert" in code
        exec(code, {})


def test_gantrys_own_buffers_need_only_numpy(vadd):
    gpu, values = gantry.Device(), np.arange(N, dtype=np.float32)
    a, c, stream = gpu.upload(values), gpu.allocate(N, "float32"), gantry.Stream(non_blocking=True)
    vadd.launch(gantry.cover(N).on(stream), a, 2.0, a, c, N)
    np.testing.assert_array_equal(gpu.download(c), 3 * values)


def test_pytorch_and_cupy_share_a_buffer(torch, cupy):
    gpu = gantry.Device()
    buffer = gpu.upload(np.zeros((2, 3), np.int32))
    torch.from_dlpack(buffer)[0] += 1
    cupy.from_dlpack(buffer)[1] += 2
    assert gpu.download(buffer).tolist() == [[1] * 3, [2] * 3]


def test_tensors_are_held_to_their_own_bounds(vadd, torch):
    a = torch.nn.Parameter(torch.rand(N, device="cuda"))
    b, c = torch.rand(N + 100, device="cuda"), torch.zeros(N + 100, device="cuda")
    for _ in range(2):  # the binding reads a type itself from the second launch on
        vadd.launch(gantry.cover(N), a, 2.0, b[1:], c, N)
        torch.testing.assert_close(c[:N], 2 * a.detach() + b[1 : N + 1])
        with refused("argument 1 (A) has 1000 floats"):
            vadd.launch(gantry.cover(N + 100), a, 2.0, b, c, N + 100)
        with refused("points to a __nv_bfloat16"):
            vadd.launch(gantry.cover(N), a.bfloat16(), 2.0, b, c, N)
        with refused("not contiguous"):
            vadd.launch(gantry.cover(N), a.view(10, 100).T, 2.0, b, c, N)
        with refused("ordinary host memory"):
            vadd.launch(gantry.cover(N), a.cpu(), 2.0, b, c, N)


def test_a_pinned_tensor_and_a_struct_of_tensors_are_passed(torch):
    k = kernel("""
        struct Copy { const float* from; float* to; int n; };
        __global__ void k(Copy c) {
            if (threadIdx.x < c.n) c.to[threadIdx.x] = c.from[threadIdx.x];
        }""")
    pinned, to = torch.rand(8).pin_memory(), torch.zeros(8, device="cuda")
    k.launch((1, 32), {"from": pinned, "to": to, "n": 8})
    assert torch.equal(to.cpu(), pinned)
    with refused("pointing to 7 floats"):
        k.launch((1, 32), (pinned, to[:7], 8))


def check_order_on_a_side_stream(torch, launch):
    """On any other stream, the launch would read `a` before it is filled."""
    a, c = torch.zeros(N, device="cuda"), torch.zeros(N, device="cuda")
    launch(a, c)
    a.fill_(0)
    torch.cuda._sleep(1)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(CYCLES)
        a.fill_(1)
        launch(a, c)
    torch.cuda.synchronize()
    return c.tolist() == [3] * N


def test_a_launch_goes_to_pytorchs_current_stream(vadd, torch):
    def launch_with(config):
        return lambda a, c: vadd.launch(config, a, 2.0, a, c, N)

    assert check_order_on_a_side_stream(torch, launch_with(gantry.cover(N)))
    wrong = gantry.cover(N).on(torch.cuda.Stream())
    assert not check_order_on_a_side_stream(torch, launch_with(wrong))


def test_a_launch_in_a_custom_op_goes_to_the_current_stream(vadd, torch):
    @torch.library.custom_op("gantry_test::triple", mutates_args=["c"])
    def triple(a: torch.Tensor, c: torch.Tensor) -> None:
        vadd.launch(gantry.cover(N), a, 2.0, a, c, N)

    assert check_order_on_a_side_stream(torch, triple)


def test_a_launch_is_captured_in_pytorchs_graph(torch):
    a, c = torch.zeros(N, device="cuda"), torch.zeros(N, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernel(VADD, "vadd").launch(gantry.cover(N), a, 2.0, a, c, N)
    for value in (1, 2):
        a.fill_(value)
        graph.replay()
        assert c.tolist() == [3 * value] * N


def test_a_launch_goes_to_cupys_current_stream(vadd, cupy):
    slow_fill = cupy.RawKernel('extern "C"' + SLOW_FILL, "k")
    a, c = cupy.zeros(N, "float32"), cupy.zeros(N, "float32")
    for value in (1, 2, 3):  # the first round loads the kernels, which may wait for the device
        cupy.cuda.Device().synchronize()
        with cupy.cuda.Stream(non_blocking=True) as stream:
            slow_fill((1,), (32,), (a, np.float32(value), np.int32(N), np.int64(CYCLES)))
            vadd.launch(gantry.cover(N), a, 2.0, a, c, N)
            stream.synchronize()
        assert c.tolist() == [3 * value] * N


def test_arrays_of_two_libraries_are_ordered_with_both_streams(vadd, torch, cupy):
    slow_fill = kernel(SLOW_FILL)
    a, b, c = torch.zeros(N, device="cuda"), cupy.zeros(N, "float32"), cupy.zeros(N, "float32")
    for value in (1, 2):
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
            slow_fill.launch((1, 32), b, value, N, CYCLES)
            slow_fill.launch((1, 32), a, value, N, 2 * CYCLES)
            vadd.launch(gantry.cover(N), a, 2.0, b, c, N)
            assert c.get().tolist() == [3 * value] * N


def test_an_array_of_jax_is_read_and_never_written(vadd):
    jnp = pytest.importorskip("jax.numpy")
    gpu = gantry.Device()
    a, c = jnp.arange(N, dtype="float32"), gpu.allocate(N, "float32")
    vadd.launch(gantry.cover(N), a + 1, 2.0, a, c, N)
    np.testing.assert_array_equal(gpu.download(c), 3 * np.arange(N) + 2)
    with refused("argument 4 (C) has const elements"):
        vadd.launch(gantry.cover(N), a, 2.0, a, a, N)


def test_an_array_of_numba_is_launched_on_its_stream(vadd):
    cuda = pytest.importorskip("numba.cuda")
    stream = cuda.stream()
    a = cuda.to_device(np.ones(N, np.float32), stream=stream)
    c = cuda.device_array(N, np.float32, stream=stream)
    vadd.launch(gantry.cover(N), a, 2.0, a, c, N)
    vadd.launch(gantry.cover(N).on(stream), a, 2.0, c, c, N)
    result = c.copy_to_host(stream=stream)
    stream.synchronize()
    assert result.tolist() == [5] * N


def test_variables_shared_memory_and_clusters_reach_the_kernel():
    module = gantry.load(
        gantry.Source.text("""
        __constant__ int table[4];
        __global__ void k(int* out) {
            extern __shared__ int room[];
            room[20000] = table[3];
            unsigned blocks = 2;
        #if __CUDA_ARCH__ >= 900
            asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(blocks));
        #endif
            out[blockIdx.x] = room[20000] + blocks;
        }""")
    )
    module.set("table", np.array([1, 2, 3, 40], np.int32))
    gpu = gantry.Device()
    out, config = gpu.allocate(4, "int32"), gantry.LaunchConfig(4, 1, shared_bytes=80004)
    module.kernel("k").launch(config.cluster(2) if int(gpu.arch[3:]) >= 90 else config, out)
    assert gpu.download(out).tolist() == [42] * 4
    assert module.get("table").tolist() == [1, 2, 3, 40]


def test_ctrl_c_ends_a_wait_for_the_gpu():
    gpu, stream = gantry.Device(), gantry.Stream()
    buffer = gpu.allocate(N, "float32")
    slow_fill = kernel(SLOW_FILL)  # to unload it would wait
    slow_fill.launch(gantry.LaunchConfig(1, 32).on(stream), buffer, 1, N, 25 * CYCLES)
    for wait in (gpu.synchronize, stream.synchronize, lambda: gpu.download(buffer)):
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            wait()
    assert gpu.download(buffer).tolist() == [1] * N


def test_a_tensor_is_read_through_a_texture_and_copied_in_a_graph(torch):
    gpu = gantry.Device()
    k = kernel("""__global__ void k(cudaTextureObject_t in, cudaSurfaceObject_t out) {
        const int x = threadIdx.x, y = blockIdx.x;
        surf2Dwrite(tex2D<float>(in, x + 1.0f, y + 0.5f), out, 4 * x, y);
    }""")
    image, result = torch.zeros(16, 64, device="cuda"), torch.zeros(16, 40, device="cuda")
    array = gpu.allocate_array((16, 32), "float32")
    texture, surface = gantry.Texture(image[:, :33], filter="linear"), gantry.Surface(array)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        k.launch(gantry.LaunchConfig(16, 32).on(torch.cuda.current_stream()), texture, surface)
        gantry.copy(array, result[:, 8:])
    image.uniform_()
    graph.replay()
    torch.testing.assert_close(result[:, 8:], (image[:, :32] + image[:, 1:33]) / 2)
    np.testing.assert_array_equal(gpu.download(array), result[:, 8:].cpu())


def test_cupys_texture_is_passed_by_its_handle(cupy):
    textures, runtime = cupy.cuda.texture, cupy.cuda.runtime
    numbers, out = cupy.arange(8, dtype="float32"), cupy.zeros(1, "float32")
    channels = textures.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
    resource = textures.ResourceDescriptor(
        runtime.cudaResourceTypeLinear, arr=numbers, chDesc=channels, sizeInBytes=32
    )
    texture = textures.TextureObject(resource, textures.TextureDescriptor())
    k = kernel("""__global__ void k(cudaTextureObject_t numbers, float* out) {
        *out = tex1Dfetch<float>(numbers, 5);
    }""")
    k.launch((1, 1), texture.ptr, out)
    assert out.tolist() == [5]


@pytest.mark.parametrize("keep", [True, False])
def test_a_reload_keeps_what_kernels_wrote_unless_told_not_to(tmp_path, keep):
    file, reloads = tmp_path / "k.cu", queue.Queue()
    file.write_text("__device__ int n; __global__ void k() { ++n; }")
    module = gantry.watch(file, on_reload=reloads.put, keep_variables=keep)
    module.kernel("k").launch((1, 1))
    file.write_text("__device__ int n; __global__ void k() { n += 10; }")
    assert reloads.get(timeout=60).error is None
    module.kernel("k").launch((1, 1))
    assert module.get("n") == (11 if keep else 10)
