#pragma once

#include "ptx/abi/describe/source_facts.hpp"
#include "ptx/abi/describe/source_text.hpp"
#include "ptx/abi/lock/lock.hpp"

#include <gantry/image.hpp>

#include <set>

/// The interface of an image that is narrowed to one architecture.
namespace gantry::abi {

/// For compiled code, which has only its own debug information, if any.
Interface describe(const Image& image);

struct Description {
    Interface interface;
    std::set<Route> routes;  ///< to what it needs to know, whether or not the facts have that
};

/// For a source's image, with what has been found out about the source so far.
Description describe(const Image& image, const SourceFacts& facts, const SourceNames& names);

}  // namespace gantry::abi
