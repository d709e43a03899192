#include "tools/abi/header/header.hpp"

#include "tools/cli/abi/reading.hpp"
#include "tools/cli/output.hpp"

#include <algorithm>

namespace gantry::cli {

ExitStatus print_abi_header(const AbiRequest& request) {
    const std::string& file = request.files.front();
    check_is_no_input(request.output, request.files);
    const abi::Lock lock = read_alone(InputFile{file}, request, {});
    std::ranges::for_each(lock.inputs, check_has_kernels);
    write_output(request.output, abi::header_text(lock.inputs, {request.header_namespace, file,
                                                                request.wants_launchers}));
    return ExitStatus::done;
}

}  // namespace gantry::cli
