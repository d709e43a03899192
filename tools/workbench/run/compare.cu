// Compares an array with a reference, or with a mark. It includes no header, so that it compiles
// quickly. device_comparison.cpp has the same structs.

enum class Number : unsigned {
    i8,
    i16,
    i32,
    i64,
    u8,
    u16,
    u32,
    u64,
    f16,
    bf16,
    f32,
    f64,
    e4m3,
    e5m2
};

struct ComparedColumn {
    unsigned long long offset;
    Number own;
    Number reference;
    double relative;
    double absolute;
};

struct ChunkVerdict {
    unsigned long long wrong;
    double worst;
};

template <class T>
__device__ double stored(const char* place) {
    return static_cast<double>(*reinterpret_cast<const T*>(place));
}

__device__ float from_half(unsigned short bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

__device__ float from_e4m3(unsigned char bits) {
    const bool is_nan = (bits & 0x7f) == 0x7f;
    return is_nan ? from_half(0x7fff) : 256 * from_half((bits & 0x80) << 8 | (bits & 0x7f) << 7);
}

__device__ double number_at(Number type, const char* place) {
    switch (type) {
        case Number::i8:
            return stored<signed char>(place);
        case Number::i16:
            return stored<short>(place);
        case Number::i32:
            return stored<int>(place);
        case Number::i64:
            return stored<long long>(place);
        case Number::u8:
            return stored<unsigned char>(place);
        case Number::u16:
            return stored<unsigned short>(place);
        case Number::u32:
            return stored<unsigned>(place);
        case Number::u64:
            return stored<unsigned long long>(place);
        case Number::f16:
            return from_half(*reinterpret_cast<const unsigned short*>(place));
        case Number::bf16:
            return __uint_as_float(unsigned{*reinterpret_cast<const unsigned short*>(place)} << 16);
        case Number::f32:
            return stored<float>(place);
        case Number::f64:
            return stored<double>(place);
        case Number::e4m3:
            return from_e4m3(*place);
        default:
            return from_half(static_cast<unsigned char>(*place) << 8);
    }
}

/// A double may have rounded such an integer.
__device__ bool is_inexact(Number type, double value) {
    return (type == Number::i64 || type == Number::u64) && fabs(value) >= 0x1p53;
}

/// A block takes a chunk of elements. It leaves the verdict of one that only the host can judge.
extern "C" __global__ void gantry_compare(const char* values, const char* expected,
                                          unsigned long long count, unsigned long long stride,
                                          unsigned long long expected_stride, unsigned chunk,
                                          const ComparedColumn* columns, unsigned column_count,
                                          ChunkVerdict* verdicts) {
    __shared__ unsigned long long all_wrong, all_worst;
    if (threadIdx.x == 0) {
        all_wrong = all_worst = 0;
    }
    __syncthreads();
    const unsigned long long first = static_cast<unsigned long long>(blockIdx.x) * chunk;
    const unsigned long long end = min(first + chunk, count);
    const double infinite = __longlong_as_double(0x7ff0000000000000);
    unsigned long long wrong = 0;
    double worst = 0;
    bool is_undecided = false;
    for (unsigned c = 0; c < column_count; ++c) {
        const ComparedColumn column = columns[c];
        for (unsigned long long i = first + threadIdx.x; i < end; i += blockDim.x) {
            const char* own = values + i * stride + column.offset;
            const char* its = expected + i * expected_stride + column.offset;
            const double value = number_at(column.own, own);
            const double wanted = number_at(column.reference, its);
            if (is_inexact(column.own, value) || is_inexact(column.reference, wanted)) {
                is_undecided |=
                    column.own != column.reference || *reinterpret_cast<const long long*>(own) !=
                                                          *reinterpret_cast<const long long*>(its);
            } else if (value != wanted && !(isnan(value) && isnan(wanted))) {
                const bool are_finite = isfinite(value) && isfinite(wanted);
                const double error = are_finite ? fabs(value - wanted) : infinite;
                if (!are_finite || error > column.absolute + column.relative * fabs(wanted)) {
                    ++wrong;
                    worst = fmax(worst, error);
                }
            }
        }
    }
    if (wrong != 0) {
        atomicAdd(&all_wrong, wrong);
        atomicMax(&all_worst, static_cast<unsigned long long>(__double_as_longlong(worst)));
    }
    if (!__syncthreads_or(is_undecided) && threadIdx.x == 0) {
        verdicts[blockIdx.x] = {all_wrong, __longlong_as_double(all_worst)};
    }
}

/// As `find_marks` in unwritten.cpp. `tally` has the count and the first index.
extern "C" __global__ void gantry_find_marks(const char* values, unsigned long long count,
                                             const char* mark, unsigned size, char* start,
                                             unsigned long long* tally) {
    unsigned long long found = 0;
    unsigned long long first = ~0ULL;
    for (unsigned long long i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
         i += gridDim.x * blockDim.x) {
        bool is_zero = true;
        bool is_mark = true;
        for (unsigned byte = 0; byte < size; ++byte) {
            is_zero &= values[i * size + byte] == 0;
            is_mark &= values[i * size + byte] == mark[byte];
        }
        for (unsigned byte = 0; start != nullptr && byte < size; ++byte) {
            start[i * size + byte] = is_zero ? mark[byte] : 0;
        }
        if (is_mark) {
            ++found;
            first = min(first, i);
        }
    }
    if (found != 0) {
        atomicAdd(&tally[0], found);
        atomicMin(&tally[1], first);
    }
}
