#pragma once

#include "tools/workbench/run/trial.hpp"

#include <string>
#include <string_view>

/// Plans, trials and outcomes as bytes, between two processes of one program.
namespace gantry::workbench {

template <class Message>
std::string encoded(const Message& message);

template <class Message>
Message decoded(std::string_view bytes);

}  // namespace gantry::workbench
