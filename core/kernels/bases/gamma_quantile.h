#pragma once

namespace ksdmon::core {

double gamma_quantile(double shape, double probability);

}  // namespace ksdmon::core
