// Building the page. Strings only ever become text nodes, so no name or label can be markup.

function element(tagAndClasses, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const node = document.createElement(tag);
  node.className = classes.join(" ");
  return fill(node, children);
}

// A child that is there already is left in its place, and so keeps the focus.
function fill(node, children) {
  const wanted = children.filter(Boolean),
    kept = new Set(wanted);
  for (const child of [...node.childNodes]) if (!kept.has(child)) child.remove();
  let next = node.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else node.insertBefore(child instanceof Node ? child : new Text(child), next);
  }
  return node;
}

function named(text) {
  return text && element("span.name", text);
}

// `action` may be slow, so the button takes no second tap until it is done.
function button(kind, text, action) {
  const node = element("button" + kind, ...[].concat(text));
  let working = false;
  node.onclick = async () => {
    if (working) return;
    working = true;
    node.setAttribute("aria-busy", "true");
    try {
      await action();
    } catch (error) {
      tell("That did not work", sentence(error.message));
    }
    working = false;
    node.removeAttribute("aria-busy");
  };
  return node;
}

function toggle(text, on, changed) {
  const node = button("", text, () => {
    node.setAttribute("aria-pressed", (on = !on));
    return changed(on);
  });
  node.setAttribute("aria-pressed", on);
  return node;
}

function field(title, value, maxLength = 100) {
  const input = Object.assign(element("input"), { value, maxLength, autocomplete: "off" });
  return Object.assign(element("label", title, input), { input });
}

function table(titles, ...bodies) {
  const head = element("tr", ...titles.map((title) => element("th", title)));
  return element("table", element("thead", head), ...bodies);
}

function warning(title, ...text) {
  return element("div.warning", element("strong", ...[].concat(title)), " ", ...text);
}

function details(...text) {
  return element("details", element("summary", "Details"), element("p.small", ...text));
}

const dialog = document.getElementById("dialog"),
  DOUBLE_TAP_MILLISECONDS = 600;

// The second half of a double tap must not press what has just appeared under the finger.
function disarm(node) {
  node.style.pointerEvents = "none";
  clearTimeout(node.rearming);
  node.rearming = setTimeout(() => (node.style.pointerEvents = ""), DOUBLE_TAP_MILLISECONDS);
}

function openDialog(title, parts, ...buttons) {
  const bar = element("div.pair", ...buttons);
  fill(dialog, [element("section", element("h2", ...[].concat(title)), ...parts), bar]);
  disarm(bar);
  dialog.hidden = false;
  document.getElementById("app").setAttribute("aria-hidden", "true");
}

function openForm(title, parts, proceed) {
  openDialog(title, parts, button("", "Cancel", closeDialog), proceed);
}

function closeDialog() {
  dialog.hidden = true;
  fill(dialog, []);
  const app = document.getElementById("app");
  app.removeAttribute("aria-hidden");
  disarm(app.querySelector("nav"));
}

function tell(title, ...text) {
  openDialog(title, [element("p", ...text)], button(".main", "OK", closeDialog));
}

function confirmFirst(title, text, verb, action) {
  const proceed = button(".main", verb, async () => {
    await action();
    if (dialog.contains(proceed)) closeDialog();
  });
  openForm(title, [element("p", ...[].concat(text))], proceed);
}

function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.)?]$/.test(text) ? "" : ".");
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function dated(time, parts) {
  const date = new Date(time);
  if (parts.day && date.getFullYear() !== new Date().getFullYear()) parts.year = "numeric";
  return date.toLocaleString(undefined, parts);
}

function when(time) {
  return dated(time, { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });
}

function day(time) {
  return dated(time, { weekday: "long", day: "numeric", month: "long" });
}

function clock(time) {
  return dated(time, { hour: "2-digit", minute: "2-digit" });
}
