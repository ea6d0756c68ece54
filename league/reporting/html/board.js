// Draws a board and a value curve, for the report and for the page that `selfplay serve` gives.

const STONE_NAMES = { x: "first player's stone", o: "second player's stone", ".": "empty" };

// `position` has the `stones`, and may have the cells `last` and `better`. To play on it, `moves` are the
// legal ones, each with its `cell`, `name` and perhaps a `probability`, and `play` is called with one.
function drawBoard(root, layout, position, moves = [], play = null) {
  root.hidden = !layout;
  if (!layout) return;
  if (root.layout !== JSON.stringify(layout)) buildBoard(root, layout);
  const byCell = new Map(moves.filter((move) => move.cell !== null).map((move) => [move.cell, move]));
  root.cells.forEach((button, cell) => {
    const own = byCell.get(cell), column = cell % layout.columns, row = Math.floor(cell / layout.columns);
    const move = layout.drops ? [...byCell.values()].find((each) => each.cell % layout.columns === column) : own;
    const place = layout.down.length ? layout.across[column] + layout.down[row] : `row ${row + 1}, column ${column + 1}`;
    const share = own?.probability >= 0.005 ? `${Math.round(100 * own.probability)}%` : "";
    const marks = { legal: own, last: cell === position.last, better: cell === position.better, hinted: share };
    button.className = `cell stone-${position.stones[cell].replace(".", "none")}`;
    for (const [name, on] of Object.entries(marks)) button.classList.toggle(name, Boolean(on));
    button.firstChild.textContent = share;
    button.ariaLabel = own ? `Play ${own.name}${share && `, ${share}`}` : `${place}: ${STONE_NAMES[position.stones[cell]]}`;
    button.ariaDisabled = String(!move);
    button.onclick = move && play ? () => play(move) : null;
  });
  // One cell is in the tab order, and the arrow keys reach the others.
  const focused = root.cells.indexOf(document.activeElement);
  const entry = focused >= 0 ? focused : play ? (byCell.keys().next().value ?? 0) : -1;
  root.cells.forEach((button, cell) => { button.tabIndex = cell === entry ? 0 : -1; });
}

function buildBoard(root, layout) {
  const { rows, columns } = layout, hexagons = layout.grid === "hexagons";
  const left = layout.down.length ? 0.7 : 0.2, top = layout.across.length ? 0.7 : 0.2;
  const slant = hexagons ? 0.5 : 0, pitch = hexagons ? 0.866 : 1, height = hexagons ? 1.155 : 1;
  const wide = left + columns + slant * (rows - 1) + 0.2, high = top + pitch * (rows - 1) + height + 0.2;
  const place = (tag, x, y, width, tall) => {
    const element = root.appendChild(document.createElement(tag));
    const box = { left: x / wide, top: y / high, width: width / wide, height: tall / high };
    for (const [side, share] of Object.entries(box)) element.style[side] = `${100 * share}%`;
    return element;
  };
  const level = (row) => (layout.upwards ? rows - 1 - row : row);
  root.replaceChildren();
  root.className = `board ${layout.drops ? "drops" : layout.grid}`;
  root.style.aspectRatio = wide / high;
  root.style.setProperty("--cell", `${100 / wide}cqw`);
  root.layout = JSON.stringify(layout);
  layout.across.forEach((label, column) => { place("span", left + column, 0, 1, top).textContent = label; });
  layout.down.forEach((label, row) => {
    place("span", slant * level(row), top + pitch * level(row), left, height).textContent = label;
  });
  root.cells = Array.from({ length: rows * columns }, (_, cell) => {
    const y = level(Math.floor(cell / columns)), x = cell % columns;
    const button = place("button", left + x + slant * y, top + pitch * y, 1, height);
    const edges = { top: y === 0, bottom: y === rows - 1, left: x === 0, right: x === columns - 1 };
    button.dataset.edges = Object.keys(edges).filter((side) => edges[side]).join(" ");
    button.append(document.createElement("i"));
    return button;
  });
  root.onkeydown = (event) => {
    const up = layout.upwards ? columns : -columns;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: up, ArrowDown: -up }[event.key];
    const next = step && root.cells[root.cells.indexOf(event.target) + step];
    if (!next) return;
    event.preventDefault();
    event.target.tabIndex = -1;
    next.tabIndex = 0;
    next.focus();
  };
}

// Each step may have a `value` and be a `blunder`. A click calls `pick` with the nearest step's number.
function drawCurve(svg, steps, current, pick) {
  const known = [...steps.entries()].filter(([, step]) => step.value !== null);
  svg.toggleAttribute("hidden", known.length < 2);
  if (known.length < 2) return;
  const most = Math.max(1e-9, ...known.map(([, step]) => Math.abs(step.value)));
  const x = (n) => 34 + (358 * n) / (steps.length - 1), y = (value) => 45 - (37 * value) / most;
  const add = (tag, attributes, text = "") => {
    const element = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
  };
  const line = known.map(([n, step]) => `${x(n)},${y(step.value)}`).join(" "), value = steps[current].value;
  svg.replaceChildren();
  svg.setAttribute("viewBox", "0 0 400 90");
  svg.setAttribute("role", "img");
  svg.ariaLabel = `The value after each move${value === null ? "" : `, now ${value.toFixed(2)}`}`;
  for (const level of [most, 0, -most]) {
    add("line", { class: "rule", x1: 34, x2: 392, y1: y(level), y2: y(level) });
    add("text", { x: 29, y: y(level) + 3.5, "text-anchor": "end" }, Number(level.toPrecision(2)));
  }
  add("polygon", { points: `${x(known[0][0])},${y(0)} ${line} ${x(known.at(-1)[0])},${y(0)}` });
  add("polyline", { points: line });
  add("line", { class: "now", x1: x(current), x2: x(current), y1: 2, y2: 88 });
  for (const [n, step] of steps.entries()) if (step.blunder) add("circle", { cx: x(n), cy: y(step.value ?? 0), r: 3.5 });
  svg.onclick = (event) => {
    const box = svg.getBoundingClientRect(), share = ((400 * (event.clientX - box.left)) / box.width - 34) / 358;
    pick(Math.round(Math.min(Math.max(share, 0), 1) * (steps.length - 1)));
  };
}
