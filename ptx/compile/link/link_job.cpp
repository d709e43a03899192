#include "ptx/compile/link/link_job.hpp"

namespace gantry::detail {

void write_link_job(WireWriter& out, const LinkJob& job) {
    out.digest(job.linker).text(job.name).texts(job.flags).number(job.parts.size());
    for (const auto& [kind, name, bytes] : job.parts) {
        out.number(static_cast<std::uint64_t>(kind)).text(name).text(bytes);
    }
}

LinkJob read_link_job(WireReader& in) {
    LinkJob job;
    job.linker = in.digest();
    job.name = in.text();
    job.flags = in.texts();
    for (std::uint64_t left = in.number(); left != 0; --left) {
        LinkPart& part = job.parts.emplace_back();
        part.kind = static_cast<LinkKind>(in.number());
        part.name = in.text();
        part.bytes = in.text();
    }
    return job;
}

}  // namespace gantry::detail
