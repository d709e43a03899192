#pragma once

#include "ptx/compile/job.hpp"
#include "ptx/compile/workers/worker.hpp"
#include "ptx/image/arch.hpp"
#include "tools/abi/model.hpp"

#include <gantry/image.hpp>

/// From code to what its callers rely on.
namespace gantry::abi {

/// Of compiled code that is narrowed to one architecture.
Interface describe(const Image& image);

/// Every compile goes through the cache, so an unchanged source needs none.
Interface describe_source(const detail::Job& job, const detail::Arch& arch, detail::Worker& worker);

}  // namespace gantry::abi
