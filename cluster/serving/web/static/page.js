// Plays a game through the API. Everything from the server is shown as text, never as markup.

const LISTING_MILLISECONDS = 5000;
const SIMULATIONS = [0, 25, 100, 400, 1600];
const SEATS = ["First", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh", "Eighth"];

let listing = null, game = null, busy = false;

async function api(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const response = await fetch(`v1/${path}`, { method, headers, body: body && JSON.stringify(body) });
  $("unlock").hidden = response.status !== 401;
  if (response.status === 401) throw new Error(sessionStorage.token ? "That token is wrong." : "");
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).detail ?? response.statusText);
  return response.status === 204 ? null : response.json();
}

// One thing at a time, with `status` shown meanwhile. After a failure the game is drawn again as it was.
async function attempt(status, work) {
  if (busy) return;
  busy = true;
  $("table").ariaBusy = true;
  $("status").textContent = status;
  $("error").hidden = true;
  try {
    await work();
  } catch (error) {
    showGame(game);
    $("error").textContent = error.message;
    $("error").hidden = !error.message;
  } finally {
    busy = false;
    $("table").ariaBusy = false;
  }
}

async function listPlayers() {
  const found = await api("GET", "players");
  if (JSON.stringify(found) === JSON.stringify(listing)) return;
  listing = found;
  const option = ({ name, note }) => element("option", { value: name }, note ? `${name} (${note})` : name);
  const levels = found.levels?.map(option) ?? [element("option", { disabled: true }, "being measured")];
  const groups = { Levels: levels, Members: found.members.map(option), Baselines: found.baselines.map(option) };
  const filled = Object.entries(groups).filter(([, options]) => options.length);
  refill($("opponent"), [
    ...(found.champion ? [option({ name: "champion", note: found.champion })] : []),
    ...filled.map(([label, options]) => element("optgroup", { label }, ...options)),
  ]);
  refill($("baseline"), found.baselines.map(option));
  const counts = SIMULATIONS.filter((count) => count <= found.simulations);
  refill($("simulations"), counts.map((value) => element("option", { value, selected: value === 100 }, value || "none")));
  refill($("seat"), SEATS.slice(0, found.seats).map((name, value) => element("option", { value }, name)));
  $("others").textContent = isDuel() ? "Opponent" : "In the other seats";
  $("text").classList.toggle("wrapped", found.seats > 2);  // a table's views have long lines, and seldom a grid
  $("losses").hidden = found.teams.length === 1;
  $("run").textContent = found.run;
  $("game").textContent = found.game;
  document.title = `${found.run}: selfplay`;
  for (const part of document.querySelectorAll(".duel")) part.hidden = found.seats === 1;
  document.querySelector("main").hidden = false;
  offerSearch();
}

function isDuel() {
  return listing?.seats === 2 && listing.teams.length === 2;
}

function refill(select, children) {
  const chosen = select.value;
  select.replaceChildren(...children);
  if ([...select.options].some((option) => option.value === chosen)) select.value = chosen;
}

function offerSearch() {
  const name = $("opponent").value, member = name === "champion" || listing.members.some((each) => each.name === name);
  $("searching").hidden = !(listing.simulations && member && listing.seats > 1);
}

function showGame(view, probabilities = null) {
  game = view;
  setReviewing(false);
  $("history").hidden = !view?.log.length;
  $("undo").ariaDisabled = !view?.log.some((move) => move.by === "you");
  $("hint").ariaDisabled = !view || Boolean(view.result);
  $("review").ariaDisabled = !view;
  $("status").textContent = view ? (view.result ?? `Your move${colour(view)}${company(view)}`) : "Choose an opponent to start.";
  showSeats(view);
  const moves = (view?.legal ?? []).map((move) => ({ ...move, probability: probabilities?.[move.action] }));
  showPosition(view?.board, view, view?.text ?? "", moves, play);
  const hadFocus = $("moves").contains(document.activeElement);
  $("moves").replaceChildren(...moves.filter((move) => move.cell === null).map((move) => {
    const share = probabilities ? [element("small", {}, `${Math.round(100 * move.probability)}%`)] : [];
    return element("button", { onclick: () => play(move) }, move.name, ...share);
  }));
  if (hadFocus) ($("moves").firstChild ?? $("board").querySelector("[tabindex='0']") ?? $("review")).focus();
  $("log").replaceChildren(...(view?.log ?? []).map(logged));
  $("log").scrollTop = $("log").scrollHeight;
  if (view) history.replaceState(null, "", `#game=${view.id}`);
}

function logged({ by, seat, name }) {
  const item = element("li", { className: by, title: by }, name);
  if (listing.seats > 2 && seat !== null) item.dataset.seat = SEATS[seat];
  return item;
}

// Who sits where and, at the end, what each has won. A duel needs it only if more than 1 and -1 is at stake.
function showSeats(view) {
  const payoffs = view?.payoffs, plain = !payoffs || ["1,-1", "-1,1", "0,0"].includes(String(payoffs));
  $("seats").hidden = !view || listing.seats === 1 || (isDuel() && plain);
  if ($("seats").hidden) return;
  const team = listing.teams.find((seats) => seats.includes(view.seat));
  $("seats").replaceChildren(...SEATS.slice(0, listing.seats).map((name, seat) => {
    const who = seat === view.seat ? "you" : team.includes(seat) ? "partner" : "";
    const won = payoffs ? [": ", element("strong", {}, Number(payoffs[seat].toPrecision(6)))] : [];
    return element("li", { className: who }, who ? `${name} (${who})` : name, ...won);
  }));
}

function company({ player }) {
  if (listing.seats === 1) return "";
  return isDuel() ? `, against ${player}` : `, with ${player} in the other seat${listing.seats > 2 ? "s" : ""}`;
}

function colour({ board, seat }) {
  return board ? ` as ${(board.drops ? ["red", "yellow"] : ["black", "white"])[seat]}` : "";
}

function play(move) {
  attempt("Thinking…", async () => {
    if (move.cell !== null) {
      const stones = game.stones.slice(0, move.cell) + "xo"[game.seat] + game.stones.slice(move.cell + 1);
      drawBoard($("board"), game.board, { stones, last: move.cell });
    }
    showGame(await api("POST", `games/${game.id}/moves`, { move: move.action }));
  });
}

async function newGame() {
  const simulations = $("searching").hidden ? 0 : Number($("simulations").value), old = game;
  const player = $("opponent").value + (simulations ? `:simulations=${simulations}` : "");
  showGame(await api("POST", "games", { player, seat: Number($("seat").value) }));
  if (old && !old.log.some((move) => move.by === "you")) await api("DELETE", `games/${old.id}`);
}

async function hint() {
  const { player, action, probabilities, value } = await api("GET", `games/${game.id}/hint`);
  showGame(game, probabilities);
  const likeliest = probabilities ? probabilities.indexOf(Math.max(...probabilities)) : action;
  const { name } = game.legal.find((move) => move.action === likeliest);
  const expects = value === null ? "" : ` It expects a payoff of ${value.toFixed(2)} for you.`;
  $("advice").textContent = `${player.split(":")[0]} is likeliest to play ${name}.${expects}`;
  $("advice").hidden = false;
}

async function findLosses() {
  const baseline = $("baseline").value, found = await api("GET", `losses?${new URLSearchParams({ baseline })}`);
  if (found.length) return showReplays(found);
  showGame(game);
  $("advice").textContent = `The champion lost none of its new games against ${baseline}.`;
  $("advice").hidden = false;
}

async function open() {
  await listPlayers();
  const id = new URLSearchParams(location.hash.slice(1)).get("game");
  if (id) showGame(await api("GET", `games/${encodeURIComponent(id)}`));
  else await newGame();
}

function onPress(id, status, work) {
  $(id).onclick = () => $(id).ariaDisabled === "true" || attempt(status, work);
}

function onSubmit(id, status, work) {
  $(id).onsubmit = (event) => {
    event.preventDefault();
    attempt(status, work);
  };
}

onPress("undo", "Undoing…", async () => showGame(await api("POST", `games/${game.id}/undo`)));
onPress("hint", "Thinking…", hint);
onPress("review", "Reviewing…", async () => showReplays([await api("GET", `games/${game.id}/review`)]));
onSubmit("new", "Starting…", newGame);
onSubmit("losses", "Playing new games…", findLosses);
onSubmit("any", "Reviewing…", async () => showReplays([await api("POST", "review", { moves: $("line").value })]));
onSubmit("unlock", "Starting…", () => {
  sessionStorage.token = $("token").value.trim();
  return open();
});
$("close").onclick = () => {
  showGame(game);
  $("review").focus();
};
$("opponent").onchange = offerSearch;
document.onkeydown = (event) => {
  const typing = event.target.matches("select, input:not([type=range])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || $("playing").hidden) return;
  [...document.querySelectorAll("[aria-keyshortcuts]")].find((each) => each.ariaKeyShortcuts === event.key.toUpperCase())?.click();
};
onhashchange = () => attempt("Starting…", open);
setInterval(() => listing && !document.hidden && listPlayers().catch(() => {}), LISTING_MILLISECONDS);
attempt("Starting…", open);
