// Text with labelled passages. Users' text only ever becomes text nodes.

const byId = (id) => document.getElementById(id);
const threads = JSON.parse(byId("threads").textContent);
const definitions = new Map(JSON.parse(byId("definitions").textContent));
const labels = labelsInUse();

const HUES = [25, 150, 300, 85, 240];
const UNDERLINES = ["double 1px", "solid 1px", "solid 3px", "dotted 2px", "dashed 1.5px"];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function fragment(nodes) {
  const all = document.createDocumentFragment();
  for (const node of nodes) all.append(node);
  return all;
}

// Lays out right-to-left text on its own terms.
function userText(tag, className, ...children) {
  return Object.assign(element(tag, className, ...children), { dir: "auto" });
}

function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function labelsOf(side) {
  return new Set([...side.spans.map((span) => span[3]), ...side.summaries.map(([label]) => label)]);
}

// The default perspectives in their usual order, then any others.
function labelsInUse() {
  const used = new Set();
  for (const thread of threads) {
    for (const side of thread.gold ? [thread, thread.gold] : [thread]) {
      side.labels = labelsOf(side);
      for (const label of side.labels) used.add(label);
    }
  }
  const known = [...definitions.keys()].filter((label) => used.has(label));
  return [...known, ...[...used].filter((label) => !definitions.has(label)).sort()];
}

function labelName(label) {
  return definitions.has(label) ? label[0] + label.slice(1).toLowerCase() : label;
}

function styled(node, label) {
  const known = [...definitions.keys()].indexOf(label);
  const index = known < 0 ? labels.indexOf(label) : known;
  node.style.setProperty("--hue", known < 0 ? (195 + index * 137.5) % 360 : HUES[known]);
  node.style.setProperty("--underline", UNDERLINES[index % UNDERLINES.length]);
  node.dataset.label = label;
  return node;
}

// Stored offsets count code points, but JavaScript strings count UTF-16 units.
function unitOffsets(text) {
  if (!/[\ud800-\udbff]/.test(text)) return (offset) => offset;
  const units = [0];
  for (const character of text) units.push(units.at(-1) + character.length);
  return (offset) => units[offset];
}

// `passages` hold {start, end, label, index} in code points, and may overlap in any way.
// `pattern` finds the words that were searched for.
function markedText(text, passages, pattern) {
  const units = unitOffsets(text);
  const ranges = passages.map((one) => ({ ...one, start: units(one.start), end: units(one.end) }));
  for (const hit of pattern ? text.matchAll(pattern) : []) {
    ranges.push({ start: hit.index, end: hit.index + hit[0].length });
  }
  ranges.sort((a, b) => a.start - b.start || b.end - a.end);
  const edges = new Set([0, text.length, ...ranges.flatMap(({ start, end }) => [start, end])]);
  const cuts = [...edges].sort((a, b) => a - b);
  const pieces = [];
  let open = [];
  let next = 0;
  for (let cut = 1; cut < cuts.length; cut++) {
    const start = cuts[cut - 1];
    open = open.filter((range) => range.end > start);
    while (ranges[next]?.start === start) open.push(ranges[next++]);
    pieces.push(markedPiece(text.slice(start, cuts[cut]), start, open));
  }
  return fragment(pieces);
}

function markedPiece(text, start, open) {
  const passages = open.filter((range) => range.label !== undefined);
  let node = passages.length < open.length ? element("b", "hit", text) : text;
  for (const [depth, passage] of [...passages.entries()].reverse()) {
    node = styled(element("mark", "", node), passage.label);
    node.style.setProperty("--depth", depth);
    node.dataset.span = passage.index;
    node.title = labelName(passage.label);
    if (passage.start === start) node.dataset.tag = node.title;
  }
  return node;
}
