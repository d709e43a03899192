// The little-endian word at each even offset of a text as a key, and the offset as its value.
// Right for any one-dimensional launch, and fastest with a thread for every four keys.

using u64 = unsigned long long;

namespace {

// A 32-bit load from an address that is not a multiple of four faults. So this reads the aligned
// words around ten bytes of text, and shifts the four keys out of them.
__device__ uint4 keys_from_words(const unsigned* words, unsigned skipped_bytes) {
    const unsigned shift = 8 * skipped_bytes;
    const unsigned w0 = __ldg(words);
    const unsigned w1 = __ldg(words + 1);
    const unsigned w2 = __ldg(words + 2);
    const unsigned w3 = skipped_bytes == 3 ? __ldg(words + 3) : 0;
    const unsigned at_0 = __funnelshift_r(w0, w1, shift);
    const unsigned at_4 = __funnelshift_r(w1, w2, shift);
    const unsigned at_8 = __funnelshift_r(w2, w3, shift);
    return {at_0, __funnelshift_r(at_0, at_4, 16), at_4, __funnelshift_r(at_4, at_8, 16)};
}

__device__ unsigned key_from_bytes(const unsigned char* bytes) {
    unsigned key = 0;
    for (unsigned i = 0; i < 4; ++i) {
        key |= unsigned{bytes[i]} << (8 * i);
    }
    return key;
}

__device__ void store_four(unsigned* first, uint4 four) {
    if (reinterpret_cast<u64>(first) % sizeof(uint4) == 0) {
        __stcs(reinterpret_cast<uint4*>(first), four);
    } else {
        first[0] = four.x;
        first[1] = four.y;
        first[2] = four.z;
        first[3] = four.w;
    }
}

}  // namespace

extern "C" __global__ void hash_keys(const unsigned char* text, u64 size, unsigned* keys,
                                     unsigned* values) {
    const u64 count = size < 4 ? 0 : (size / 2) - 1;
    const auto skipped = static_cast<unsigned>(reinterpret_cast<u64>(text) % 4);
    const u64 threads = u64{gridDim.x} * blockDim.x;
#pragma unroll 1
    for (u64 key = 4 * ((u64{blockIdx.x} * blockDim.x) + threadIdx.x); key < count;
         key += 4 * threads) {
        const u64 offset = 2 * key;
        // At either end the aligned words would reach outside the text.
        if (offset >= skipped && offset - skipped + 16 <= size) {
            const auto* words = reinterpret_cast<const unsigned*>(text + offset - skipped);
            const auto value = static_cast<unsigned>(offset);
            store_four(keys + key, keys_from_words(words, skipped));
            store_four(values + key, {value, value + 2, value + 4, value + 6});
        } else {
#pragma unroll 1
            for (u64 i = key; i < min(key + 4, count); ++i) {
                keys[i] = key_from_bytes(text + (2 * i));
                values[i] = static_cast<unsigned>(2 * i);
            }
        }
    }
}
