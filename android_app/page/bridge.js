// Requests to the app's Java. Android 8 shipped Chrome 58, so the page keeps to ES2017.

const MOST_ENTRIES = 1000;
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
  if ("error" in reply) request.reject(new Error(reply.error));
  else request.resolve(reply);
}

// A button's action that makes a request, and then shows what came of it.
function order(op, fields) {
  return async () => {
    await ask(op, fields);
    await refresh();
  };
}

async function log(query) {
  return (await ask("log", query)).entries;
}

// How many `spots` fit, how many of those are `warned`, their `materials`, and the `refused` files.
function countSpots(query) {
  return ask("log", Object.assign({ count: true, after: 0 }, query));
}

// Up to `count` entries before an id, newest first. The runtime may give fewer at a time.
async function pagedLog(query, before, count) {
  const entries = [];
  while (entries.length < count) {
    const page = await log(
      Object.assign({}, query, { before, limit: Math.min(count - entries.length, MOST_ENTRIES) }),
    );
    if (page.length === 0) break;
    entries.push(...page);
    before = page[page.length - 1].id;
  }
  return entries;
}

// Whatever happens in the runtime is an entry in its log.
function newestId({ status }) {
  return status && status.log.last_id;
}
