// The protocol, carried through one file at which clients take turns. Android denies a shell's
// FIFOs and sockets in /data/local/tmp, and the runtime opens no port.
#pragma once

#include <list>

#include "service/requests/request.h"

namespace libsadapt {

// The last to ask comes first.
using Clients = std::list<std::pair<uint64_t, Client>>;

// The runtime's side. The second is false if no request was waiting.
void open_mailbox(const std::string& state);
bool reply_by_mailbox(Service& service, Clients& clients);

// The client's side: passes frames between the standard streams and the runtime that holds
// `state`. Throws NotRunning if there is none, or it dies.
void attach(const std::string& state);

}  // namespace libsadapt
