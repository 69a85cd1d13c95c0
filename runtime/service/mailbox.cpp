#include "service/mailbox.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

namespace libsadapt {
namespace {

constexpr size_t kMostClients = 8;
constexpr double kPollSeconds = 0.2, kReplySeconds = 300;
// Enough for a page of any reply. A larger frame makes the file grow.
constexpr off_t kRoomBytes = 4 << 20;
constexpr uint64_t kLargestReply = 32 << 20;

enum Turn : uint64_t { kNobody, kAsked, kReplied };

// The file begins with this, and a frame follows.
struct Envelope {
  uint64_t turn, client, bytes;
  // The process that is asked. A request to an earlier one must not be carried out now.
  int64_t runtime;
};

std::string exchange_path(const std::string& state) {
  return StateFolder::requests(state) + "/exchange";
}

Envelope envelope_in(const File& file) {
  Envelope envelope{};
  if (file.size() >= sizeof envelope) file.read_at(0, &envelope, sizeof envelope);
  return envelope;
}

// The envelope goes last, and closing the file wakes the other side.
void post(const std::string& state, Envelope envelope, std::string_view frame) {
  const File file(exchange_path(state), O_WRONLY);
  envelope.bytes = frame.size();
  file.write_at(sizeof envelope, frame);
  file.write_at(0, {reinterpret_cast<const char*>(&envelope), sizeof envelope});
}

}  // namespace

void open_mailbox(const std::string& state) {
  const File file(exchange_path(state), O_WRONLY | O_CREAT);
  // So that it works on a full disk too. On one that is full already, it has the room that it had.
  posix_fallocate(file.descriptor(), 0, kRoomBytes);
  // After a reboot the same number may have come round, but the client that asked has gone.
  if (flock(file.descriptor(), LOCK_EX | LOCK_NB) == 0 && file.size() >= sizeof(Envelope)) {
    file.write_at(0, std::string(sizeof(Envelope), '\0'));
  }
}

bool reply_by_mailbox(Service& service, Clients& clients) {
  const std::string& state = service.options.state;
  const File file = File::for_reading(exchange_path(state));
  Envelope envelope = envelope_in(file);
  if (envelope.turn != kAsked) return false;
  auto client = std::find_if(clients.begin(), clients.end(),
                             [&](const auto& each) { return each.first == envelope.client; });
  if (client == clients.end()) client = clients.emplace(client, envelope.client, Client());
  clients.splice(clients.begin(), clients, client);
  if (clients.size() > kMostClients) clients.pop_back();
  std::string reply;
  try {
    // From outside our pid namespace we have no number.
    require(envelope.runtime == getpid() || envelope.runtime == 0, "the runtime was restarted");
    // Reading the envelope has left the file at the frame.
    Frame frame;
    require(frame.read(file.descriptor()), "an empty request");
    reply = reply_to(service, client->second, frame);
  } catch (const Error& error) {
    reply = error_frame(error.what());
  }
  envelope.turn = kReplied;
  try {
    post(state, envelope, reply);
  } catch (const Error& error) {
    post(state, envelope, error_frame(error.what()));
  }
  return true;
}

void attach(const std::string& state) {
  const std::optional<pid_t> runtime = StateFolder::holder(state);
  if (!runtime) throw NotRunning(state);
  const uint64_t client = uint64_t(std::time(nullptr)) << 24 | getpid();
  Wakeup wakeup;
  wakeup.watch(StateFolder::requests(state));
  const auto await = [&](const auto& ready) {
    for (const Stopwatch waited; !ready(); wakeup.wait(kPollSeconds)) {
      if (waited.seconds() > kReplySeconds) {
        throw Error(state + ": the runtime does not reply; stop it and start it again");
      }
      if (StateFolder::holder(state) == runtime) continue;
      if (ready()) return;
      throw NotRunning(state);
    }
  };
  await([&] { return exists(exchange_path(state)); });
  for (Frame frame; frame.read(STDIN_FILENO);) {
    std::string reply;
    {
      // For writing, so that its closing wakes the next in turn.
      const File file(exchange_path(state), O_RDWR);
      await([&] { return flock(file.descriptor(), LOCK_EX | LOCK_NB) == 0; });
      // The last client may have died while it waited.
      const auto answered = [&] { return envelope_in(file).turn != kAsked; };
      await(answered);
      post(state, {kAsked, client, 0, *runtime}, encode_frame(frame.json(), frame.data()));
      await(answered);
      reply.resize(std::min(envelope_in(file).bytes, kLargestReply));
      file.read_at(sizeof(Envelope), reply.data(), reply.size());
      flock(file.descriptor(), LOCK_UN);
    }
    write_all(STDOUT_FILENO, reply, "the output");
  }
}

}  // namespace libsadapt
