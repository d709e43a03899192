#pragma once

// The driver's handle types, declared as cuda.h declares them, so that it need not be installed.
// NOLINTBEGIN(readability-identifier-naming)
struct CUarray_st;
struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraphExec_st;
struct CUmod_st;
struct CUstream_st;
// NOLINTEND(readability-identifier-naming)
