// One client's shots on their way to the pipeline, and the rows of the reply.
#include "model/qualify.h"
#include "service/requests/request.h"

namespace libsadapt {

Json set_axis(const Request& request) {
  Service& service = request.service;
  request.client.axis.reset();
  if (request.client.open_spot == service.pipeline.open_spot()) service.close_spot();
  require(request.frame.data().size() % sizeof(double) == 0, "an axis is 8 bytes for each channel");
  auto axis = std::make_shared<Axis>(request.frame.data());
  axis->onto(service.model.front_end());
  request.client.axis = std::move(axis);
  return Json::object();
}

Json answer_rows(const Request& request) {
  Service& service = request.service;
  Client& client = request.client;
  require(client.greeted, kUpgradeClient);
  const Json& fields = request.fields;
  const RequestRows rows(request);
  Model& model = service.model;
  const bool per_spot = flag(fields, "spot"), more = flag(fields, "more");
  const bool frozen = flag(fields, "frozen"), features = flag(fields, "features");
  const bool prepared = flag(fields, "prepared"), explains = flag(fields, "explain");
  require(!prepared || rows.size() * model.front_end().bins() < kLargestData / 8,
          "too many rows to return their prepared spectra");
  service.clear_way_to_log();

  Json reply = {{"answers", Json::array()}, {"decisions", Json::array()}};
  if (explains) reply["reasons"] = Json::array();
  Answer unadapted;
  const auto give = [&](const Answer& answer, const RecordedShot& shot, const Tally* tally) {
    append_row(answer, tally, client.whole_rows, request.data);
    if (frozen) {
      const ActiveGeneration& initial = service.learnt.initial();
      if (answer.generation > 0) {
        answer_shot(model, {initial}, shot, unadapted);
      } else {
        unadapted = answer;
        unadapted.evidence.forget_monitors();
        qualify(model, initial.generation, unadapted);
      }
      append_row(unadapted, tally, client.whole_rows, request.data);
    }
    if (features) request.data += bytes_of(answer.features);
    if (prepared) request.data += bytes_of(answer.prepared);
    if (explains)
      reply["reasons"].push_back(reasons_for(model, service.learnt.generation(), answer));
  };
  const Listener listener{give, [&](const Json& entry) { reply["answers"].push_back(entry); },
                          [&](const Json& decision) { reply["decisions"].push_back(decision); }};

  const auto begins_spot = [&](size_t row) { return !per_spot && rows.position(row) <= 0; };
  if (client.open_spot != service.pipeline.open_spot()) {
    // Another client's is only logged.
    service.close_spot({{}, {}, listener.decided});
  } else if (begins_spot(0) || !service.pipeline.can_continue(rows.at(0, false), per_spot)) {
    service.close_spot(listener);
  }
  for (size_t row = 0; row < rows.size(); ++row) {
    const bool last = row + 1 < rows.size() ? begins_spot(row + 1) : !more;
    service.take(rows.at(row, service.store.on_storage()), {per_spot, last}, listener);
  }
  client.open_spot = service.pipeline.open_spot();
  return reply;
}

}  // namespace libsadapt
