#pragma once

#include "ptx/compile/job.hpp"
#include "ptx/compile/workers/worker.hpp"
#include "ptx/image/arch.hpp"
#include "tools/abi/model.hpp"

namespace gantry::abi {

/// It is kept in the cache, so an unchanged source needs no compile and no image.
Interface describe_source(const detail::Job& job, const detail::Arch& arch, detail::Worker& worker);

}  // namespace gantry::abi
