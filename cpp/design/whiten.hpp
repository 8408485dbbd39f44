// Chooses a design's coordinates from its rows, and finds its exactly collinear columns.
#pragma once

#include "design/design.hpp"
#include "engine/table.hpp"

namespace wilks::design {

enum class Basis {
  natural,  // the coefficients themselves
  scaled,   // each slope keeps a coordinate of its own, as a prior with a kink needs
  whitened,
};

// The design must still have its coefficients as coordinates. Rows count as they do in the table.
// `precision` is roughly that of a prior on each slope, or zero; with one, no columns are collinear.
void choose_coordinates(Design& design, const engine::Table& table, Basis basis, double precision,
                        int threads);

}  // namespace wilks::design
