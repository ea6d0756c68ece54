// Steps through games that the server has reviewed. `page.js` owns the rest of the page.

const $ = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function showPosition(layout, position, text, moves = [], play = null) {
  drawBoard($("board"), layout, position, moves, play);
  $("text").hidden = Boolean(layout) || !text;
  $("text").textContent = text;
}

function showReplays(replays, chosen = 0) {
  const { title, description, method, board, steps } = replays[chosen], slider = $("step");
  const show = (number) => {
    slider.value = number;
    const step = steps[slider.value];
    $("status").textContent = step.caption;
    $("mark").textContent = step.note;
    $("mark").classList.toggle("blunder", step.blunder);
    showPosition(board, step, step.picture);
    drawCurve($("curve"), steps, slider.valueAsNumber, show);
  };
  $("title").textContent = title;
  $("method").textContent = `${description} ${method}`;
  const tabs = replays.map((replay, number) =>
    element("button", { onclick: () => showReplays(replays, number), ariaPressed: number === chosen }, replay.title));
  $("replays").replaceChildren(...(tabs.length > 1 ? tabs : []));
  $("moves").replaceChildren();
  setReviewing(true);
  slider.max = steps.length - 1;
  slider.oninput = () => show(slider.value);
  $("back").onclick = () => show(slider.valueAsNumber - 1);
  $("forward").onclick = () => show(slider.valueAsNumber + 1);
  show(0);
  slider.focus();
}

function setReviewing(on) {
  $("playing").hidden = on;
  $("reviewing").hidden = $("verdict").hidden = !on;
  $("advice").hidden = true;
  if (on) $("history").hidden = $("seats").hidden = true;
}
