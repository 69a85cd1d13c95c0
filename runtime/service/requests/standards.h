// The `standards`, `check` and `standardize` requests. Their shots may come in many requests, and
// wait in the store, so that one which is under way survives a kill.
#pragma once

#include "service/requests/request.h"
#include "service/service.h"

namespace libsadapt {

class StandardRequests {
 public:
  explicit StandardRequests(Service& service)
      : service_(service), model_(service.model), store_(service.store) {}

  Json list();
  Json check(const Request& request);
  Json standardize(const Request& request);

  // Its `purpose` and `standards`, or null.
  Json under_way() const;

 private:
  // Gives the standards once the last request has come, and until then null.
  Json gather(const Request& request, const char* purpose);
  void replace_standard(const Json& request, Json& standards, bool checks);
  size_t place_of(const Json& request, Json& standards, bool checks);
  void end_under_way();

  Service& service_;
  Model& model_;
  Store& store_;
};

}  // namespace libsadapt
