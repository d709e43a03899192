#include "tests/fuzz/targets.hpp"
#include "tests/support/damage.hpp"
#include "tests/tools/workbench/archives.hpp"
#include "tests/tools/workbench/workbench.hpp"

/// On the recording driver no kernel runs, so an output is as it started.
namespace gantry::test {
namespace {

class ArchiveDesk : public Desk {
public:
    ArchiveDesk() : Desk{recording_driver} {
        write("k.cu", R"(
#include <cuda_bf16.h>
#include <cuda_fp8.h>
struct Spin { short turns; bool is_up; };
struct Body { char tag[3]; float3 position; double mass; Spin spins[2]; };
struct Point { float x, y; };
template <class T> __global__ void one(T* x) { if (gridDim.z > 1) x[0] = x[1]; }
__global__ void two(const float* a, float* c) {})");
    }

    /// For `one` with that type.
    static Words on(const std::string& type, const Words& arguments) {
        return Words{"run", "k.cu", "one<" + type + ">", "--runs", "0"} + arguments;
    }

    void check_refused(const Words& arguments, Phrases phrases) const {
        const Words before = files();
        const Outcome outcome = gantry(arguments);
        CHECK(outcome.status != 0);
        check_says(outcome.err, phrases);
        CHECK(files() == before);
    }
};

constexpr const char* bodies = R"(
spin = [('is_up', '?'), ('turns', '>i2')]
b = np.zeros((2, 3), [('mass', '>f8'), ('spins', spin, (2,)), ('position', '<f4', (3,)), ('tag', 'S3')], order='F')
b['mass'] = np.arange(6).reshape(2, 3); b['position'] = [1, 2, 3]; b['tag'] = b'ab'; b['spins']['turns'] = [7, -8]
native = np.dtype([('tag', 'S3'), ('position', '<f4', (3,)), ('mass', '<f8'), ('spins', [('turns', '<i2'), ('is_up', '?')], (2,))], align=True)
want = np.zeros((2, 3), native)
for name in ('mass', 'position', 'tag'): want[name] = b[name]
want['spins']['turns'] = b['spins']['turns']
)";

}  // namespace

TEST_CASE_FIXTURE(ArchiveDesk, "a member of an npz archive is read however it is stored" *
                                   doctest::skip(!has_numpy)) {
    python(R"(
import zipfile
x = np.random.default_rng(1).random((700, 1600), 'f4')
x.tofile('want.bin')
members = dict(plain=x, fortran=np.asfortranarray(x), big=x.astype('>f4'), other=np.arange(3))
np.savez('a.npz', **members); np.savez_compressed('b.NPZ.npz', **members); np.savez('single.npz', x)
np.savez('named.npz', x=x, y=x + 1)
with zipfile.ZipFile('a.npz', 'a') as z: z.comment = b'a comment')");
    for (const char* file : {"a.npz:plain", "a.npz:fortran", "a.npz:big", "b.NPZ.npz:plain",
                             "b.NPZ.npz:fortran", "single.npz", "named.npz"}) {
        CAPTURE(file);
        must(0, on("float", {std::string{"in:"} + file, "--expect", "want.bin"}));
    }
    check_says(must(1, on("float", {"in:want.bin", "--expect", "named.npz:y"})),
               {"differs from named.npz:y in 1120000 of"});
    check_refused(on("float", {"in:a.npz:plane"}), {"no array called plane", "as in a.npz:plain"});
}

TEST_CASE_FIXTURE(ArchiveDesk,
                  "an output joins the other members of its archive" * doctest::skip(!has_numpy)) {
    python(std::string{safetensors_in_python} + R"(
np.savez_compressed('a.npz', a=np.ones(4, 'f4'), keep=np.arange(9), c=np.arange(2))
save_tensors('a.safetensors', {'odd': ('F4', np.arange(3, dtype='u1')), 'a': ('F32', np.ones(4, 'f4'))}))");
    for (const std::string file : {"a.npz", "a.safetensors"}) {
        must(0, {"run", "k.cu", "two", "in:" + file, "out:" + file + ":2x3"});
        must(0, on("float", {"inout:" + file + ":a"}));
        check_refused({"run", "k.cu", "two", "in:" + file + ":a", "out:" + file + ":a:4"},
                      {":a is also an input"});
    }
    must(0, on("__nv_bfloat16", {"out:new.safetensors:é x:5"}));
    must(0, on("float4", {"out:new.npz:é x:5"}));
    python(std::string{safetensors_in_python} + R"(
import zipfile
a = np.load('a.npz')
assert sorted(a) == ['a', 'c', 'keep'] and (a['keep'] == np.arange(9)).all() and (a['a'] == 1).all()
assert a['c'].shape == (2, 3) and a['c'].dtype == 'f4' and not a['c'].any()
assert {one.compress_type for one in zipfile.ZipFile('a.npz').infolist()} == {zipfile.ZIP_DEFLATED}
assert np.load('new.npz')['é x'].shape == (5, 4)
assert load_tensors('a.safetensors') == {'__metadata__': {'format': 'pt'}, 'odd': ('F4', [3], b'\0\1\2'),
    'a': ('F32', [4], np.ones(4, 'f4').tobytes()), 'c': ('F32', [2, 3], bytes(24))}
assert load_tensors('new.safetensors') == {'é x': ('BF16', [5], bytes(10))})");
    write("notes.npz", "my notes");
    check_refused(on("float", {"out:notes.npz:x:4"}), {"is left alone"});
    check_refused(on("Body", {"out:b.safetensors:x:4"}), {"cannot hold x", "write it to an .npz"});
}

TEST_CASE_FIXTURE(ArchiveDesk, "bfloat16 and 8-bit floats are read and compared as numbers" *
                                   doctest::skip(!has_numpy)) {
    python(std::string{safetensors_in_python} + R"(
save_tensors('t.safetensors', {'bf': ('BF16', np.array([0x3fc0, 0xc000], 'u2')), 'e4': ('F8_E4M3', np.array([0x3c, 0xfe, 1, 0x7f], 'u1')),
                               'e5': ('F8_E5M2', np.array([0x3e, 0xfc], 'u1'))})
np.savez('want.npz', bf=[1.5, -2], e4=[1.5, -448, 2.0**-9, np.nan], e5=[1.5, -np.inf], off=[2, -448, 0, np.nan]))");
    for (const auto& [type, name] : {std::pair<std::string, std::string>{"__nv_bfloat16", "bf"},
                                     {"__nv_fp8_e4m3", "e4"},
                                     {"__nv_fp8x4_e4m3", "e4"},
                                     {"__nv_fp8_e5m2", "e5"}}) {
        must(0, on(type, {"in:t.safetensors:" + name, "--expect", "want.npz:" + name, "--rtol", "0",
                          "--atol", "0"}));
    }
    check_says(must(1, on("__nv_fp8_e4m3", {"in:t.safetensors:e4", "--expect", "want.npz:off"})),
               {"in 1 of 4", "is 1.5, not 2"});
    check_refused(
        on("__nv_fp8_e4m3", {"in:t.safetensors:e5"}),
        {"an array of float8_e5m2", "st.load_file('t.safetensors')['e5'].to(torch.float8_e4m3fn)"});
    must(0, on("__nv_fp8_e5m2", {"out:t.safetensors:new:2"}));
    python(std::string{safetensors_in_python} +
           "assert load_tensors('t.safetensors')['new'] == ('F8_E5M2', [2], bytes(2))");
}

TEST_CASE_FIXTURE(ArchiveDesk, "the line that the message for a wrong type gives works" *
                                   doctest::skip(!has_numpy)) {
    python(R"(np.savez('it\'s "a" \\.npz', **{'x\')': np.arange(4.0)}))");
    const std::string message = gantry(on("float", {R"(in:it's "a" \.npz:x'))"})).err;
    python(message.substr(message.find("import numpy")));
    check_says(must(0, on("float", {R"(inout:it's "a" \-x__-float32.npy)"})),
               {"float32[4] [0, 1, 2, 3]"});
}

TEST_CASE_FIXTURE(ArchiveDesk, "a structured array is matched with the kernel's struct by name" *
                                   doctest::skip(!has_numpy)) {
    python(std::string{bodies} + R"(
np.save('b.npy', b); np.savez_compressed('b.npz', x=b); want.tofile('want.bin')
near = want.copy(); near['position'] += 1e-6; np.save('near.npy', near)
near['spins']['turns'][1, 2, 1] = 5; np.save('far.npy', near)
np.save('points.npy', np.array([(2, 1)], [('y', 'f4'), ('x', 'f4')])))");
    must(0, on("Body", {"inout:b.npy", "--expect", "want.bin"}));
    must(0, on("Body", {"inout:b.npz", "--expect", "near.npy"}));
    check_says(must(1, on("Body", {"in:want.bin", "--expect", "far.npy"})),
               {"in 1 of 66", "x[5].spins[1].turns is -8, not 5"});
    check_says(must(0, on("Point", {"inout:points.npy"})), {"[{1, 2}]"});
    check_says(must(1, on("Point", {"zeros:1", "--expect", "points.npy"})), {"is 0, not 1"});
    must(0, on("Body", {"out:new.npy:4"}));
    python(std::string{bodies} + R"(
for again in (np.load('b.npy'), np.load('b.npz')['x']): assert again.dtype == b.dtype and (again == b).all()
new = np.load('new.npy')
assert new.shape == (4,) and new.dtype.itemsize == 32 and new.dtype.fields['mass'] == (np.dtype('f8'), 16)
assert new['position']['z'].shape == (4,) and new['spins']['turns'].shape == (4, 2))");
    must(0, on("Body", {"in:new.npy"}));
}

TEST_CASE_FIXTURE(ArchiveDesk,
                  "a structured array that is not the kernel's struct is refused by name" *
                      doctest::skip(!has_numpy)) {
    python(R"(
for name, fields in dict(missing=[('x', 'f4')], more=[('x', 'f4'), ('y', 'f4'), ('z', 'f4')], wide=[('x', 'f8'), ('y', 'f4')],
                         many=[('x', 'f4', (2,)), ('y', 'f4')], objects=[('x', 'O'), ('y', 'f4')]).items():
    np.save(name, np.zeros(2, fields)))");
    check_refused(on("Point", {"in:missing.npy"}), {"has no field for y"});
    check_refused(on("Point", {"in:more.npy"}),
                  {"has the field z, which the kernel's struct lacks"});
    check_refused(on("Point", {"in:wide.npy"}), {"has x as float64, but the kernel reads float32"});
    check_refused(on("Point", {"in:many.npy"}), {"has 2 numbers in x, but the kernel reads 1"});
    check_refused(on("Point", {"in:objects.npy"}), {"pickled"});
    check_refused(on("float", {"in:more.npy"}), {"the kernel reads no struct"});
}

TEST_CASE_FIXTURE(ArchiveDesk,
                  "an archive that is damaged or claims an absurd size is refused in a dry run" *
                      doctest::skip(!has_numpy)) {
    python(std::string{safetensors_in_python} + R"(
import io, zipfile
x = np.random.default_rng(1).random(100000, 'f4')
np.savez('plain.npz', x=x); np.savez_compressed('packed.npz', x=x)
def changed(source, name, at, new):
    data = bytearray(open(source, 'rb').read()); at = at(data); data[at:at + len(new)] = new; open(name, 'wb').write(data)
changed('plain.npz', 'flipped.npz', lambda d: 300000, b'\1\2\3')
changed('packed.npz', 'garbled.npz', lambda d: 300000, b'\1\2\3')
changed('packed.npz', 'bomb.npz', lambda d: d.rindex(b'PK\1\2') + 24, b'\xfe\xff\xff\xff')
changed('packed.npz', 'long.npz', lambda d: d.rindex(b'PK\1\2') + 20, b'\xfe\xff\xff\xff')
changed('packed.npz', 'secret.npz', lambda d: d.rindex(b'PK\1\2') + 8, b'\1')
open('cut.npz', 'wb').write(open('plain.npz', 'rb').read()[:-30])
with zipfile.ZipFile('shape.npz', 'w', zipfile.ZIP_DEFLATED) as z, z.open('x.npy', 'w') as f:
    np.lib.format.write_array_header_1_0(f, {'descr': '<f4', 'fortran_order': False, 'shape': (1 << 40,)})
with zipfile.ZipFile('bzip.npz', 'w', zipfile.ZIP_BZIP2) as z, z.open('x.npy', 'w') as f: np.save(f, x)
tensors = {'x': ('F32', x[:4]), 'y': ('F32', x[:4])}
save_tensors('shape.safetensors', tensors, lambda h: h['x'].update(shape=[1 << 40]))
save_tensors('vast.safetensors', tensors, lambda h: h['x'].update(shape=[1 << 63, 1 << 63]))
save_tensors('long.safetensors', tensors, lambda h: h['y'].update(data_offsets=[16, 1 << 60]))
save_tensors('overlap.safetensors', tensors, lambda h: h['y'].update(data_offsets=[8, 24]))
save_tensors('typeless.safetensors', tensors, lambda h: h['x'].pop('dtype'))
open('header.safetensors', 'wb').write(struct.pack('<Q', 1 << 62) + b'{}'))");
    for (const auto& [file, cause] : std::vector<std::pair<std::string, std::string>>{
             {"flipped.npz", "its checksum is wrong"},
             {"garbled.npz", "garbled.npz:x is damaged"},
             {"bomb.npz", "claims 4294967294 bytes"},
             {"long.npz", "which the file does not have"},
             {"secret.npz", "is encrypted"},
             {"cut.npz", "cut short"},
             {"shape.npz", "is truncated"},
             {"bzip.npz", "only deflate is read"},
             {"shape.safetensors", "takes 4398046511104 bytes, and it has 16"},
             {"vast.safetensors", "past the limit"},
             {"long.safetensors", "cut short"},
             {"overlap.safetensors", "y does not start where"},
             {"typeless.safetensors", "dtype"},
             {"header.safetensors", "claims a header of"}}) {
        check_refused(on("float", {"in:" + file + ":x", "--dry-run"}), {file, cause});
    }
    check_refused(on("float", {"inout:flipped.npz:x"}), {"its checksum is wrong"});
    check_refused(on("float", {"out:cut.npz:y:4"}), {"cut short"});
}

TEST_CASE_FIXTURE(ArchiveDesk,
                  "random damage to an archive or a record gives an error or a sound result" *
                      doctest::skip(!has_numpy)) {
    python(std::string{safetensors_in_python} + bodies + R"(
np.savez('a.npz', x=np.arange(5), y=b); np.savez_compressed('b.npz', x=np.ones((3, 2), order='F')); np.save('b.npy', b)
save_tensors('a.safetensors', {'x': ('F32', np.ones(3, 'f4')), 'y': ('BF16', np.ones((2, 2), 'u2'))}))");
    check_damaged(read("a.npz"), fuzz::npz);
    check_damaged(read("b.npz"), fuzz::npz);
    check_damaged(read("a.safetensors"), fuzz::safetensors);
    check_damaged(read("b.npy"), fuzz::npy);
}

}  // namespace gantry::test
