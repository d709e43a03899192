#pragma once

// Includes the whole C++ API except compile_pool.hpp, whose <future> is slow to compile.
//
// Gantry reports a failure by throwing `gantry::Error`. A comment that says "throws `bad_request`"
// means an `Error` with that `ErrorCode`. These failures are common to many functions, so the
// comments do not repeat them:
//
// - A function that calls the driver throws `driver_failed` if the call fails, or `out_of_memory`
//   if that is the reason. It throws `ContextLost` after a kernel has faulted, after the context
//   has been reset or destroyed, and in a forked process.
// - While a thread records a `Graph`, work of that thread that would run at once, instead of being
//   recorded, throws `bad_request`.
//
// No function needs a current CUDA context, and each leaves the thread's context as it found it.
// Any thread may call the free functions. Where a class is called thread-safe, several threads may
// call the member functions of one object at once. As with `std::shared_ptr`, no thread may assign
// to or destroy that object meanwhile, so give each thread a copy if one might.

#include <gantry/buffer.hpp>
#include <gantry/cache.hpp>
#include <gantry/compile.hpp>
#include <gantry/device.hpp>
#include <gantry/device_span.hpp>
#include <gantry/dim3.hpp>
#include <gantry/dry_run.hpp>
#include <gantry/error.hpp>
#include <gantry/event.hpp>
#include <gantry/field.hpp>
#include <gantry/graph.hpp>
#include <gantry/image.hpp>
#include <gantry/instance.hpp>
#include <gantry/kernel.hpp>
#include <gantry/kernels.hpp>
#include <gantry/launch_config.hpp>
#include <gantry/link.hpp>
#include <gantry/log.hpp>
#include <gantry/members.hpp>
#include <gantry/module.hpp>
#include <gantry/module_set.hpp>
#include <gantry/param_packer.hpp>
#include <gantry/pinned_buffer.hpp>
#include <gantry/pitched.hpp>
#include <gantry/shared_arrays.hpp>
#include <gantry/signature.hpp>
#include <gantry/source.hpp>
#include <gantry/stream.hpp>
#include <gantry/symbol.hpp>
#include <gantry/tensor_map.hpp>
#include <gantry/texture.hpp>
#include <gantry/tuning.hpp>
#include <gantry/unchecked.hpp>
#include <gantry/value.hpp>
#include <gantry/variable.hpp>
#include <gantry/version.hpp>
#include <gantry/watched_module.hpp>
