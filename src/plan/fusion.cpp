#include "plan/fusion.h"

#include <algorithm>
#include <limits>
#include <set>

#include "base/error.h"
#include "codegen/lower.h"
#include "plan/kernel_cost.h"

namespace tensmith::plan {
namespace {

using graph::NodeId;
using graph::Op;

// Larger kernels gain nothing: they spill registers, and their compile time grows faster than they do.
constexpr std::size_t most_expressions = 320;
constexpr int most_nodes_fused_unasked = 96;
constexpr NodeId none = -1;

bool is_anchor(Op op) {
  return op == Op::reduce || op == Op::scan || op == Op::contract || is_transform(op) || op == Op::scatter ||
         op == Op::custom;
}

// The nodes that start out as kernels. Every other node is free to recompute, as views are, or is elementwise and
// feeds just one of these, element for element; fusing that needs no thought.
std::vector<bool> find_seeds(const graph::Graph& graph, const Cutter& cutter) {
  constexpr NodeId several = -2;
  constexpr int longest_chain_of_views = 32;
  std::vector<bool> seeds(graph.nodes.size());
  std::vector<NodeId> user(graph.nodes.size(), none);
  std::vector<int> sizes(graph.nodes.size());
  for (auto id = static_cast<NodeId>(graph.nodes.size()) - 1; id >= 0; --id) {
    const graph::Node& node = graph[id];
    if (user[id] == none && !cutter.is_output(id)) continue;
    const bool is_view = node.op == Op::view || node.op == Op::reshape;
    const bool is_free = node.op == Op::literal || node.op == Op::iota || node.op == Op::input ||
                         regroups_parts(node.op) || (is_view && sizes[id] < longest_chain_of_views);
    const bool joins =
        !is_free && is_elementwise(node.op) && user[id] >= 0 && sizes[user[id]]++ < most_nodes_fused_unasked;
    seeds[id] = seeds[id] || cutter.is_output(id) || !(is_free || joins);

    const bool in_step = is_elementwise(node.op) || node.op == Op::reduce || node.op == Op::scan;
    const NodeId owner = !in_step ? several : seeds[id] ? id : user[id];
    for (const NodeId operand : node.operands) {
      user[operand] = user[operand] == none || user[operand] == owner ? owner : several;
      if (node.op == Op::custom && graph[operand].op != Op::input) seeds[operand] = true;
      if (is_view && !seeds[id]) sizes[operand] = std::max(sizes[operand], sizes[id] + 1);
    }
  }
  return seeds;
}

// Starts with a kernel for each seed, and takes every step that the cost model likes.
class Fuser {
 public:
  Fuser(const graph::Graph& graph, const Target& target)
      : graph_(graph),
        target_(target),
        cutter_(graph),
        home_(graph.nodes.size(), none),
        readers_(graph.nodes.size()),
        tied_to_(graph.nodes.size(), none) {
    const std::vector<bool> seeds = find_seeds(graph, cutter_);
    for (NodeId id = 0; id < std::ssize(seeds); ++id) {
      if (!seeds[id]) continue;
      std::optional<Cluster> cluster = try_cluster({id}, {}, std::numeric_limits<std::size_t>::max());
      if (!cluster) bug("a single op does not fit a kernel");
      install(id, std::move(*cluster));
    }
  }

  std::vector<Cut> run() {
    for (const NodeId id : names()) become_epilogue(id);
    for (const NodeId id : names()) recompute_if_cheaper(id);
    for (const NodeId id : names()) absorb_producers(id);
    for (NodeId id = 0; id < std::ssize(readers_); ++id) join_readers(id);
    return in_order();
  }

 private:
  struct Cluster {
    std::vector<NodeId> results;
    Cut cut;
    double cost;
  };

  std::vector<NodeId> names() const {
    std::vector<NodeId> all;
    all.reserve(clusters_.size());
    for (const auto& [name, cluster] : clusters_) all.push_back(name);
    return all;
  }

  // The kernel that writes `results`, and takes the place of the clusters `merged`.
  std::optional<Cluster> try_cluster(std::vector<NodeId> results, const std::vector<NodeId>& merged,
                                     std::size_t limit = most_expressions) const {
    Cut cut =
        cutter_.cut(results, [&](NodeId id) { return home_[id] != none && !std::ranges::contains(merged, home_[id]); });
    if (merged.empty() && graph_[results[0]].op == Op::custom) return Cluster{std::move(results), std::move(cut), 0};
    const std::optional<codegen::Body> body = codegen::lower(cut.kernel, limit);
    if (!body) return {};
    return Cluster{std::move(results), std::move(cut), kernel_cost(*body, target_)};
  }

  void remove(NodeId name) {
    for (const NodeId id : clusters_.at(name).cut.reads) readers_[id].erase(name);
    for (const NodeId id : clusters_.at(name).results) home_[id] = none;
    clusters_.erase(name);
  }

  void install(NodeId name, Cluster cluster) {
    for (const NodeId id : cluster.cut.reads) readers_[id].insert(name);
    for (const NodeId id : cluster.results) home_[id] = graph_[id].op == Op::input ? none : name;
    for (NodeId id = std::ranges::min(cluster.results); id < name; ++id) tied_to_[id] = std::max(tied_to_[id], name);
    clusters_.emplace(name, std::move(cluster));
  }

  // What alone reads a contraction costs nothing there, and that beats computing it again in its own readers.
  void become_epilogue(NodeId name) {
    if (!is_elementwise(graph_[name].op)) return;
    std::set<NodeId, std::greater<>> producers;
    for (const NodeId id : clusters_.at(name).cut.reads) {
      if (home_[id] != none && readers_[id].size() == 1 && contracts(home_[id])) producers.insert(home_[id]);
    }
    for (const NodeId producer : producers) {
      if (merge(producer, name)) return;
    }
  }

  bool contracts(NodeId name) const {
    return std::ranges::contains(clusters_.at(name).cut.kernel.nodes, Op::contract, &graph::Node::op);
  }

  // Lets each of several readers compute a value for itself. A lone reader can wait for its turn to merge, unless it
  // is a gather, which may need only a few elements.
  void recompute_if_cheaper(NodeId id) {
    if (is_anchor(graph_[id].op) || contracts(id) || cutter_.is_output(id)) return;
    if (readers_[id].size() == 1 && graph_[*readers_[id].begin()].op != Op::gather) return;
    double gain = clusters_.at(id).cost;
    std::map<NodeId, Cluster> replacements;
    for (const NodeId reader : readers_[id]) {
      std::optional<Cluster> fused = try_cluster(clusters_.at(reader).results, {id, reader});
      if (!fused) return;
      gain -= fused->cost - clusters_.at(reader).cost;
      if (gain < 0) return;
      replacements.emplace(reader, std::move(*fused));
    }
    remove(id);
    for (auto& [reader, cluster] : replacements) {
      remove(reader);
      install(reader, std::move(cluster));
    }
  }

  // The latest producer goes first: it may itself read the earlier ones.
  void absorb_producers(NodeId name) {
    for (std::set<NodeId> refused;;) {
      NodeId latest = none;
      for (const NodeId id : clusters_.at(name).cut.reads) {
        if (!refused.contains(home_[id])) latest = std::max(latest, home_[id]);
      }
      if (latest == none) return;
      if (!merge(latest, name)) refused.insert(latest);
    }
  }

  // Kernels that read the same value can read it once.
  void join_readers(NodeId id) {
    constexpr std::size_t most_tries = 4;
    const std::vector<NodeId> readers(readers_[id].begin(), readers_[id].end());
    for (std::size_t later = 1; later < readers.size(); ++later) {
      for (std::size_t earlier = later - std::min(later, most_tries); earlier < later; ++earlier) {
        if (clusters_.contains(readers[earlier])) merge(readers[earlier], readers[later]);
      }
    }
  }

  bool merge(NodeId from, NodeId into) {
    const auto is_outside = [&](NodeId reader) { return reader != from && reader != into; };
    std::vector<NodeId> results;
    for (const NodeId name : {into, from}) {
      std::ranges::copy_if(clusters_.at(name).results, std::back_inserter(results), [&](NodeId id) {
        return cutter_.is_output(id) || std::ranges::any_of(readers_[id], is_outside);
      });
    }
    std::optional<Cluster> merged = try_cluster(results, {from, into});
    if (!merged || merged->cost > clusters_.at(from).cost + clusters_.at(into).cost) return false;
    if (leads_back(*merged, from, into)) return false;
    remove(from);
    remove(into);
    install(into, std::move(*merged));
    return true;
  }

  // Whether a merged cluster would need, by way of other kernels, its own results.
  bool leads_back(const Cluster& merged, NodeId first, NodeId second) const {
    std::set<NodeId> feeders;
    for (const NodeId id : merged.cut.reads) feeders.insert(home_[id]);
    feeders.erase(none);
    if (feeders.empty()) return false;
    // A path goes back in the graph only through a cluster that has an early result. Past all of those, it is lost.
    NodeId horizon = *feeders.rbegin();
    while (tied_to_[horizon] != none) horizon = tied_to_[horizon];
    std::set<NodeId> seen = {first, second};
    for (std::vector<NodeId> pending = merged.results; !pending.empty();) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (id > horizon) continue;
      for (const NodeId reader : readers_[id]) {
        if (feeders.contains(reader)) return true;
        if (!seen.insert(reader).second) continue;
        pending.append_range(clusters_.at(reader).results);
      }
    }
    return false;
  }

  // Of the kernels that are ready, the one that came first in the graph runs first.
  std::vector<Cut> in_order() {
    std::map<NodeId, std::ptrdiff_t> waiting;
    std::set<NodeId> ready;
    const auto is_computed = [&](NodeId id) { return home_[id] != none; };
    for (const auto& [name, cluster] : clusters_) {
      waiting[name] = std::ranges::count_if(cluster.cut.reads, is_computed);
      if (waiting[name] == 0) ready.insert(name);
    }
    std::vector<Cut> cuts;
    while (!ready.empty()) {
      Cluster& next = clusters_.at(ready.extract(ready.begin()).value());
      for (const NodeId id : next.results) {
        for (const NodeId reader : readers_[id]) {
          if (is_computed(id) && --waiting[reader] == 0) ready.insert(reader);
        }
      }
      cuts.push_back(std::move(next.cut));
    }
    ensure(cuts.size() == clusters_.size(), "kernels depend on each other in a circle");
    return cuts;
  }

  const graph::Graph& graph_;
  const Target& target_;
  Cutter cutter_;
  std::map<NodeId, Cluster> clusters_;     // each named after its last seed
  std::vector<NodeId> home_;               // the cluster that stores a node
  std::vector<std::set<NodeId>> readers_;  // the clusters that load it
  std::vector<NodeId> tied_to_;            // the last cluster beyond it that has had a result no later than it
};

}  // namespace

std::vector<Cut> fuse(const graph::Graph& graph, const Target& target) { return Fuser(graph, target).run(); }

}  // namespace tensmith::plan
