#include "tools/preload/checker/graphs.hpp"

#include "tools/preload/checker/arguments.hpp"
#include "tools/preload/checker/calls.hpp"

#include <algorithm>

namespace gantry::preload {
namespace {

using NodeEntry = std::pair<CUgraphNode, NodeLaunch>;

std::vector<CUgraphNode> nodes_of(CUgraph graph) {
    std::size_t count = 0;
    calls().graph_nodes(graph, nullptr, &count);
    std::vector<CUgraphNode> nodes(count);
    if (count != 0) {
        calls().graph_nodes(graph, nodes.data(), &count);
    }
    return nodes;
}

bool is_set_by_device(CUgraphNode node) {
    CUkernelNodeAttrValue value{};
    return calls().node_attribute.attempt(node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE,
                                          &value) == CUDA_SUCCESS &&
           value.deviceUpdatableKernelNode.deviceUpdatable != 0;  // NOLINT(*-union-access)
}

auto launch_at(Replay& replay, CUgraphNode node) {
    return std::ranges::find(replay.launches, node, &NodeEntry::first);
}

}  // namespace

[[gnu::noinline]] void Graphs::node_set(CUgraphNode node, CUcontext context) {
    Origin origin{current_stack(), context};
    const std::scoped_lock lock{mutex_};
    origins_[node] = std::move(origin);
}

void Graphs::destroying(CUgraph graph) {
    if (const std::scoped_lock lock{mutex_}; origins_.empty() || graph == nullptr) {
        return;
    }
    const std::vector<CUgraphNode> nodes = nodes_of(graph);
    const std::scoped_lock lock{mutex_};
    for (CUgraphNode node : nodes) {
        origins_.erase(node);
    }
}

NodeLaunch Graphs::launch_from(const DriverLaunch& call, Origin origin) {
    // A node runs in its function's context, which the driver does not tell.
    CUcontext context = origin.context != nullptr ? origin.context : call.context;
    const auto kernel = kernels_->kernel(call.function, context);
    const GivenBlock block{call, kernel->signature()};
    return {kernel,
            call.config,
            {block.bytes().begin(), block.bytes().end()},
            std::move(origin.stack),
            context == nullptr};
}

NodeLaunch Graphs::read_launch(CUgraphNode node) {
    try {
        if (is_set_by_device(node)) {
            reporter_->note("a graph's kernel that the device may update is not checked");
            return {};
        }
        CUDA_KERNEL_NODE_PARAMS params{};
        calls().node_launch(node, &params);
        if (params.kern != nullptr) {
            params.func = nullptr;  // which the program may never have asked for
        }
        std::unique_lock lock{mutex_};
        const auto known = origins_.find(node);
        Origin origin = known == origins_.end() ? Origin{} : known->second;
        lock.unlock();
        if (origin.stack.empty()) {
            origin.stack = current_stack();
        }
        return launch_from(launch_of_node(params), std::move(origin));
    } catch (const Error& error) {
        reporter_->note(fmt::format("a graph's kernel is not checked: {}", error.what()));
        return {};
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the driver's own walk
void Graphs::read(CUgraph graph, CUgraphNode holder, Replay& replay) {
    for (CUgraphNode node : nodes_of(graph)) {
        CUgraphNodeType type{};
        calls().node_type(node, &type);
        if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
            replay.launches.emplace_back(holder != nullptr ? holder : node, read_launch(node));
        } else if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
            CUgraph child{};
            calls().node_graph(node, &child);
            read(child, holder != nullptr ? holder : node, replay);
        } else if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
            CUDA_MEM_ALLOC_NODE_PARAMS params{};
            calls().node_allocation(node, &params);
            replay.allocations.push_back({params.dptr, params.bytesize});
        } else if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
            reporter_->note("the kernels under a graph's conditional node are not seen");
        }
    }
}

std::shared_ptr<Replay> Graphs::find(CUgraphExec replay) {
    const std::scoped_lock lock{mutex_};
    const auto known = replays_.find(replay);
    return known == replays_.end() ? nullptr : known->second;
}

std::shared_ptr<Replay> Graphs::take(CUgraphExec replay) {
    const std::scoped_lock lock{mutex_};
    auto known = replays_.extract(replay);
    return known ? std::move(known.mapped()) : nullptr;
}

void Graphs::put(CUgraphExec replay, std::shared_ptr<Replay> content) {
    const std::scoped_lock lock{mutex_};
    replays_[replay] = std::move(content);
}

void Graphs::destroying(CUgraphExec replay) {
    take(replay);
}

void Graphs::instantiated(CUgraphExec replay, CUgraph graph) {
    take(replay);
    auto content = std::make_shared<Replay>();
    read(graph, nullptr, *content);
    put(replay, std::move(content));
}

// The driver pairs the new graph's nodes with the old ones, and does not say how. So a node that is
// disabled, or is changed later by its first handle, cannot be found again in another graph.
void Graphs::updated(CUgraphExec replay, CUgraph graph) {
    const std::shared_ptr<Replay> before = take(replay);
    if (!before) {
        return;
    }
    auto content = std::make_shared<Replay>(Replay{.disabled = before->disabled});
    read(graph, nullptr, *content);
    if (std::ranges::all_of(content->disabled, [&](CUgraphNode node) {
            return launch_at(*content, node) != content->launches.end();
        })) {
        put(replay, std::move(content));
    }
}

void Graphs::updated(CUgraphExec replay, CUgraphNode node, const DriverLaunch& call) {
    std::shared_ptr<Replay> content = take(replay);
    if (!content) {
        return;
    }
    if (const auto known = launch_at(*content, node); known != content->launches.end()) {
        // A node stays in its context.
        if (NodeLaunch& launch = known->second; launch.kernel) {
            CUcontext context =
                launch.is_device_guessed ? nullptr : launch.kernel->context->handle();
            launch = launch_from(call, {current_stack(), context});
        }
        put(replay, std::move(content));
    }
}

void Graphs::updated(CUgraphExec replay, CUgraphNode node, CUgraph child) {
    std::shared_ptr<Replay> content = take(replay);
    if (!content) {
        return;
    }
    const std::size_t count = content->launches.size();
    std::erase_if(content->launches, [&](const NodeEntry& one) { return one.first == node; });
    read(child, node, *content);
    if (content->launches.size() == count) {
        put(replay, std::move(content));
    }
}

void Graphs::enabled(CUgraphExec replay, CUgraphNode node, bool is_enabled) {
    std::shared_ptr<Replay> content = take(replay);
    if (!content) {
        return;
    }
    if (launch_at(*content, node) == content->launches.end()) {
        CUgraphNodeType type{};
        calls().node_type(node, &type);
        if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
            return;
        }
    } else if (is_enabled) {
        content->disabled.erase(node);
    } else {
        content->disabled.insert(node);
    }
    put(replay, std::move(content));
}

}  // namespace gantry::preload
