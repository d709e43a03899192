# Gantry opens the CUDA libraries at run time, so its build needs only their headers, and not the
# nvcc that find_package(CUDAToolkit) asks for.
find_program(GANTRY_NVCC nvcc
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH
    PATHS /usr/local/cuda /opt/cuda
    PATH_SUFFIXES bin)
if(GANTRY_NVCC)
    file(REAL_PATH "${GANTRY_NVCC}" gantry_nvcc_root)
    cmake_path(GET gantry_nvcc_root PARENT_PATH gantry_nvcc_root)
    cmake_path(GET gantry_nvcc_root PARENT_PATH gantry_nvcc_root)
endif()

find_path(GANTRY_CUDA_INCLUDE_DIR nvrtc.h
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH ${gantry_nvcc_root}
    PATHS ENV CONDA_PREFIX /usr/local/cuda /opt/cuda
    PATH_SUFFIXES include targets/x86_64-linux/include targets/sbsa-linux/include)

set(gantry_cuda_version 0)
if(EXISTS "${GANTRY_CUDA_INCLUDE_DIR}/cuda.h")
    file(STRINGS "${GANTRY_CUDA_INCLUDE_DIR}/cuda.h" gantry_cuda_version
        REGEX "^#define CUDA_VERSION ")
    string(REGEX MATCH "[0-9]+" gantry_cuda_version "${gantry_cuda_version}")
endif()

if(gantry_cuda_version LESS 12040)
    # Forget a toolkit that is too old, so that the next run looks again.
    unset(GANTRY_CUDA_INCLUDE_DIR CACHE)
    unset(GANTRY_NVCC CACHE)
    message(FATAL_ERROR
        "Gantry needs the CUDA toolkit, 12.4 or later, and found none. It needs no GPU or driver "
        "to build. Get it in one of these ways:\n"
        "  from NVIDIA:  https://developer.nvidia.com/cuda-downloads\n"
        "  with conda:   conda install -c conda-forge cuda-nvrtc-dev cuda-cudart-dev\n"
        "If it is installed already, set CUDA_HOME to the folder that holds include/nvrtc.h.")
endif()
