// The part of BridgeStan's C interface that nutpie calls, over a model that CmdStan compiled.
// BridgeStan's own sources are in no package: it downloads them when it is first used.

#include <algorithm>
#include <cstring>
#include <exception>
#include <memory>
#include <sstream>
#include <stan/io/json/json_data.hpp>
#include <stan/math/rev/core.hpp>
#include <stan/model/model_base.hpp>
#include <string>
#include <vector>

stan::model::model_base& new_model(stan::io::var_context& data, unsigned seed, std::ostream* log);

namespace {

using Model = stan::model::model_base;

const char* joined(const std::vector<std::string>& names) {
  thread_local std::string text;
  text.clear();
  for (const std::string& name : names) {
    text += (text.empty() ? "" : ",") + name;
  }
  return text.c_str();
}

std::vector<std::string> names_of(const Model* model, bool transformed, bool generated) {
  std::vector<std::string> names;
  model->constrained_param_names(names, transformed, generated);
  return names;
}

}  // namespace

extern "C" {

int bs_major_version = 2;
int bs_minor_version = 7;
int bs_patch_version = 0;

Model* bs_model_construct(const char* json, unsigned seed, char** /*error*/) {
  std::istringstream text(json);
  stan::json::json_data data(text);
  return &new_model(data, seed, nullptr);
}
void bs_model_destruct(Model* model) { delete model; }
stan::rng_t* bs_rng_construct(unsigned seed, char** /*error*/) { return new stan::rng_t(seed); }
void bs_rng_destruct(stan::rng_t* rng) { delete rng; }
void bs_free_error_msg(char* error) { free(error); }
const char* bs_name(const Model* /*model*/) { return "model"; }
const char* bs_model_info(const Model* /*model*/) { return "STAN_THREADS=true"; }
int bs_param_unc_num(const Model* model) { return model->num_params_r(); }

int bs_param_num(const Model* model, bool transformed, bool generated) {
  return names_of(model, transformed, generated).size();
}

const char* bs_param_names(const Model* model, bool transformed, bool generated) {
  return joined(names_of(model, transformed, generated));
}

const char* bs_param_unc_names(const Model* model) {
  std::vector<std::string> names;
  model->unconstrained_param_names(names, false, false);
  return joined(names);
}

int bs_param_constrain(const Model* model, bool transformed, bool generated, const double* position,
                       double* values, stan::rng_t* rng, char** /*error*/) {
  Eigen::VectorXd from = Eigen::VectorXd::Map(position, model->num_params_r());
  Eigen::VectorXd to;
  model->write_array(*rng, from, to, transformed, generated);
  std::copy_n(to.data(), to.size(), values);
  return 0;
}

int bs_log_density_gradient(const Model* model, bool /*propto*/, bool /*jacobian*/,
                            const double* position, double* log_density, double* gradient,
                            char** error) {
  thread_local const stan::math::ChainableStack tape;
  const stan::math::nested_rev_autodiff nested;
  std::vector<stan::math::var> at(position, position + model->num_params_r());
  std::vector<int> none;
  try {
    stan::math::var result = model->log_prob_propto_jacobian(at, none, nullptr);
    result.grad();
    *log_density = result.val();
  } catch (const std::exception& cause) {
    *error = strdup(cause.what());
    return -1;
  }
  std::transform(at.begin(), at.end(), gradient, [](const auto& each) { return each.adj(); });
  return 0;
}

// They must exist, and nutpie does not use them.
int bs_set_print_callback() { return 0; }
int bs_param_unconstrain() { return -1; }
int bs_param_unconstrain_json() { return -1; }
int bs_log_density() { return -1; }
int bs_log_density_hessian() { return -1; }
int bs_log_density_hessian_vector_product() { return -1; }
}
