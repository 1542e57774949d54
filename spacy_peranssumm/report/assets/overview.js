// The corpus at a glance. The chart's bars are also the perspective filter.

function totalsText(failures) {
  const sum = (count) => threads.reduce((total, thread) => total + count(thread), 0);
  return [
    plural(threads.length, "thread"),
    plural(sum((thread) => thread.answers.length), "answer"),
    plural(sum((thread) => thread.spans.length), "passage"),
    failures && `${failures.toLocaleString("en")} failed`,
  ].filter(Boolean).join(" · ");
}

class Chart {
  constructor(container, sides, onChoose) {
    this.sides = sides;
    this.rows = labels.map((label) => {
      const bars = sides.map(() => element("span", "bar", element("i"), element("span")));
      const name = userText("span", "name", labelName(label));
      const row = styled(element("button", "", name, element("span", "", ...bars)), label);
      row.title = definitions.get(label) ?? label;
      row.addEventListener("click", () => onChoose(label));
      container.append(row);
      return { label, row, bars };
    });
    if (!labels.length) container.append(element("p", "muted", "No perspective was found."));
  }

  // Failed and unannotated threads say nothing about perspectives, so they are not counted.
  show(matching, chosen) {
    for (const [column, { name, of }] of this.sides.entries()) {
      const counted = matching.map(of).filter((side) => side?.annotated);
      for (const { label, row, bars } of this.rows) {
        const count = counted.filter((side) => side.labels.has(label)).length;
        const percent = (100 * count) / (counted.length || 1);
        const [fill, figure] = bars[column].children;
        fill.style.setProperty("--share", `${percent}%`);
        figure.textContent = `${count.toLocaleString("en")} (${Math.round(percent)}%) ${name}`;
        row.ariaPressed = String(label === chosen);
      }
    }
  }
}
