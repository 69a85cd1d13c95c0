#include "core/adapter.h"

#include "core/dann.h"

namespace libsadapt {

std::unique_ptr<Adapter> make_adapter(const AdapterSettings& settings, Model& model,
                                      const Shelf& /*shelf*/) {
  if (settings.method == "none") return nullptr;
  if (settings.method == "dann") return make_dann(model, settings.ustm);
  throw Error("--adapt must be guarded, dann or none");
}

}  // namespace libsadapt
