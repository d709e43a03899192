#pragma once

namespace gantry::detail {

/// The process's one `T`. It is never destroyed, so that it outlives the host's static objects.
template <class T>
T& immortal() {
    static T& only = *new T;  // NOLINT(*-avoid-non-const-global-variables)
    return only;
}

}  // namespace gantry::detail
