// A right program that uses NVIDIA's libraries. It prints a sum of each result.
#include <cublas_v2.h>
#include <cuda_fp16.h>
#include <cufft.h>
#include <thrust/device_vector.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <cstdio>

int main() {
    const int n = 512;
    thrust::device_vector<float> a(n * n), c(n * n);
    thrust::sequence(a.begin(), a.end(), 0.0f, 1.0f / (n * n));
    thrust::sort(a.begin(), a.end(), thrust::greater<float>{});
    std::printf("thrust %g\n", thrust::reduce(a.begin(), a.end()));

    cublasHandle_t blas;
    cublasCreate(&blas);
    const float one = 1, zero = 0;
    cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &one, a.data().get(), n, a.data().get(), n,
                &zero, c.data().get(), n);
    std::printf("cublas %g\n", thrust::reduce(c.begin(), c.end()));
    // This product is summed by a second kernel, which is given the address of `one`.
    cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 100, 100, 100, &one, a.data().get(), 100, a.data().get(),
                100, &zero, c.data().get(), 100);
    for (const cublasComputeType_t compute : {CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F_FAST_TF32}) {
        const thrust::device_vector<__half> halves(n * n, __half{0.5f});
        const bool is_half = compute == CUBLAS_COMPUTE_32F;
        const void* in = is_half ? (const void*)halves.data().get() : a.data().get();
        const cudaDataType type = is_half ? CUDA_R_16F : CUDA_R_32F;
        cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, in, type, n, in, type, n, &zero,
                     c.data().get(), CUDA_R_32F, n, compute, CUBLAS_GEMM_DEFAULT);
        std::printf("tensor cores %g\n", thrust::reduce(c.begin(), c.end()));
    }

    cufftHandle plan;
    cufftPlan1d(&plan, n * n / 2, CUFFT_C2C, 1);
    cufftExecC2C(plan, (cufftComplex*)a.data().get(), (cufftComplex*)c.data().get(), CUFFT_FORWARD);
    std::printf("cufft %g\n", static_cast<float>(c[0]));
    return cudaDeviceSynchronize();
}
