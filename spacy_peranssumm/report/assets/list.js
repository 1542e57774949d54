// The list of threads. Only the rows in view exist, however many threads there are.

const ROW_HEIGHT = 72;
const SPARE_ROWS = 4;

class ThreadList {
  constructor(box, onSelect) {
    Object.assign(this, { box, onSelect, rows: box.firstElementChild, items: [], selected: -1 });
    box.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    box.addEventListener("scroll", () => this.draw());
    box.addEventListener("keydown", (event) => this.onKey(event));
    new ResizeObserver(() => this.draw()).observe(box);
  }

  // Selects `wanted` if it is among `items`, or else the first.
  show(items, wanted) {
    this.items = items;
    this.rows.style.height = `${items.length * ROW_HEIGHT}px`;
    this.select(items.indexOf(wanted));
  }

  select(position) {
    const { box, items } = this;
    this.selected = Math.max(0, Math.min(position, items.length - 1));
    const top = this.selected * ROW_HEIGHT;
    box.scrollTop = Math.min(top, Math.max(box.scrollTop, top + ROW_HEIGHT - box.clientHeight));
    box.setAttribute("aria-activedescendant", items.length ? `row-${this.selected}` : "");
    this.draw();
    this.onSelect(items[this.selected]);
  }

  onKey(event) {
    const page = Math.floor(this.box.clientHeight / ROW_HEIGHT);
    const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page };
    const move = { ...moves, Home: -Infinity, End: Infinity }[event.key];
    if (move === undefined) return;
    event.preventDefault();
    this.select(this.selected + move);
  }

  draw() {
    const { scrollTop, clientHeight } = this.box;
    const first = Math.max(Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const stop = Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS;
    const visible = this.items.slice(first, stop);
    this.rows.replaceChildren(...visible.map((thread, index) => this.row(thread, first + index)));
  }

  row(thread, position) {
    const title = thread.question || thread.context || thread.answers.find(Boolean) || thread.id;
    const state =
      thread.error !== undefined
        ? element("strong", "failed", "Failed")
        : thread.annotated ? plural(thread.labels.size, "perspective") : "not annotated";
    const row = element(
      "div",
      "row",
      userText("span", "title", (title || "Untitled").slice(0, 200)),
      element("span", "meta", `${plural(thread.answers.length, "answer")} · `, state),
    );
    Object.assign(row, {
      id: `row-${position}`,
      role: "option",
      ariaSelected: String(position === this.selected),
      ariaPosInSet: position + 1,
      ariaSetSize: this.items.length,
    });
    row.style.top = `${position * ROW_HEIGHT}px`;
    row.addEventListener("click", () => this.select(position));
    return row;
  }
}
