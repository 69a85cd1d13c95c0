#include "model/xnnpack_calls.h"

#include <dlfcn.h>

#include <cstdint>
#include <cstring>

namespace libsadapt {

thread_local Unchanged unchanged_since_last_run = Unchanged::kNothing;

namespace {

// From xnnpack.h, which the wheel does not bring.
constexpr int kSuccess = 0;
constexpr uint32_t kBasicProfiling = 8;

template <typename Function>
Function* original(Function*, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int xnn_reshape_runtime(void* runtime) {
  static const auto reshape = original(xnn_reshape_runtime, __func__);
  return unchanged_since_last_run >= Unchanged::kShapes ? kSuccess : reshape(runtime);
}

int xnn_setup_runtime_v2(void* runtime, size_t count, const void* values) {
  static const auto set_up = original(xnn_setup_runtime_v2, __func__);
  const bool needed = unchanged_since_last_run < Unchanged::kShapesAndMemory;
  return needed ? set_up(runtime, count, values) : kSuccess;
}

int xnn_create_runtime_v4(void* graph, void* weights, void* workspace, void* pool, uint32_t flags,
                          void* created) {
  static const auto create = original(xnn_create_runtime_v4, __func__);
  return create(graph, weights, workspace, pool, flags & ~kBasicProfiling, created);
}

// No operator was timed.
int xnn_get_runtime_profiling_info(void*, int, size_t size, void* value, size_t* needed) {
  if (size > 0) std::memset(value, 0, size);
  if (needed) *needed = 0;
  return kSuccess;
}
}
#pragma GCC visibility pop

}  // namespace libsadapt
