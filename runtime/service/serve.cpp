#include "service/serve.h"

#include <unistd.h>

#include "service/mailbox.h"

namespace libsadapt {

void serve(Service& service) {
  Wakeup wakeup(service.options.detach ? -1 : STDIN_FILENO);
  if (service.state) {
    open_mailbox(service.options.state);
    wakeup.watch(StateFolder::requests(service.options.state));
  }
  if (service.inbox) wakeup.watch(service.options.inbox);
  Client piped;
  Clients attached;
  WakeLock wake_lock;
  Frame frame;

  while (!service.stopping) {
    const bool asked = service.state && reply_by_mailbox(service, attached);
    if (service.stopping) return;
    const bool answered = service.work_on_inbox();
    const double sleep = service.scheduler.work(wakeup);
    // An app, or whatever else holds the pipe, looks after its own power.
    wake_lock.hold(service.options.detach && service.scheduler.adapting());
    if (sleep > 0 && !asked && !answered) service.store.database.tidy();
    if (!wakeup.wait(asked || answered ? 0 : sleep).input) continue;
    try {
      if (!frame.read(STDIN_FILENO)) return;
    } catch (const Error& error) {
      write_all(STDOUT_FILENO, error_frame(error.what()), "the output");
      throw;
    }
    write_all(STDOUT_FILENO, reply_to(service, piped, frame), "the output");
  }
}

}  // namespace libsadapt
