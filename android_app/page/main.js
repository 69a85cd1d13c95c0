// Where the operator is, and keeping that up to date.

const POLL_MILLISECONDS = 1000,
  TABS = ["answer", "history", "instrument"];
const main = document.querySelector("main"),
  problem = document.getElementById("problem");
let place = { view: "answer", tab: "answer" };
let state = null,
  drawnKey = null,
  drawings = 0,
  poll = 0;

async function draw() {
  if (!state) return;
  const view = VIEWS[place.view],
    key = JSON.stringify([place, view.key(state)]);
  if (key === drawnKey) return;
  const drawing = ++drawings;
  drawnKey = null;
  const children = await view.draw(state, place);
  if (drawing !== drawings) return;
  const scrolled = main.scrollTop;
  fill(main, children).scrollTop = scrolled;
  drawnKey = key;
  for (const tab of TABS) {
    const node = document.getElementById(`tab-${tab}`);
    if (tab === place.tab) node.setAttribute("aria-current", "page");
    else node.removeAttribute("aria-current");
  }
}

function redraw() {
  drawnKey = null;
  return draw();
}

async function go(to) {
  const scroll = to.scroll || 0;
  place.scroll = main.scrollTop;
  place = to;
  await redraw();
  main.scrollTop = scroll;
}

// Android calls this for its back button, and leaves the app if it returns false.
function goBack() {
  if (!dialog.hidden) closeDialog();
  else if (place.view === "answer") return false;
  else go(place.back || { view: "answer", tab: "answer" });
  return true;
}

function showProblem(text) {
  problem.hidden = !text;
  if (text) fill(problem, [element("strong", "Nothing can be answered"), sentence(text)]);
}

// Asking for the state is also what makes the app look at the watched folder.
async function refresh() {
  clearTimeout(poll);
  try {
    state = await ask("state");
    showProblem(state.problem);
    if (state.news.notice) tell("Done", state.news.notice);
    if (state.news.failure) tell("That did not work", state.news.failure);
    await ("opened" in state.news ? go({ view: "answer", tab: "answer" }) : draw());
  } catch (error) {
    showProblem(error.message);
  }
  clearTimeout(poll);
  if (!document.hidden) poll = setTimeout(refresh, state && state.busy ? 0 : POLL_MILLISECONDS);
}

for (const tab of TABS) {
  document.getElementById(`tab-${tab}`).onclick = () => go({ view: tab, tab });
}
document.addEventListener("visibilitychange", refresh);
window.addEventListener("resize", redraw);
refresh();
