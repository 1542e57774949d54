// One thread: the question, the answers with their passages, and the summaries beside them.

// With `only`, passages and summaries of other perspectives are left out.
function threadView(thread, { only = null, pattern = null, expectGold = false } = {}) {
  const sides = [{ ...thread, name: "predicted", title: "Predicted" }];
  if (thread.gold) {
    sides.push({ answers: thread.answers, ...thread.gold, name: "gold", title: "Gold" });
  }
  const shown = labels.filter(
    (label) => (only ?? label) === label && sides.some((side) => side.labels.has(label)),
  );
  const cards = shown.map((label) => summaryCard(label, sides, pattern));
  const summaries = element(
    "aside",
    "summaries",
    element("h3", "", "Summaries ", element("span", "muted", "· click a sentence for its source")),
    fragment(cards),
  );
  return element(
    "article",
    thread.gold ? "thread compared" : "thread",
    threadHeading(thread, pattern),
    statusNotice(thread),
    expectGold && !thread.gold && element("p", "notice", "This thread has no gold labels."),
    element("div", "columns", cards.length && summaries, answersView(thread, sides, only, pattern)),
  );
}

function threadHeading(thread, pattern) {
  const name = thread.id === undefined ? "Thread" : `Thread ${thread.id}`;
  const count = ` · ${plural(thread.answers.length, "answer")}`;
  return element(
    "div",
    "question",
    element("p", "meta", sourceLink(name, thread.url), count),
    thread.question && userText("h2", "", markedText(thread.question, [], pattern)),
    thread.context && userText("p", "context", markedText(thread.context, [], pattern)),
  );
}

function statusNotice(thread) {
  if (thread.error !== undefined) {
    const lead = element("strong", "", "Failed: ");
    return element("p", "notice failed", lead, userText("span", "", thread.error));
  }
  if (!thread.annotated) return element("p", "notice", "This thread has not been annotated.");
  return !thread.labels.size && element("p", "notice", "No perspective was found in this thread.");
}

function sourceLink(name, url) {
  if (!url) return element("bdi", "", name);
  const link = element("a", "", element("bdi", "", name));
  return Object.assign(link, { href: url, target: "_blank", rel: "noopener noreferrer" });
}

function answersView(thread, sides, only, pattern) {
  const count = Math.max(...sides.map((side) => side.answers.length));
  const passages = sides.map((side) => passagesByAnswer(side, only));
  const section = element("section", "answers", count && element("h3", "", "Answers"));
  for (let answer = 0; answer < count; answer++) {
    const [id, url] = thread.sources?.[answer] ?? [];
    const source = (id || url) && sourceLink(id ? `post ${id}` : "source", url);
    const posts = sides.map((side, column) => {
      const words = markedText(side.answers[answer] ?? "", passages[column][answer] ?? [], pattern);
      const title = sides.length > 1 && element("h5", "", side.title);
      return element("div", "", title, userText("p", `post ${side.name}`, words));
    });
    const heading = element("h4", "meta", `Answer ${answer + 1}`, source && " · ", source);
    section.append(element("div", "answer", heading, element("div", "versions", ...posts)));
  }
  return section;
}

function passagesByAnswer(side, only) {
  const byAnswer = [];
  for (const [index, [answer, start, end, label]] of side.spans.entries()) {
    if ((only ?? label) === label) (byAnswer[answer] ??= []).push({ start, end, label, index });
  }
  return byAnswer;
}
