// Ties search, filters, list and thread together.

const SEARCH_DELAY = 120;

const expectGold = threads.some((thread) => thread.gold);
const failures = threads.filter((thread) => thread.error !== undefined).length;
const state = { only: null, pattern: null, matching: threads, thread: linkedThread() };
const list = new ThreadList(byId("list"), showThread);
const predictedBars = { name: expectGold ? "predicted" : "", of: (thread) => thread };
const goldBars = { name: "gold", of: (thread) => thread.gold };
const chartSides = expectGold ? [predictedBars, goldBars] : [predictedBars];
const chart = new Chart(byId("chart"), chartSides, (label) => {
  state.only = state.only === label ? null : label;
  refresh();
});

function linkedThread() {
  return threads[location.hash.slice(1) - 1];
}

// Words, or "phrases in quotes", as literal patterns in which any apostrophe or spacing will do.
function searchTerms(query) {
  const terms = query.replace(/[“”]/g, '"').match(/"[^"]+"|[^\s"]+/g) ?? [];
  return terms
    .map((term) => term.replaceAll('"', "").trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"))
    .filter(Boolean)
    .map((term) => term.replace(/['’]/g, "['’]").replace(/\s+/g, "\\s+"));
}

function mentions(thread, term) {
  const found = (text) => text && term.test(text);
  const summarises = (side) => side?.summaries.some(([, text]) => found(text));
  return (
    [thread.question, thread.context, thread.id, thread.error].some(found) ||
    thread.answers.some(found) ||
    summarises(thread) ||
    summarises(thread.gold) ||
    thread.sources?.some(([id]) => found(id))
  );
}

function search() {
  const sources = searchTerms(byId("search").value);
  const terms = sources.map((source) => new RegExp(source, "iu"));
  state.pattern = sources.length ? new RegExp(sources.join("|"), "giu") : null;
  state.matching = threads.filter((thread) => terms.every((term) => mentions(thread, term)));
  refresh();
}

function refresh() {
  const { only, matching, pattern } = state;
  const failedOnly = byId("failed").checked;
  const shown = matching.filter(
    (thread) =>
      (only === null || thread.labels.has(only) || thread.gold?.labels.has(only)) &&
      (!failedOnly || thread.error !== undefined),
  );
  const filtered = only !== null || pattern !== null || failedOnly;
  byId("count").textContent =
    (filtered ? `${shown.length.toLocaleString("en")} of ` : "") + plural(threads.length, "thread");
  byId("clear").hidden = !filtered;
  byId("scope").textContent = pattern ? "Search results" : "Threads";
  chart.show(matching, only);
  list.show(shown, state.thread);
}

function showThread(thread) {
  state.thread = thread;
  const empty = element("p", "notice", "No thread matches. Try fewer words or another filter.");
  byId("thread").replaceChildren(thread ? threadView(thread, { ...state, expectGold }) : empty);
  byId("thread").scrollTop = 0;
  if (thread) history.replaceState(null, "", `#${threads.indexOf(thread) + 1}`);
}

function showAll() {
  byId("search").value = "";
  byId("failed").checked = false;
  state.only = null;
  search();
}

let searchTimer;
byId("search").addEventListener("input", () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(search, SEARCH_DELAY);
});
byId("failed").addEventListener("change", refresh);
byId("clear").addEventListener("click", () => {
  showAll();
  byId("list").focus();
});
addEventListener("hashchange", () => {
  state.thread = linkedThread();
  showAll();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});

byId("totals").textContent = totalsText(failures);
byId("failed-filter").hidden = !failures;
search();
