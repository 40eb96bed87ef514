#pragma once

#include "core/kernels/records.h"

namespace ksdmon::core {

// sum_pairs for a diagonal or full diffusion matrix, which does not fold into weight and score.
void sum_matrix_pairs(const SteinKernel& kernel, const RecordFormat& format, RecordSpan rows,
                      RecordSpan columns, PairTable& table);

}  // namespace ksdmon::core
