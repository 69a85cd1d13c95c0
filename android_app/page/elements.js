// Building the page. Strings only ever become text nodes, so no name or label can be markup.

function element(tagAndClasses, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const node = document.createElement(tag);
  node.className = classes.join(" ");
  return fill(node, children);
}

function fill(node, children) {
  node.textContent = "";
  node.append(...children.filter(Boolean));
  return node;
}

function named(text) {
  return element("span.name", text);
}

// `action` may be slow, so the button takes no second tap until it is done.
function button(kind, text, action) {
  const node = element("button" + kind, ...[].concat(text));
  let working = false;
  node.onclick = async () => {
    if (working) return;
    working = true;
    try {
      await action();
    } catch (error) {
      tell("That did not work", sentence(error.message));
    }
    working = false;
  };
  return node;
}

function warning(title, text) {
  return element("div.warning", element("strong", title), text);
}

const dialog = document.getElementById("dialog");

function openDialog(title, ...children) {
  fill(dialog, [element("h2", ...[].concat(title)), ...children]);
  dialog.hidden = false;
  dialog.scrollTop = 0;
  document.getElementById("app").setAttribute("aria-hidden", "true");
}

function closeDialog() {
  dialog.hidden = true;
  fill(dialog, []);
  document.getElementById("app").removeAttribute("aria-hidden");
}

function tell(title, text) {
  openDialog(title, element("p", text), button(".main", "OK", closeDialog));
}

function confirmFirst(title, text, verb, action) {
  const proceed = () => {
    closeDialog();
    return action();
  };
  // Cancel is first, where a second tap on the button that led here would do no harm.
  const choices = element(
    "div.pair",
    button("", "Cancel", closeDialog),
    button(".main", verb, proceed),
  );
  openDialog(title, element("p", text), choices);
}

function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.)]$/.test(text) ? "" : ".");
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function when(time) {
  const parts = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };
  const date = new Date(time);
  if (date.getFullYear() !== new Date().getFullYear()) parts.year = "numeric";
  return date.toLocaleString(undefined, parts);
}
