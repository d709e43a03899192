#pragma once

#include "ptx/compile/job.hpp"
#include "ptx/compile/product.hpp"
#include "ptx/image/arch.hpp"

#include <gantry/image.hpp>

/// The two halves of `compile`, for those that need what lies between.
namespace gantry::detail {

class Worker;

struct Compiled {
    Job job;  ///< whose callback now only repeats the answers that it gave
    Product product;
};

/// Through the cache. Without a worker it compiles in this process, unless it has a time limit.
Compiled compile_job(Job job, Worker* worker = nullptr);

/// Throws the product's failure, if it has one.
void check_succeeded(const Product& product);

/// With only the PTX, if `arch` is virtual.
Image image_of(Compiled compiled, const Arch& arch);

}  // namespace gantry::detail
