// Summary cards, whose sentences open the passages behind them.

const QUOTES_SHOWN = 20;

// A side is a prediction or its gold: {name, title, answers, spans, summaries, labels}.
function summaryCard(label, sides, pattern) {
  const card = styled(element("section", "card", userText("h4", "", labelName(label))), label);
  if (definitions.has(label)) card.firstChild.title = definitions.get(label);
  for (const side of sides) {
    if (sides.length > 1) card.append(element("h5", "", side.title));
    card.append(summaryText(label, side, pattern));
  }
  return card;
}

function summaryText(label, side, pattern) {
  const everySpan = [...side.spans.keys()].filter((index) => side.spans[index][3] === label);
  const [, text, citations] = side.summaries.find(([name]) => name === label) ?? [];
  const paragraph = userText("p", `summary ${side.name}`);
  if (!text) {
    const words = `${plural(everySpan.length, "passage")}, no summary.`;
    paragraph.classList.add("muted");
    paragraph.append(everySpan.length ? sentence(words, side, everySpan, false) : "None.");
    return paragraph;
  }
  if (!citations.length) {
    const words = markedText(text, [], pattern);
    paragraph.append(everySpan.length ? sentence(words, side, everySpan, false) : words);
    return paragraph;
  }
  const units = unitOffsets(text);
  let done = 0;
  for (const [start, end, spans] of citations.toSorted((a, b) => a[0] - b[0])) {
    const from = Math.max(units(start), done);
    if (units(end) <= from) continue;
    paragraph.append(markedText(text.slice(done, from), [], pattern));
    done = units(end);
    paragraph.append(sentence(markedText(text.slice(from, done), [], pattern), side, spans, true));
  }
  paragraph.append(markedText(text.slice(done), [], pattern));
  return paragraph;
}

// A real button cannot wrap from line to line with the text around it.
function sentence(words, side, spans, cited) {
  const node = element("span", "sentence", words);
  Object.assign(node, { role: "button", tabIndex: 0, ariaExpanded: "false" });
  node.addEventListener("click", () => toggleEvidence(node, side, spans, cited));
  node.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    node.click();
  });
  return node;
}

function closeEvidence() {
  document.querySelector(".evidence")?.remove();
  for (const node of document.querySelectorAll("[aria-expanded=true]")) node.ariaExpanded = "false";
  for (const mark of document.querySelectorAll("mark.cited")) mark.classList.remove("cited");
}

function toggleEvidence(node, side, spans, cited) {
  const wasOpen = node.ariaExpanded === "true";
  closeEvidence();
  if (wasOpen) return;
  node.ariaExpanded = "true";
  const wanted = new Set(spans.map(String));
  const marks = [...document.querySelectorAll(`.post.${side.name} mark`)].filter((mark) =>
    wanted.has(mark.dataset.span),
  );
  for (const mark of marks) mark.classList.add("cited");
  const heading = cited ? `Based on ${plural(spans.length, "passage")}` : "All its passages";
  const quotes = spans.slice(0, QUOTES_SHOWN).map((index) => quotation(side, index, marks));
  const rest = spans.length - quotes.length;
  node.after(
    element(
      "span",
      "evidence",
      element("strong", "", spans.length ? heading : "No passage is cited for this sentence"),
      ...quotes,
      rest && `${plural(rest, "more passage")} outlined in the answers.`,
    ),
  );
  // Where the summaries stand above the answers, scrolling would take the reader away from them.
  if (getComputedStyle(node.closest(".summaries")).position === "sticky") reveal(marks[0]);
}

function quotation(side, index, marks) {
  const [answer, start, end] = side.spans[index];
  const units = unitOffsets(side.answers[answer]);
  const words = side.answers[answer].slice(units(start), units(end));
  const source = element("button", "link", `Answer ${answer + 1}`);
  source.addEventListener("click", () => {
    const mark = marks.find((mark) => mark.dataset.span === String(index));
    if (!mark) return;
    mark.tabIndex = -1;
    mark.focus({ preventScroll: true });
    reveal(mark);
  });
  return element("span", "quote", userText("q", "", words), " ", source);
}

function reveal(mark) {
  mark?.scrollIntoView({ block: "nearest" });
}

addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  document.querySelector(".evidence:focus-within")?.previousSibling.focus();
  closeEvidence();
});
