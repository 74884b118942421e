// Random walks on graphs.
#include <algorithm>
#include <cmath>
#include <memory>

#include "bindings/host.h"
#include "graph/walker.h"

namespace vsm::graph {
namespace {

void check_signals() {
  const py::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

bool all_below(std::span<const int32_t> nodes, int64_t n_nodes) {
  uint32_t largest = 0;
  for (const int32_t node : nodes) largest = std::max(largest, static_cast<uint32_t>(node));
  return nodes.empty() || largest < n_nodes;
}

std::unique_ptr<Walker> make_walker(py::handle end_array, py::handle weight_array, int32_t n_nodes,
                                    bool is_directed, double p, double q, int threads) {
  const auto ends = span_of<const int32_t>(end_array, "ends");
  const int64_t n_edges = std::ssize(ends) / 2;
  const double* const weights = optional_data<const double>(weight_array, "weights", n_edges);
  require(n_nodes > 0 && p > 0 && q > 0 && threads > 0, "a setting is out of range");
  const py::gil_scoped_release unlocked;
  const auto is_usable = [](double weight) { return weight > 0 && std::isfinite(weight); };
  require(!weights || std::all_of(weights, weights + n_edges, is_usable),
          "a weight is not positive");
  return std::make_unique<Walker>(EdgeList{ends, weights, n_nodes, is_directed}, p, q,
                                  Workers{threads, check_signals});
}

void walk(const Walker& walker, py::handle start_array, int64_t first_number, uint64_t key,
          py::handle node_array, py::handle lengths) {
  const auto starts = span_of<const int32_t>(start_array, "starts");
  const auto nodes = kHost.view<int32_t>(node_array, "nodes", {std::ssize(starts), -1});
  require(all_below(starts, walker.n_nodes()), "a node is out of range");
  require(nodes.shape[1] > 0, "a walk has at least one node");
  const WalkJob job = {starts,     first_number,
                       key,        nodes.shape[1],
                       nodes.data, span_of<int64_t>(lengths, "lengths", starts.size()).data()};
  const py::gil_scoped_release unlocked;
  walker.walk(job);
}

void count_visits(py::handle node_array, py::handle count_array) {
  const auto nodes = span_of<const int32_t>(node_array, "nodes");
  const auto counts = span_of<int64_t>(count_array, "counts");
  const py::gil_scoped_release unlocked;
  require(all_below(nodes, std::ssize(counts)), "a node is out of range");
  for (const int32_t node : nodes) ++counts[node];
}

}  // namespace

void bind_graph(py::module_& module) {
  py::class_<Walker>(module, "Walker").def(py::init(&make_walker)).def("walk", &walk);
  module.def("count_visits", &count_visits);
}

}  // namespace vsm::graph
