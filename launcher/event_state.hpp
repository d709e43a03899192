#pragma once

#include "launcher/scope.hpp"

namespace gantry::detail {

struct EventState : Owned<CUevent> {
    using Owned::Owned;
};

}  // namespace gantry::detail
