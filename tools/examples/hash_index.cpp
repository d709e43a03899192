// example-hash-index FILE KEY prints each even offset at which the file has those four bytes.

#include <gantry/gantry.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <iostream>
#include <string_view>
#include <vector>

namespace {

constexpr const char* code = R"(
    __constant__ unsigned bucket_bits;

    __device__ unsigned bucket_of(unsigned key) { return key * 2654435761U >> (32 - bucket_bits); }
    __device__ size_t my_index() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }

    // Each bucket's entries lie together, from starts[bucket] up to ends[bucket].
    __global__ void count(const unsigned* keys, size_t n, unsigned* ends) {
        if (my_index() < n) atomicAdd(&ends[bucket_of(keys[my_index()])], 1);
    }

    __device__ unsigned placed;
    __global__ void place(unsigned* starts, unsigned* ends) {
        const size_t bucket = my_index();
        if (bucket >> bucket_bits == 0) {
            starts[bucket] = ends[bucket] = atomicAdd(&placed, ends[bucket]);
        }
    }

    __global__ void insert(const unsigned* keys, const unsigned* offsets, size_t n, unsigned* ends,
                           uint2* entries) {
        if (const size_t i = my_index(); i < n) {
            entries[atomicAdd(&ends[bucket_of(keys[i])], 1)] = {keys[i], offsets[i]};
        }
    }

    __device__ unsigned found;
    __global__ void find(unsigned key, const unsigned* starts, const unsigned* ends,
                         const uint2* entries, unsigned* offsets) {
        const unsigned bucket = bucket_of(key);
        for (size_t i = starts[bucket] + my_index(); i < ends[bucket]; i += gridDim.x * blockDim.x) {
            if (entries[i].x == key) offsets[atomicAdd(&found, 1)] = entries[i].y;
        }
    })";

std::vector<std::uint32_t> offsets_of(std::uint32_t key, const std::vector<char>& text) {
    const gantry::Device gpu;
    const gantry::Stream stream = gpu.default_stream();
    const std::size_t n = gantry::kernels::key_count(text.size());
    auto keys = gpu.allocate<std::uint32_t>(n);
    auto offsets = gpu.allocate<std::uint32_t>(n);
    gantry::kernels::hash_keys(stream, gpu.upload(text), keys, offsets);

    const gantry::Module table = gpu.load(gantry::Source::text(code));
    const std::size_t buckets = std::bit_ceil((n / 4) + 2);
    table.set("bucket_bits", std::countr_zero(buckets));
    auto starts = gpu.allocate<std::uint32_t>(buckets);
    auto ends = gpu.allocate<std::uint32_t>(buckets);
    auto entries = gpu.allocate<std::array<std::uint32_t, 2>>(n);
    stream.fill(ends, 0);
    table.kernel("count").launch(gantry::cover(n), keys, n, ends);
    table.kernel("place").launch(gantry::cover(buckets), starts, ends);
    table.kernel("insert").launch(gantry::cover(n), keys, offsets, n, ends, entries);

    table.kernel("find").launch({256, 256}, key, starts, ends, entries, offsets);
    std::vector<std::uint32_t> found = gpu.download(offsets.view(0, table.get<unsigned>("found")));
    std::ranges::sort(found);
    return found;
}

}  // namespace

int main(int argc, char** argv) try {
    std::uint32_t key = 0;
    if (argc != 3 || std::string_view{argv[2]}.size() != sizeof(key)) {
        std::cerr << "usage: example-hash-index FILE KEY, with a key of four bytes\n";
        return 2;
    }
    std::memcpy(&key, argv[2], sizeof(key));

    std::ifstream file{argv[1], std::ios::binary};
    std::vector<char> text;
    for (std::array<char, 65'536> piece{}; file.read(piece.data(), piece.size()).gcount() != 0;) {
        text.insert(text.end(), piece.begin(), piece.begin() + file.gcount());
    }
    if (!file.eof()) {
        std::cerr << "cannot read " << argv[1] << '\n';
        return 2;
    }
    for (const std::uint32_t offset : offsets_of(key, text)) {
        std::cout << offset << '\n';
    }
} catch (const gantry::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
