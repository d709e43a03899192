#pragma once

#include "ptx/compile/job.hpp"
#include "ptx/compile/product.hpp"

#include <chrono>
#include <string_view>

namespace gantry::detail {

/// Compiles in this process, with no cache. A failure has its dependencies too. Only what the
/// include callback throws is thrown.
Product run_job(const Job& job);

Error time_limit_error(std::string_view name, std::chrono::milliseconds limit);

}  // namespace gantry::detail
