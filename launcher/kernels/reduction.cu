// Sums and matrix residuals, on one block reduction. Blocks hold whole warps.
//
// The order of the additions depends on the sizes and the launch alone, never on timing or on
// where the data starts, so the same values give the same bits.

using u64 = unsigned long long;

namespace {

constexpr unsigned warp_size = 32;
constexpr unsigned packs_in_flight = 4;

// What one thread loads at a time.
template <class T>
struct alignas(16) Pack {
    static constexpr unsigned size = 16 / sizeof(T);
    T at[size];
};

__device__ bool is_aligned(const void* pointer) {
    return reinterpret_cast<u64>(pointer) % 16 == 0;
}

enum class Load : unsigned char {
    unaligned,  // one element at a time
    once,       // 16 bytes that nobody reads again
    cached,     // 16 bytes that other blocks read too
};

template <Load how, class T>
__device__ Pack<T> load_pack(const T* first) {
    Pack<T> pack{};
    if constexpr (how == Load::unaligned) {
        for (unsigned lane = 0; lane < Pack<T>::size; ++lane) {
            pack.at[lane] = first[lane];
        }
    } else {
        const auto* vector = reinterpret_cast<const uint4*>(first);
        const uint4 bits = how == Load::once ? __ldcs(vector) : __ldg(vector);
        memcpy(&pack, &bits, sizeof(pack));
    }
    return pack;
}

// The terms of a sum.
template <class T, Load how>
struct Elements {
    using Term = T;
    const T* values;

    __device__ T one(u64 i) const { return values[i]; }
    __device__ Pack<T> pack(u64 i) const { return load_pack<how>(values + i); }
};

// The compiler may not fuse these with an addition, as it might on one path and not on another.
__device__ float times(float a, float b) {
    return __fmul_rn(a, b);
}
__device__ double times(double a, double b) {
    return __dmul_rn(a, b);
}

// The terms of a dot product.
template <class T, Load row_load, Load x_load>
struct Products {
    using Term = T;
    const T* row;
    const T* x;

    __device__ T one(u64 i) const { return times(row[i], x[i]); }
    __device__ Pack<T> pack(u64 i) const {
        Pack<T> products = load_pack<row_load>(row + i);
        const Pack<T> factors = load_pack<x_load>(x + i);
        for (unsigned lane = 0; lane < Pack<T>::size; ++lane) {
            products.at[lane] = times(products.at[lane], factors.at[lane]);
        }
        return products;
    }
};

// This thread's share of the block's terms, `begin` to `end`.
template <class Total, class Terms>
__device__ Total thread_sum(const Terms& terms, u64 begin, u64 end) {
    using Loaded = Pack<typename Terms::Term>;
    Total lanes[Loaded::size]{};
    const auto add = [&lanes](const Loaded& pack) {
        for (unsigned lane = 0; lane < Loaded::size; ++lane) {
            lanes[lane] += static_cast<Total>(pack.at[lane]);
        }
    };

    const u64 stride = u64{blockDim.x} * Loaded::size;
    u64 i = begin + (u64{threadIdx.x} * Loaded::size);
#pragma unroll 1
    for (; i + ((packs_in_flight - 1) * stride) + Loaded::size <= end;
         i += packs_in_flight * stride) {
        Loaded packs[packs_in_flight];
        for (unsigned k = 0; k < packs_in_flight; ++k) {
            packs[k] = terms.pack(i + (k * stride));
        }
        for (const Loaded& pack : packs) {
            add(pack);
        }
    }
#pragma unroll 1
    for (; i + Loaded::size <= end; i += stride) {
        add(terms.pack(i));
    }

    Total total{};
    for (const Total lane : lanes) {
        total += lane;
    }
    // At most one thread is left inside the range, at its last and partial pack.
#pragma unroll 1
    for (; i < end; ++i) {
        total += static_cast<Total>(terms.one(i));
    }
    return total;
}

template <class Total>
__device__ Total warp_sum(Total value) {
    for (unsigned distance = warp_size / 2; distance > 0; distance /= 2) {
        value += __shfl_down_sync(0xffffffffU, value, distance);
    }
    return value;
}

// Every thread of the block calls this, and thread 0 gets the sum. A barrier must come between
// two calls.
template <class Total>
__device__ Total block_sum(Total value) {
    __shared__ Total of_warp[warp_size];
    value = warp_sum(value);
    if (threadIdx.x % warp_size == 0) {
        of_warp[threadIdx.x / warp_size] = value;
    }
    __syncthreads();
    if (threadIdx.x < warp_size) {
        value = warp_sum(threadIdx.x < blockDim.x / warp_size ? of_warp[threadIdx.x] : Total{});
    }
    return value;
}

// Carries one block's total to another. Each word holds 32 bits of it and a flag, so a reader that
// sees the flag has the bits, with no fence between them. It is zero while it is empty.
class Mailbox {
public:
    template <class Total>
    __device__ void post(Total total) {
        unsigned halves[sizeof(Total) / 4];
        memcpy(halves, &total, sizeof(total));
        for (unsigned i = 0; i < sizeof(Total) / 4; ++i) {
            words_[i] = full | halves[i];
        }
    }

    template <class Total>
    __device__ Total wait_and_take() {
        unsigned halves[sizeof(Total) / 4];
        for (unsigned i = 0; i < sizeof(Total) / 4; ++i) {
            u64 word = 0;
            while (word == 0) {
                word = words_[i];
            }
            words_[i] = 0;
            halves[i] = static_cast<unsigned>(word);
        }
        Total total{};
        memcpy(&total, halves, sizeof(total));
        return total;
    }

private:
    static constexpr u64 full = u64{1} << 32U;
    volatile u64 words_[2];
};

// Each block sums `chunk` values, a whole number of packs. The grid's last block then adds up all
// the blocks' totals. It is the only block that waits, so it cannot keep the others from running.
// `mail` has 16 bytes for each block, which are zero before and after.
template <class T, class Total>
__device__ void sum(const T* values, u64 count, u64 chunk, u64* mail, Total* result) {
    const u64 begin = blockIdx.x * chunk;
    const u64 end = min(begin + chunk, count);
    Total total = block_sum(
        is_aligned(values) ? thread_sum<Total>(Elements<T, Load::once>{values}, begin, end)
                           : thread_sum<Total>(Elements<T, Load::unaligned>{values}, begin, end));

    auto* const mailboxes = reinterpret_cast<Mailbox*>(mail);
    const unsigned last_block = gridDim.x - 1;
    if (blockIdx.x != last_block) {
        if (threadIdx.x == 0) {
            mailboxes[blockIdx.x].post(total);
        }
        return;
    }

    Total others{};
    for (unsigned block = threadIdx.x; block < last_block; block += blockDim.x) {
        others += mailboxes[block].wait_and_take<Total>();
    }
    __syncthreads();
    total += block_sum(others);
    if (threadIdx.x == 0) {
        *result = total;
    }
}

// A block takes a row at a time.
template <class T>
__device__ void residual(const T* A, u64 lda, const T* x, const T* b, T* r, u64 rows, u64 columns) {
    for (u64 i = blockIdx.x; i < rows; i += gridDim.x) {
        const T* row = A + (i * lda);
        const T dot = block_sum(
            is_aligned(row) && is_aligned(x)
                ? thread_sum<T>(Products<T, Load::once, Load::cached>{row, x}, 0, columns)
                : thread_sum<T>(Products<T, Load::unaligned, Load::unaligned>{row, x}, 0, columns));
        if (threadIdx.x == 0) {
            r[i] = b[i] - dot;
        }
        __syncthreads();
    }
}

}  // namespace

extern "C" {

__global__ void sum_f32(const float* values, u64 count, u64 chunk, u64* mail, float* result) {
    sum(values, count, chunk, mail, result);
}

__global__ void sum_f64(const double* values, u64 count, u64 chunk, u64* mail, double* result) {
    sum(values, count, chunk, mail, result);
}

// Integer totals are unsigned, which wraps around and has the bits of the signed total.
__global__ void sum_i32(const int* values, u64 count, u64 chunk, u64* mail, u64* result) {
    sum(values, count, chunk, mail, result);
}

__global__ void sum_u32(const unsigned* values, u64 count, u64 chunk, u64* mail, u64* result) {
    sum(values, count, chunk, mail, result);
}

__global__ void sum_u64(const u64* values, u64 count, u64 chunk, u64* mail, u64* result) {
    sum(values, count, chunk, mail, result);
}

__global__ void residual_f32(const float* A, u64 lda, const float* x, const float* b, float* r,
                             u64 rows, u64 columns) {
    residual(A, lda, x, b, r, rows, columns);
}

__global__ void residual_f64(const double* A, u64 lda, const double* x, const double* b, double* r,
                             u64 rows, u64 columns) {
    residual(A, lda, x, b, r, rows, columns);
}

}  // extern "C"
