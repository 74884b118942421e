// Matching row i of one matrix with row i of another, by a softmax over their batch's cosines.
#pragma once

#include "nn/job.h"

namespace vsm::nn {

// Scales a row to length 1, and returns the factor. A row of zeros stays as it is.
template <typename Team>
VSM_BODY float scale_to_unit(const float* row, int64_t dim, float* unit, const Team& team) {
  typename Team::Value squares = {};
  team.each(dim, [&](auto at) { squares += at.load(row) * at.load(row); });
  const float sum = team.sum(squares);
  const float factor = sum == 0 ? 0 : 1 / team.sqrt(sum);
  team.each(dim, [&](auto at) { at.store(unit, factor * at.load(row)); });
  return factor;
}

struct UnitRows : Job {
  int64_t dim;
  const float* inputs;
  float *units, *factors;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    const float factor = scale_to_unit(inputs + i * dim, dim, units + i * dim, team);
    team.once([&] { factors[i] = factor; });
  }
};

struct UnitRowsGradient : Job {
  int64_t dim;
  const float *units, *factors, *to_units;
  float* to_inputs;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    const float *const unit = units + i * dim, *const gradient = to_units + i * dim;
    typename Team::Value products = {};
    team.each(dim, [&](auto at) { products += at.load(unit) * at.load(gradient); });
    const float along = team.sum(products);
    team.each(dim, [&](auto at) {
      at.store(to_inputs + i * dim, factors[i] * (at.load(gradient) - along * at.load(unit)));
    });
  }
};

// Replaces each cosine of a square matrix by exp(scale * cosine), and sums the rows. Cosines are
// bounded, so no maximum is taken off, and the same powers serve the softmax down the columns.
struct ExponentiateCosines : Job {
  static constexpr float kLargestScale = 40;

  float scale;
  float *cosines, *row_sums;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    float* const row = cosines + i * rows;
    typename Team::Value total = {};
    team.each(rows, [&](auto at) {
      const typename Team::Value power = at.inside(team.exp(scale * at.load(row)), 0);
      at.store(row, power);
      total += power;
    });
    const float sum = team.sum(total);
    team.once([&] { row_sums[i] = sum; });
  }
};

// Pair i's loss is the cross-entropy of entry (i, i) in its row, plus that in its column. The
// powers are replaced by the gradient of all the losses with respect to the cosines.
struct MatchingLoss : Job {
  float scale;
  float* powers;
  const float *row_sums, *column_sums;
  float* losses;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    float* const row = powers + i * rows;
    const float own = row[i], row_factor = scale / row_sums[i];
    team.sync();  // Every member has read it before one overwrites it.
    team.each(rows, [&](auto at) {
      at.store(row, at.load(row) * (row_factor + scale / at.inside(at.load(column_sums), 1)));
    });
    team.sync();
    team.once([&] {
      row[i] -= 2 * scale;
      losses[i] = team.log(row_sums[i] / own) + team.log(column_sums[i] / own);
    });
  }
};

}  // namespace vsm::nn
