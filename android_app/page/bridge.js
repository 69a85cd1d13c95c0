// Requests to the app's Java. Android 8 shipped Chrome 58, so the page keeps to ES2017.

const awaited = new Map();
// A reloaded page must not take a reply that was meant for the one before.
let lastTicket = Math.floor(Math.random() * 1e9);

function ask(op, fields) {
  return new Promise((resolve, reject) => {
    awaited.set(++lastTicket, { resolve, reject });
    android.send(lastTicket, JSON.stringify(Object.assign({ op }, fields)));
  });
}

// Java calls this with each reply.
function receive(ticket, reply) {
  const request = awaited.get(ticket);
  if (!awaited.delete(ticket)) return;
  // A refused file's answer has an error of its own, and is no failure.
  if ("error" in reply && !("status" in reply)) request.reject(new Error(reply.error));
  else request.resolve(reply);
}
