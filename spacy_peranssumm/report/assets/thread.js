// One thread: the question, the answers with their passages, and the summaries beside them.

const LONG_POST = { characters: 320, lines: 4 };
const shortNames = shortPseudonyms();

// With `only`, the answers, passages and summaries of other perspectives are left out, and
// `showAll` is the way to see them again.
function threadView(thread, { only = null, pattern = null, expectGold = false, showAll } = {}) {
  const sides = sidesOf(thread);
  const shown = labels.filter(
    (label) => (only ?? label) === label && sides.some((side) => side.labels.has(label)),
  );
  const cards = shown.map((label) => summaryCard(label, sides, pattern));
  const summaries = element(
    "aside",
    "summaries",
    element("h3", "", "Summaries ", element("span", "muted", "· choose a sentence for its source")),
    button("link skip", "Skip to the answers", () => focusOn(answers, "start")),
    fragment(cards),
  );
  const heading = threadHeading(thread, pattern);
  heading.append(...notices(thread, expectGold));
  const answers = answersView(thread, sides, { only, pattern, showAll });
  const kind = thread.gold ? "thread compared" : "thread";
  return element("article", kind, heading, cards.length && summaries, answers);
}

// A side's `places` give its answer for each row of the page, and `names` each answer's heading.
// Answers that only the gold has come last.
function sidesOf(thread) {
  const places = [...thread.answers.keys()];
  const names = places.map((answer) => `Answer ${answer + 1}`);
  const predicted = { ...thread, name: "predicted", title: "Predicted", places, names };
  if (!thread.gold) return [predicted];
  const gold = { answers: thread.answers, ...thread.gold, name: "gold", title: "Gold" };
  const rows = new Map(gold.partners.map((answer, row) => [answer, row]));
  const own = [...gold.answers.keys()];
  gold.places = [...gold.partners, ...own.filter((answer) => !rows.has(answer))];
  gold.names = own.map((answer) => names[rows.get(answer)] ?? `Gold answer ${answer + 1}`);
  return [predicted, gold];
}

function threadHeading(thread, pattern) {
  const name = thread.id === undefined ? "Thread" : `Thread ${thread.id}`;
  const facts = dotted(
    sourceLink(name, thread.url),
    thread.asker && element("span", "", "asked by ", writer(thread.asker)),
    plural(thread.answers.length, "answer"),
    missingReplies([thread]),
  );
  const post = element(
    "div",
    "opening",
    thread.question && userText("h2", "", markedText(thread.question, [], pattern)),
    thread.context && userText("p", "context", markedText(thread.context, [], pattern)),
  );
  return element("div", "question", element("p", "meta", ...facts), post, foldButton(post));
}

function foldButton(post) {
  const text = post.textContent;
  if (text.length <= LONG_POST.characters && text.split("\n").length <= LONG_POST.lines) return null;
  const toggle = () => {
    const isFolded = post.classList.toggle("folded");
    control.textContent = isFolded ? "Show the whole question" : "Fold the question";
    control.ariaExpanded = String(!isFolded);
  };
  const control = button("link fold", "", toggle);
  toggle();
  return control;
}

function missingReplies(among) {
  const counts = new Map();
  for (const [reason, count] of among.flatMap((thread) => Object.entries(thread.missing ?? {}))) {
    counts.set(reason, (counts.get(reason) ?? 0) + count);
  }
  const total = plural(sum([...counts.values()], Number), "reply", "replies");
  const reasons = [...counts].map(([reason, count]) => `${figure(count)} ${reason}`);
  const lead = element("strong", "", `${total} missing`);
  return counts.size && element("span", "", lead, ` (${reasons.join(", ")})`);
}

function* notices(thread, expectGold) {
  const notice = (text) => element("p", "notice", text);
  if (thread.error !== undefined) {
    const lead = element("strong", "", "Failed: ");
    yield element("p", "notice failed", lead, userText("span", "", thread.error));
  } else if (!thread.annotated) {
    if (!thread.mentions?.length) yield notice("This thread has not been annotated.");
  } else if (!thread.labels.size) yield notice("No perspective was found in this thread.");
  const { gold } = thread;
  if (expectGold && !gold) yield notice("This thread has no gold labels.");
  if (gold?.answers && (gold.partners.includes(null) || gold.answers.length !== gold.partners.length)) {
    yield notice("The gold has other answers. Only those in both are compared.");
  }
  const differences = differenceText(gold?.differences?.filter(([answer]) => answer === null));
  if (differences) yield notice(differences);
}

function differenceText(differences = []) {
  const words = { predicted: "only predicted", gold: "only in gold" };
  return differences.map(([, label, side]) => `${labelName(label)} ${words[side]}`).join(", ");
}

function sourceLink(name, url) {
  if (!url) return element("bdi", "", name);
  const link = element("a", "", element("bdi", "", name));
  return Object.assign(link, { href: url, target: "_blank", rel: "noopener noreferrer" });
}

// A pseudonym has a dozen digits. The page shows as many as tell its people apart.
function shortPseudonyms() {
  const all = new Set(threads.flatMap((thread) => [thread.asker, ...(thread.authors ?? [])]));
  const names = [...all].filter(Boolean).sort();
  const shortest = (name, index) => {
    let length = "person 1234".length;
    const isShared = (other) => other?.startsWith(name.slice(0, length));
    while (length < name.length && [names[index - 1], names[index + 1]].some(isShared)) length++;
    return length + 1 < name.length ? `${name.slice(0, length)}…` : name;
  };
  return new Map(names.map((name, index) => [name, shortest(name, index)]));
}

function writer(pseudonym) {
  return Object.assign(element("span", "writer", shortNames.get(pseudonym)), { title: pseudonym });
}

// Who wrote an answer, and which post it is.
function answerCredits(thread, answer) {
  const author = thread.authors?.[answer];
  const [id, url] = thread.sources?.[answer] ?? [];
  return [
    author && element("span", "", writer(author), author === thread.asker && " (the asker)"),
    (id || url) && sourceLink(id ? `post ${id}` : "source", url),
  ];
}

function answersView(thread, sides, { only, pattern, showAll }) {
  const marks = sides.map((side) => marksByAnswer(side, only));
  const differences = [];
  for (const one of thread.gold?.differences ?? []) (differences[one[0]] ??= []).push(one);
  const all = [...sides.at(-1).places.keys()];
  const hasPassage = (row) =>
    sides.some((side, column) => marks[column][side.places[row]]?.some((mark) => mark.label));
  const rows = only === null ? all : all.filter(hasPassage);
  const answer = (row) => {
    const name = sides[0].names[row] ?? sides[1].names[sides[1].places[row]];
    const differs = differenceText(differences[row]);
    const facts = [name, ...answerCredits(thread, row), differs && element("strong", "differs", differs)];
    const posts = sides.map((side, column) => postView(side, row, marks[column], pattern, sides.length > 1));
    const heading = element("h4", "meta", ...dotted(...facts));
    const node = element("div", "answer", heading, element("div", "versions", ...posts));
    node.dataset.answer = row + 1;
    return node;
  };
  const heading = element("h3", "", "Answers");
  if (rows.length < all.length) {
    const share = `${figure(rows.length)} of ${plural(all.length, "answer")}`;
    heading.replaceChildren(`${share} with ${labelName(only)} `, button("link", "Show every answer", showAll));
  }
  return element("section", "answers", all.length && heading, fragment(rows.map(answer)));
}

function postView(side, row, marks, pattern, isTitled) {
  const answer = side.places[row] ?? null;
  const post =
    answer === null
      ? element("p", "muted", `This answer is not in the ${side.name} file.`)
      : userText("p", `post ${side.name}`, markedText(side.answers[answer], marks[answer] ?? [], pattern));
  return element("div", "", isTitled && element("h5", "", side.title), post);
}

function marksByAnswer(side, only) {
  const byAnswer = [];
  for (const [index, [answer, start, end, label]] of side.spans.entries()) {
    if ((only ?? label) === label) (byAnswer[answer] ??= []).push({ start, end, label, index });
  }
  for (const [answer, start, end, item, stances] of side.mentions ?? []) {
    (byAnswer[answer] ??= []).push({ start, end, item, stances });
  }
  return byAnswer;
}
