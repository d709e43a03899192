"""What reaches the recording driver."""

import ctypes
import gc
import os
import queue
import subprocess
import sys
import types
import weakref

import numpy as np
import pytest
from support import (
    VADD,
    CudaArray,
    add_memory,
    call_driver,
    calls,
    kernel,
    last_launch,
    launches,
    refused,
    vadd_block,
)

import gantry

DRIVER = "recording"

# The driver takes its address for pinned for good, so no other array may get that.
PINNED = np.zeros(8, np.float32)


@pytest.fixture
def gpu():
    launches()
    return gantry.Device(0)


@pytest.fixture(scope="module")
def vadd(choose_driver):
    return kernel(VADD, "vadd")


class DlpackArray:
    """An array of a library that has only DLPack."""

    def __init__(self, buffer):
        self.buffer, self.streams = buffer, []
        self.__dlpack_device__ = buffer.__dlpack_device__

    def __dlpack__(self, *, stream=None, max_version=None):
        self.streams.append(stream)
        return self.buffer.__dlpack__(stream=-1, max_version=max_version)


class OldDlpackArray(DlpackArray):
    def __dlpack__(self, stream=None):
        return super().__dlpack__(stream=stream)


def test_a_launch_has_its_shape_and_its_block(gpu, vadd):
    a, b, c = (gpu.allocate(1000, "float32") for _ in range(3))
    vadd.launch(gantry.cover(1000), a, 2.0, b, C=c, N=1000)
    launch = last_launch()
    assert launch["params"] == vadd_block(a.address, 2, b.address, c.address, 1000).hex()
    assert launch["grid"][0] * launch["block"][0] >= 1000
    assert launch["stream"] == 0

    stream = gantry.Stream()
    config = gantry.LaunchConfig(grid=(4, 2), block=250, shared_bytes=64, cluster=2)
    vadd.launch(config.on(stream), a, 2.0, b, c, 1000)
    launch = last_launch()
    assert (launch["grid"], launch["block"]) == ([4, 2, 1], [250, 1, 1])
    assert (launch["shared_bytes"], launch["cluster"], launch["stream"]) == (64, 2, stream.native)
    assert repr(vadd).startswith("<gantry.Kernel vadd(const float* A, float a")


def test_a_refused_launch_does_not_reach_the_driver(gpu, vadd):
    a = gpu.allocate(1000, "float32")
    with refused("has 999 floats"):
        vadd.launch(gantry.cover(1000), a, 2.0, CudaArray(a.address, (999,)), a, 1000)
    with refused("of which its allocation holds 1000 floats"):
        vadd.launch(gantry.cover(2000), CudaArray(a.address, (2000,)), 2.0, a, a, 1001)
    with refused("ordinary host memory"):
        vadd.launch(gantry.cover(1), np.zeros(1, np.float32), 2.0, a, a, 1)
    with refused("argument 1 (A) is null"):
        vadd.launch(gantry.cover(1), None, 2.0, a, a, 1)
    with refused("limit in x", kind=ValueError):
        vadd.launch((2**100, 1), a, 2.0, a, a, 1)
    with refused("LaunchConfig", kind=TypeError):
        vadd.launch(a, 2.0, a, a, 1)
    assert launches() == []


def test_a_pinned_array_is_passed(gpu, vadd):
    pinned = PINNED
    add_memory(pinned.ctypes.data, pinned.nbytes, -1)
    vadd.launch((1, 8), pinned, 2.0, pinned, pinned, 8)
    address = pinned.ctypes.data
    assert last_launch()["params"] == vadd_block(address, 2, address, address, 8).hex()


def test_a_launch_goes_to_the_device_of_its_arrays(gpu):
    module = gantry.load(gantry.Source.text(VADD + "__constant__ int salt;"))
    module.set("salt", 7)
    there = gantry.Device(1).allocate(8, "float32")
    for array in (there, CudaArray(there.address, (8,)), DlpackArray(there)):
        module.kernel("vadd").launch((1, 8), array, 2.0, array, array, 8)
        assert last_launch()["device"] == 1
    assert module.get("salt", device=1) == 7
    with refused("argument 3 (B)", "memory of device 1"):
        module.kernel("vadd").launch((1, 8), gpu.allocate(8, "float32"), 2.0, there, there, 8)


@pytest.mark.parametrize("kind", [DlpackArray, OldDlpackArray])
def test_an_array_of_dlpack_is_checked_and_ordered(gpu, vadd, kind):
    array = kind(gpu.allocate((2, 4), "float32"))
    vadd.launch((1, 8), array, 2.0, array, array, 8)
    assert last_launch()["params"].startswith(array.buffer.address.to_bytes(8, "little").hex())
    assert array.streams == [1, 1, 1]
    with refused("has 8 floats"):
        vadd.launch((1, 9), array, 2.0, array, array, 9)
    with refused("points to a __nv_bfloat16"):
        vadd.launch((1, 8), kind(gpu.allocate(8, "bfloat16")), 2.0, array, array, 8)

    stream = gantry.Stream(non_blocking=True)
    calls()
    vadd.launch(gantry.cover(8).on(stream), array, 2.0, array, array, 8)
    order = [call for call in calls() if call in ("cuStreamWaitEvent", "cuLaunchKernelEx")]
    assert order == ["cuStreamWaitEvent", "cuLaunchKernelEx", "cuStreamWaitEvent"]


def test_an_array_that_names_a_stream_is_launched_there(gpu, vadd):
    buffer, stream = gpu.allocate(8, "float32"), gantry.Stream()
    array = CudaArray(buffer.address, (8,), stream=stream.native)
    calls()
    vadd.launch((1, 8), buffer, 2.0, array, array, 8)
    assert last_launch()["stream"] == stream.native
    assert "cuStreamWaitEvent" not in calls()


@pytest.mark.parametrize("name", ["cuda_stream", "ptr", "handle", None])
def test_a_stream_may_be_any_librarys(gpu, name):
    stream = gantry.Stream()
    handle = ctypes.c_void_p(stream.native) if name == "handle" else stream.native
    kernel("__global__ void k() {}").launch(
        gantry.cover(1).on(types.SimpleNamespace(**{name: handle}) if name else handle)
    )
    assert last_launch()["stream"] == stream.native


class FakeCupy(types.ModuleType):
    """The attributes that Gantry reads of CuPy."""

    class ndarray:
        def __init__(self, address, shape, dtype=np.float32, strides=None):
            like = np.empty(shape, dtype)
            self.data = types.SimpleNamespace(ptr=address, device_id=0)
            self.shape, self.dtype, self.nbytes = like.shape, like.dtype, like.nbytes
            self.itemsize, self.strides = like.itemsize, strides or like.strides
            self._c_contiguous = strides is None

    def __init__(self):
        super().__init__("cupy")
        self.stream = types.SimpleNamespace(ptr=0)
        self.cuda = types.SimpleNamespace(get_current_stream=lambda device: self.stream)


def test_cupys_arrays_go_to_its_current_stream_with_no_query_of_the_driver(gpu, vadd, monkeypatch):
    cupy, stream = FakeCupy(), gantry.Stream()
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    array = cupy.ndarray(0x1000, 100)
    for cupy.stream.ptr in (stream.native, 0, stream.native):
        calls()
        vadd.launch((1, 100), array, 2.0, array, array, 100)
        assert last_launch()["stream"] == cupy.stream.ptr
    assert "cuPointerGetAttributes" not in calls()
    vadd.launch(gantry.cover(1).on(0), array, 2.0, array, array, 100)
    assert last_launch()["stream"] == 0
    with refused("has 100 floats"):
        vadd.launch((1, 101), array, 2.0, array, array, 101)
    with refused("is not contiguous"):
        vadd.launch((1, 1), cupy.ndarray(0x1000, 100, strides=(8,)), 2.0, array, array, 1)
    with refused("argument 1 (A) is null"):
        vadd.launch((1, 1), cupy.ndarray(0, 100), 2.0, array, array, 1)
    with refused("not aligned"):
        kernel("__global__ void k(float4* x) {}", device=0).launch((1, 1), cupy.ndarray(0x1004, 4))


def test_a_buffer_copies_to_and_from_numpy(gpu):
    values = np.arange(12, dtype=np.int16).reshape(3, 4).T
    buffer = gpu.upload(values)
    assert (buffer.shape, buffer.dtype) == ((4, 3), "int16")
    np.testing.assert_array_equal(gpu.download(buffer), values)
    np.testing.assert_array_equal(gpu.download(gpu.upload(-values, buffer)), -values)
    with refused("cannot be copied", kind=gantry.BadRequest):
        gpu.upload(values[1:], buffer)
    with refused("no array has the shape", kind=gantry.BadRequest):
        gpu.allocate((-2, -2), np.int16)
    with pytest.raises(MemoryError):
        gpu.allocate(2**40, np.int16)
    gpu.synchronize()


def test_a_buffers_memory_lasts_as_long_as_its_capsule(gpu):
    buffer = gpu.allocate(8, "float32")
    capsule, alive = buffer.__dlpack__(), weakref.ref(buffer)
    gc.collect()
    calls()
    del buffer
    assert alive() is None
    assert "cuMemFree" not in calls()
    del capsule
    assert "cuMemFree" in calls()


def test_variables_are_written_and_read_with_their_types(gpu):
    module = gantry.load(
        gantry.Source.text("""
        struct Pair { char tag; double value; };
        __constant__ float table[2][3];
        __device__ short count;
        __device__ Pair pair;
        __device__ int* where;""")
    )
    table = np.arange(6, dtype=np.float32).reshape(2, 3)
    module.set("table", table)
    np.testing.assert_array_equal(module.get("table"), table, strict=True)
    module.set("table", [[1, 2, 3], [4, 5, 6]])
    np.testing.assert_array_equal(module.get("table"), table + 1)
    module.set("count", 7)
    assert repr(module.get("count")) == repr(np.int16(7))
    module.set("pair", {"value": 2.5, "tag": 1})
    assert module.get("pair").view(np.float64)[1] == 2.5
    buffer = gpu.allocate(4, "int32")
    module.set("where", buffer)
    assert module.get("where") == buffer.address
    with refused("does not hold a double"):
        module.set("table", table.astype(np.float64))
    with refused("100000 does not fit"):
        module.set("count", 100_000)
    with refused("has no value for tag"):
        module.set("pair", {"value": 2.5})
    with refused("int* where"):
        module.set("where", gpu.allocate(4, "float32"))


def test_an_array_for_a_variable_is_checked_by_its_fields_and_rows(gpu):
    module = gantry.load(
        gantry.Source.text("""
        struct Box { int rows, columns; };
        __constant__ Box box, boxes[2][1];
        __constant__ float table[2][4], gain;
        __constant__ float4 colours[3];""")
    )
    turned = np.array([(1, 2), (3, 4)], [("columns", ">i4"), ("rows", "i2")])
    module.set("boxes", turned)
    assert module.get("boxes").view(np.int32).ravel().tolist() == [2, 1, 4, 3]
    module.set("box", turned[1:])
    assert module.get("box").view(np.int32).tolist() == [4, 3]
    with refused("has rows, which is a float"):
        module.set("box", np.zeros(1, [("rows", "f4"), ("columns", "i4")]))
    with refused("has named members"):
        module.set("table", np.zeros(2, [("a", "f4", 4)]))

    values = np.arange(12, dtype=np.float32)
    for shape in [8, (2, 4), (2, 2, 2), (1, 2, 4)]:
        module.set("table", values[:8].reshape(shape))
    with refused("(4, 2) has other rows"):
        module.set("table", values[:8].reshape(4, 2))
    module.set("colours", values.reshape(3, 4))
    assert module.get("colours").view(np.float32).ravel().tolist() == values.tolist()
    with refused("(4, 3) has other rows"):
        module.set("colours", values.reshape(4, 3))
    with refused("does not hold an int"):
        module.set("colours", values.astype(np.int32))
    module.set("gain", np.array(1.5))
    assert module.get("gain") == 1.5


def test_the_data_under_a_mask_is_not_copied(gpu):
    module = gantry.load(gantry.Source.text("__constant__ float table[2];"))
    buffer = gpu.upload(np.ma.array([1, 2], np.float32))
    masked = np.ma.array([1, 2], np.float32, mask=[False, True])
    for copy in (gpu.upload, lambda a: module.set("table", a), lambda a: gantry.copy(a, buffer)):
        with refused("masked elements"):
            copy(masked)


def test_a_struct_that_was_set_is_not_given_to_a_version_with_another_layout(gpu, tmp_path):
    file, reloads = tmp_path / "k.cu", queue.Queue()
    file.write_text("struct Box { int rows, columns; }; __constant__ Box box;")
    module = gantry.watch(file, on_reload=reloads.put)
    module.set("box", {"rows": 1, "columns": 2})
    file.write_text("struct Box { int columns, rows; }; __constant__ Box box; // turned")
    assert "has rows at byte 0" in reloads.get(timeout=60).error


def test_a_compiled_file_loads(gpu, tmp_path):
    (tmp_path / "k.cubin").write_bytes(gantry.compile(gantry.Source.text(VADD), arch="sm_90").cubin)
    a = gpu.allocate(8, "float32")
    gantry.load(tmp_path / "k.cubin").kernel("vadd").launch((1, 8), a, 2.0, a, a, 8)
    assert last_launch()["kernel"] == "_Z4vaddPKffS0_Pfi"
    with refused("compiled already", kind=gantry.BadRequest):
        gantry.load(tmp_path / "k.cubin", defines={"A": 1})


def test_a_watched_kernel_launches_the_latest_version(gpu, tmp_path):
    file, reloads = tmp_path / "k.cu", queue.Queue()
    file.write_text("__global__ void k(int* x) { x[0] = 1; }")
    k = gantry.watch(file, on_reload=reloads.put).kernel("k")
    one = gpu.allocate(1, "int32")
    k.launch((1, 1), x=one)
    file.write_text("__global__ void k(float* x) {}")
    assert "float*" in reloads.get(timeout=60).error
    file.write_text("__global__ void k(int* renamed) { renamed[1] = 1; }")
    assert reloads.get(timeout=60).error is None
    with refused("writes renamed[1]"):
        k.launch((1, 1), renamed=one)


def test_a_watched_variable_has_the_type_that_the_latest_version_gives_it(gpu, tmp_path):
    file, reloads = tmp_path / "k.cu", queue.Queue()
    file.write_text("__constant__ int gain;")
    module = gantry.watch(file, on_reload=reloads.put)
    module.set("gain", 2)
    assert module.get("gain") == 2
    file.write_text("__constant__ float gain; __constant__ short added[2];")
    assert reloads.get(timeout=60).error is None
    assert module.get("gain") == 2
    module.set("gain", 0.5)
    assert (module.get("gain"), module.get("added").shape) == (0.5, (2,))


def test_the_best_variant_of_a_search_launches(gpu, tmp_path):
    file = tmp_path / "k.cu"
    file.write_text("template <int N> __global__ void k(float* x) { x[threadIdx.x] = N; }")
    tune = ["tune", file, "k<N>", "zeros:128", "--param", "N=1", "--blocks", "64", "--runs", "1"]
    stores = {**os.environ, "RECORDING_DRIVER_STORES": "1"}
    subprocess.run([sys.executable, "-m", "gantry", *tune], cwd=tmp_path, env=stores, check=True)
    results = gantry.TuningResults.read(tmp_path / "tuning.json")
    best = results.best(file, "k<N>", 128)
    assert (best.kernel_name, best.value("N")) == ("k<1>", "1")
    best.load().launch(best.cover(640), gpu.allocate(64, "float32"))
    assert last_launch()["grid"] == [10, 1, 1]
    assert results.best(file, "k<N>", 128, fast_math=True) is None


def test_a_captured_kernel_stays_loaded_as_long_as_its_graph(gpu):
    stream = gantry.Stream(0)
    handle = ctypes.c_void_p(stream.native)

    def capture_a_launch():
        graph, context = ctypes.c_void_p(), ctypes.c_void_p()
        call_driver("cuStreamGetCtx", handle, ctypes.byref(context))
        call_driver("cuCtxPushCurrent", context)
        call_driver("cuStreamBeginCapture", handle, 2)
        kernel("__global__ void k() {}").launch(gantry.LaunchConfig(1, 1).on(stream))
        gc.collect()
        call_driver("cuStreamEndCapture", handle, ctypes.byref(graph))
        call_driver("cuCtxPopCurrent", ctypes.byref(context))
        return graph

    gc.collect()
    calls()
    first = capture_a_launch()
    capture_a_launch()
    assert "cuModuleUnload" not in calls()
    call_driver("cuGraphDestroy", first)
    capture_a_launch()
    assert calls().count("cuModuleUnload") == 1
