#include "model/method.h"

#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor.h>
#include <executorch/extension/threadpool/threadpool_guard.h>

#include <algorithm>

#include "base/error.h"
#include "model/xnnpack_calls.h"

namespace libsadapt {
namespace {

namespace et = executorch::runtime;
using executorch::extension::Module;
using executorch::extension::TensorPtr;

// `Module::execute` looks the method up and allocates its result on every call.
class OpenModule : public Module {
 public:
  using Module::Module;
  et::Method& loaded(const std::string& name) { return *methods_.at(name).method; }
};

}  // namespace

struct Method::Loaded {
  std::string subject;
  OpenModule module;
  et::Method* method = nullptr;
  std::vector<TensorPtr> inputs;
  std::vector<size_t> output_sizes;
  // The inputs and outputs of the last run.
  std::vector<const float*> memory;

  Loaded(const std::string& program, const char* name)
      : subject(program + ": " + name), module(program, Module::LoadMode::Mmap) {}

  void check(et::Error error, const char* action) const {
    if (error == et::Error::Ok) return;
    throw Error(subject + " could not " + action + " (ExecuTorch error " +
                std::to_string(static_cast<int>(error)) + ")");
  }

  void check_shape(bool fits) const {
    if (!fits) throw Error(subject + " has other shapes than the manifest says");
  }

  void check_tensor(const et::Result<et::TensorInfo>& tensor, size_t floats) const {
    check_shape(tensor.ok() && tensor->scalar_type() == executorch::aten::ScalarType::Float &&
                tensor->nbytes() == floats * sizeof(float));
  }
};

Method::Method(const std::string& program, const char* name, const std::vector<size_t>& input_sizes,
               const std::vector<size_t>& output_sizes)
    : loaded_(std::make_unique<Loaded>(program, name)) {
  // A pool would double the processor time of work this small.
  const executorch::extension::threadpool::NoThreadPoolGuard one_thread;
  loaded_->check(loaded_->module.load(et::Program::Verification::InternalConsistency), "be read");
  loaded_->check(loaded_->module.load_method(name), "be loaded");
  loaded_->method = &loaded_->module.loaded(name);
  loaded_->output_sizes = output_sizes;

  const et::MethodMeta meta = loaded_->method->method_meta();
  loaded_->check_shape(meta.num_inputs() == input_sizes.size() &&
                       meta.num_outputs() == output_sizes.size());
  for (size_t i = 0; i < input_sizes.size(); ++i) {
    const auto tensor = meta.input_tensor_meta(i);
    loaded_->check_tensor(tensor, input_sizes[i]);
    static float unset;
    loaded_->inputs.push_back(
        executorch::extension::from_blob(&unset, {tensor->sizes().begin(), tensor->sizes().end()}));
  }
  for (size_t i = 0; i < output_sizes.size(); ++i) {
    loaded_->check_tensor(meta.output_tensor_meta(i), output_sizes[i]);
  }
}

Method::~Method() = default;

void Method::run(std::initializer_list<const float*> inputs,
                 std::initializer_list<float*> outputs) {
  et::Method& method = *loaded_->method;
  size_t index = 0;
  for (const float* input : inputs) {
    const TensorPtr& tensor = loaded_->inputs[index];
    tensor->unsafeGetTensorImpl()->set_data(const_cast<float*>(input));
    loaded_->check(method.set_input(*tensor, index++), "take its input");
  }
  index = 0;
  for (float* output : outputs) {
    const size_t bytes = loaded_->output_sizes[index] * sizeof(float);
    loaded_->check(method.set_output_data_ptr(output, bytes, index++), "place its output");
  }
  std::vector<const float*>& memory = loaded_->memory;
  if (!memory.empty()) {
    const bool same = std::equal(inputs.begin(), inputs.end(), memory.begin()) &&
                      std::equal(outputs.begin(), outputs.end(), memory.begin() + inputs.size());
    unchanged_since_last_run = same ? Unchanged::kShapesAndMemory : Unchanged::kShapes;
  }
  const et::Error error = method.execute();
  unchanged_since_last_run = Unchanged::kNothing;
  memory.clear();
  loaded_->check(error, "run");
  memory.insert(memory.end(), inputs);
  memory.insert(memory.end(), outputs.begin(), outputs.end());
}

}  // namespace libsadapt
