// Where the operator is, and keeping that up to date.

const POLL_MILLISECONDS = 1000,
  BUSY_POLL_MILLISECONDS = 100;
// Each view gives what it depends on (`key`), so that it is drawn again only when that changes.
const VIEWS = {
  answer: answerTab,
  history: historyTab,
  instrument: instrumentTab,
  spot: pastSpot,
  shots: shotsOfSpot,
  labels: labelsInForce,
  verdict: verdictView,
  licences: licencesView,
};
// A place is a view, its arguments, how far it is scrolled, and the place to go `back` to.
const TABS = {
  answer: { view: "answer" },
  history: { view: "history" },
  instrument: { view: "instrument" },
};
const main = document.querySelector("main"),
  problem = document.getElementById("problem"),
  banner = document.getElementById("banner");
let place = TABS.answer,
  shown = null,
  state = null,
  drawnKey = null,
  drawings = 0,
  poll = 0;

// By a row as well as by pixels, since new rows come in above the ones being read.
function scrolledTo() {
  const top = main.scrollTop,
    rows = top > 0 ? [...main.querySelectorAll("[data-anchor]")] : [];
  const row = rows.find((node) => node.offsetTop >= top);
  return row ? { top, anchor: row.dataset.anchor, offset: row.offsetTop - top } : { top };
}

function scrollBack({ top = 0, anchor, offset } = {}) {
  const row = anchor && main.querySelector(`[data-anchor="${anchor}"]`);
  main.scrollTop = row ? row.offsetTop - offset : top;
}

async function draw() {
  if (!state) return;
  showBanner();
  const here = place,
    view = VIEWS[here.view],
    key = JSON.stringify([view.key(state)]);
  if (here === shown && key === drawnKey) return;
  const drawing = ++drawings;
  drawnKey = null;
  const children = await view.draw(state, here);
  if (drawing !== drawings || here !== place) return;
  if (shown) shown.scroll = scrolledTo();
  fill(main, children);
  scrollBack(here.scroll);
  [shown, drawnKey] = [here, key];
  let tab = here;
  while (tab.back) tab = tab.back;
  for (const name of Object.keys(TABS)) {
    const node = document.getElementById(`tab-${name}`);
    if (name === tab.view) node.setAttribute("aria-current", "page");
    else node.removeAttribute("aria-current");
  }
}

function showBanner() {
  const { gathering, status } = state,
    checking = gathering && place !== TABS.answer,
    learning = status && status.adapting && place !== TABS.instrument;
  banner.hidden = !checking && !learning;
  fill(
    banner,
    checking ? gatheringBanner(state) : [learning && "Learning… You can go on shooting."],
  );
  banner.className = checking ? "flagged" : "";
  banner.onclick = () => go(checking ? TABS.answer : TABS.instrument);
}

function go(to) {
  place = to;
  drawnKey = null;
  return draw();
}

// Android calls this for its back button, and leaves the app if it returns false.
function goBack() {
  if (!dialog.hidden) closeDialog();
  else if (place === TABS.answer) return false;
  else if (place === TABS.history && chosenSpots) {
    endChoosing();
    draw();
  } else go(place.back || TABS.answer);
  return true;
}

function showProblem(text) {
  problem.hidden = !text;
  if (!text || problem.said === text) return;
  problem.said = text;
  fill(problem, [
    element("strong", "Nothing can be answered"),
    " ",
    sentence(text),
    reportButton(),
  ]);
}

// Asking for the state is also what makes the app look at the watched folder.
async function refresh() {
  clearTimeout(poll);
  try {
    const before = state && state.latest;
    state = await ask("state");
    showProblem(state.problem);
    if (state.news.notice) tell("Done", state.news.notice);
    if (state.news.failure) tell("That did not work", state.news.failure);
    // A new answer is read from its top, where its warnings are.
    if (before && state.latest && state.latest.id !== before.id) {
      TABS.answer.scroll = {};
      if (shown === TABS.answer) main.scrollTop = 0;
    }
    await ("opened" in state.news ? go(TABS.answer) : draw());
  } catch (error) {
    showProblem(error.message);
  }
  clearTimeout(poll);
  const busy = state && !state.problem && (state.more || state.status.inbox > 0);
  if (!document.hidden)
    poll = setTimeout(refresh, busy ? BUSY_POLL_MILLISECONDS : POLL_MILLISECONDS);
}

for (const name of Object.keys(TABS)) {
  document.getElementById(`tab-${name}`).onclick = () => {
    if (place === TABS[name]) main.scrollTop = 0;
    go(TABS[name]).catch((error) => showProblem(error.message));
  };
}
window.addEventListener("error", ({ message, lineno }) =>
  ask("page_error", { error: `${message}, line ${lineno}` }),
);
document.addEventListener("visibilitychange", refresh);
// The keyboard changes only the height, and the spectrum depends only on the width.
let width = innerWidth;
window.addEventListener("resize", () => {
  if (width !== innerWidth) go(place);
  width = innerWidth;
});
refresh();
