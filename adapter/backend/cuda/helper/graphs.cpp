#include "backend/cuda/helper/graphs.hpp"

#include <utility>

#include "backend/cuda/helper/launch_order.hpp"
#include "backend/cuda/helper/launches.hpp"
#include "backend/cuda/helper/probed_code.hpp"

namespace gpudap::backend::helper {
namespace {

/// These are some of `CUgraphNodeType`. The types up to `last_plain` can all be cloned.
enum class NodeType : std::uint8_t { kernel = 0, child_graph = 4, last_plain = 7, conditional = 13 };

/// This is `CUDA_KERNEL_NODE_PARAMS_v2`.
struct KernelNodeParameters {
    Word function;
    std::array<unsigned, 7> sizes;
    Word arguments;
    Word extra;
    Word kernel;
    Word context;
};

struct KernelNode {
    Word executable;
    /// This node is in the graph's copy, if it has one.
    Word node;
    Handle handle;
    /// These two are of the launch in progress.
    ProbedFunction probed;
    std::uint32_t number;
};

struct Graph {
    Word executable;
    /// This is 0 if no copy would do what the executable does.
    Word copy;
    /// The program has changed single nodes, so the helper no longer knows what it launches.
    bool is_changed;
};

FixedList<Graph, 1024> graphs;
FixedList<KernelNode, 65536> kernel_nodes;

template <typename Visit>
void for_each_node(const Graph& graph, const Visit& visit) {
    // NOLINTNEXTLINE(misc-const-correctness): some visitors change it.
    for (KernelNode& each : kernel_nodes) {
        if (each.executable == graph.executable) visit(each);
    }
}

Graph* find_graph(Word executable) {
    return graphs.find([executable](const Graph& each) { return each.executable == executable; });
}

void note_kernel_node(Word node, Word executable) {
    KernelNodeParameters parameters{};
    driver<"cuGraphKernelNodeGetParams_v2">(node, &parameters);
    Handle handle = find_handle(parameters.function);
    if (handle.kernel == nullptr) handle = find_handle(parameters.kernel);
    if (!may_be_probed(handle)) {
        note_unmonitored(handle.kernel);
    } else if (kernel_nodes.add({executable, node, handle}) == nullptr) {
        lose_all_counts();
    }
}

/// The result says whether a copy of the graph can be edited.
bool note_nodes(Word graph, Word executable) {
    std::size_t count = 0;
    driver<"cuGraphGetNodes">(graph, 0, &count);
    const std::span<char> list = allocate(count * sizeof(Word));
    if (list.empty() || !driver<"cuGraphGetNodes">(graph, list.data(), &count)) return false;
    bool is_plain = true;
    for (const Word node : std::span(reinterpret_cast<Word*>(list.data()), count)) {
        int number = 0;
        Word child = 0;
        driver<"cuGraphNodeGetType">(node, &number);
        const auto type = static_cast<NodeType>(number);
        is_plain = is_plain && type <= NodeType::last_plain && type != NodeType::child_graph;
        if (type == NodeType::kernel) note_kernel_node(node, executable);
        if (type == NodeType::conditional) lose_all_counts();
        if (type == NodeType::child_graph && driver<"cuGraphChildGraphNodeGetGraph">(node, &child))
            note_nodes(child, executable);
    }
    release(list);
    return is_plain;
}

void forget_graph(Word executable) {
    if (const Graph* const known = find_graph(executable); known != nullptr && known->copy != 0)
        driver<"cuGraphDestroy">(known->copy);
    graphs.remove([executable](const Graph& each) { return each.executable == executable; });
    kernel_nodes.remove([executable](const KernelNode& each) { return each.executable == executable; });
}

void note_graph(Word executable, Word source, bool is_changed) {
    forget_graph(executable);
    const bool is_plain = note_nodes(source, executable);
    if (kernel_nodes.is_empty() || kernel_nodes.end()[-1].executable != executable) return;
    Graph* const graph = graphs.add({executable, 0, is_changed});
    if (graph == nullptr) lose_all_counts();
    if (graph == nullptr || !is_plain || is_changed) return;
    graph->copy = ask_driver<"cuGraphClone">(source);
    if (graph->copy == 0) return;
    for_each_node(*graph, [graph](KernelNode& each) {
        each.node = ask_driver<"cuGraphNodeFindInClone">(each.node, graph->copy);
    });
}

/// The new node writes the launch's number for the adapter and for the probes, after `previous` and before `node`.
bool add_numbering(Word graph, Word previous, Word node, const KernelNode& kernel, const Turn& turn) {
    struct Write {
        int operation = 2;
        Word address = 0;
        Word value = 0;
        std::array<Word, 3> unused{};
    };
    const std::array writes{
        Write{.address = turn.state(), .value = kernel.number != 0 ? kernel.number : launch_state::runs_unnumbered},
        Write{.address = kernel.probed.code != nullptr ? kernel.probed.code->state + offsetof(ModuleState, launch) : 0,
              .value = kernel.number}};
    const std::array<Word, 4> parameters{current_context(), kernel.probed.code != nullptr ? 2U : 1U, as_word(&writes)};
    const Word added = ask_driver<"cuGraphAddBatchMemOpNode">(graph, &previous, previous != 0 ? 1 : 0, &parameters);
    return added != 0 && driver<"cuGraphAddDependencies">(graph, &added, &node, 1);
}

// The graph itself may write to a constant, after the twin's copy of it has been made.
bool can_use_twin(const KernelNode& kernel) {
    return kernel.probed.code != nullptr && kernel.probed.code->is_twin && kernel.probed.code->constants.empty();
}

/// The result is an executable for one launch, or 0.
Word instantiate_edited(const Graph& graph, const Turn& turn, bool numbers_each) {
    const Word edited = ask_driver<"cuGraphClone">(graph.copy);
    bool is_whole = edited != 0;
    Word previous = 0;
    for_each_node(graph, [&](const KernelNode& each) {
        const Word node = is_whole ? ask_driver<"cuGraphNodeFindInClone">(each.node, edited) : 0;
        is_whole = node != 0 && (!numbers_each || add_numbering(edited, previous, node, each, turn));
        previous = node;
        if (!is_whole || !can_use_twin(each)) return;
        KernelNodeParameters parameters{};
        is_whole = driver<"cuGraphKernelNodeGetParams_v2">(each.node, &parameters);
        parameters.function = each.probed.function;
        parameters.kernel = 0;
        is_whole = is_whole && driver<"cuGraphKernelNodeSetParams_v2">(node, &parameters);
    });
    const Word executable = is_whole ? ask_driver<"cuGraphInstantiateWithFlags">(edited, 0) : 0;
    if (edited != 0) driver<"cuGraphDestroy">(edited);
    return executable;
}

void count_launches(const Graph& graph) {
    for_each_node(graph, [&graph](KernelNode& each) {
        Kernel& kernel = *each.handle.kernel;
        kernel.has_lost_count = kernel.has_lost_count || graph.is_changed;
        each.number = count_launch(kernel);
    });
}

/// The result is an edited executable to launch in the graph's place, or 0.
Word prepare_graph(const Graph& graph, Word context, Word stream, const Turn& turn) {
    count_launches(graph);
    std::size_t count = 0;
    std::uint32_t number = 0;
    for_each_node(graph, [&](const KernelNode& each) { number = ++count == 1 ? each.number : 0; });
    const bool has_numbers = fresh(shared().needs_launch_numbers) && turn.runs_alone();
    const ProbedCode* last_sent = nullptr;
    bool is_sent = true;
    bool has_twin = false;
    for_each_node(graph, [&](KernelNode& each) {
        // The program may have unloaded the module of a node that it has replaced.
        const bool is_loaded = find_handle(each.handle.value).kernel == each.handle.kernel;
        each.probed = is_loaded ? prepare_kernel(each.handle, context) : ProbedFunction{};
        has_twin = has_twin || can_use_twin(each);
        const ProbedCode* const code = each.probed.code;
        if (code == nullptr || code->monitoring == 0 || (code->is_twin && (graph.copy == 0 || !can_use_twin(each))))
            note_unmonitored(each.handle.kernel);
        if (each.probed.code == nullptr || std::exchange(last_sent, each.probed.code) == each.probed.code) return;
        is_sent =
            is_sent && send_state(*each.probed.code, context, stream, turn.host_memory(), has_numbers ? number : 0);
    });
    turn.start(number);
    const bool numbers_each = has_numbers && count > 1;
    const bool needs_edit = graph.copy != 0 && is_sent && (has_twin || numbers_each);
    return needs_edit ? instantiate_edited(graph, turn, numbers_each) : 0;
}

Result launch_graph_with_probes(Call& call, Word context, Word stream) {
    const RelaxedCapture relaxed;
    // The driver keeps two launches of one executable apart, but would not do so for its copies.
    const Turn turn(context, stream, fresh(shared().latest_request) != 0);
    Call edited = call;
    {
        const Locked locked;
        const Graph* const graph = find_graph(call.arguments[0]);
        edited.arguments[0] = graph != nullptr ? prepare_graph(*graph, context, stream, turn) : 0;
    }
    if (edited.arguments[0] == 0) return call.forward();
    const bool has_run = edited.forward() == success;
    // The driver frees it once it has run.
    driver<"cuGraphExecDestroy">(edited.arguments[0]);
    return has_run ? success : call.forward();
}

}  // namespace

Result on_instantiate_graph(Call& call) {
    const Result result = call.forward();
    const Locked locked;
    if (result == success) note_graph(call.word_behind(0), call.arguments[1], false);
    return result;
}

Result on_update_graph(Call& call) {
    const Result result = call.forward();
    const Locked locked;
    const Graph* const known = find_graph(call.arguments[0]);
    if (result == success) note_graph(call.arguments[0], call.arguments[1], known == nullptr || known->is_changed);
    return result;
}

Result on_change_graph_node(Call& call) {
    const Locked locked;
    if (Graph* const graph = find_graph(call.arguments[0])) {
        if (graph->copy != 0) driver<"cuGraphDestroy">(graph->copy);
        *graph = {graph->executable, 0, true};
    }
    return call.forward();
}

Result on_destroy_graph(Call& call) {
    {
        const Locked locked;
        forget_graph(call.arguments[0]);
    }
    return call.forward();
}

Result on_launch_graph(Call& call) {
    const Word stream = call.unambiguous(call.arguments[1]);
    Word context = 0;
    {
        const Locked locked;
        shared().buffers_at_launch = shared().buffers_allocated;
        const Graph* const graph = find_graph(call.arguments[0]);
        if (graph != nullptr && !is_capturing(stream)) {
            context = context_for_probes(stream);
            if (context == 0) count_launches(*graph);
        }
    }
    return context != 0 ? launch_graph_with_probes(call, context, stream) : call.forward();
}

// A graph of another context may still be launched.
void forget_graphs() {
    for (const KernelNode& each : kernel_nodes) each.handle.kernel->has_lost_count = true;
    graphs.remove([](const Graph& /*each*/) { return true; });
    kernel_nodes.remove([](const KernelNode& /*each*/) { return true; });
}

}  // namespace gpudap::backend::helper
