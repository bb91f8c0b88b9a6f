// The list of speakers, a page at a time, and their sheets. Names reach the page as text nodes only.
const { speakers, legend, scale, sets } = JSON.parse(document.getElementById("data").textContent);
const PAGE = 40;
const byId = (id) => document.getElementById(id);
let listed = speakers;
let first = 0;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2).filter(Boolean));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const label = (x, y, size, text, more) => svg("text", { x, y, "font-size": size, ...more }, text);
const figure = (title, note, picture) =>
  html("figure", {}, html("figcaption", {}, title, html("small", {}, note)), picture);

const decimal = (value) => (value === null ? "-" : value.toFixed(1));
const ipa = (item) => item.ipa.map((sound) => `/${sound}/`).join(" and ");
const clock = (seconds) => `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(2).padStart(5, "0")}`;
const chances = (one) => Object.entries(one.probabilities).sort((a, b) => b[1] - a[1]).slice(0, 3)
  .map(([name, chance]) => `${name} ${Math.round(100 * chance)}%`).join(", ");

function scoreLine(one) {
  const x = (value) => 15 + (370 * (value - scale.lowest)) / (scale.highest - scale.lowest);
  const [low, high] = one.interval ?? [one.score, one.score];
  return svg("svg", { class: "scale", viewBox: "0 0 400 40", role: "img", "aria-label": "The score on its scale" },
    svg("line", { x1: 15, x2: 385, y1: 12, y2: 12, stroke: "#111" }),
    svg("rect", { x: x(low), y: 5, width: x(high) - x(low), height: 14, fill: "#bbb", stroke: "#111" }),
    svg("circle", { cx: x(one.score), cy: 12, r: 5 }),
    [scale.lowest, scale.highest].map((end) => label(x(end), 30, 11, String(+end.toFixed(2)))));
}

// How far pair (i, j) is from proficient speakers', in standard deviations; null with too few instances.
function gap(one, a, b) {
  const [i, j, n] = [Math.min(a, b), Math.max(a, b), legend.sounds.length];
  const code = i === j ? "." : one.gaps[(i * (2 * n - i - 1)) / 2 + j - i - 1];
  return code === "." ? null : code.charCodeAt(0) - "e".charCodeAt(0);
}
const isMeasured = (one, a) => legend.sounds.some((_, b) => gap(one, a, b) !== null);

function heatMap(one) {
  const shown = [...legend.sounds.keys()].filter((k) => isMeasured(one, k))
    .sort((a, b) => legend.sounds[b].is_vowel - legend.sounds[a].is_vowel);
  if (shown.length < 3) return null;
  const at = (place) => 21 + 12 * place;
  const marks = shown.map((a, row) => [
    label(7, at(row), 9, legend.sounds[a].ipa),
    label(at(row), 7, 9, legend.sounds[a].ipa),
    shown.map((b, column) => {
      const [z, x, y] = [gap(one, a, b), at(column), at(row)];
      const cell = { x: x - 6, y: y - 6, width: 12, height: 12, stroke: "#ddd", "stroke-width": 0.5 };
      const grey = 255 - 16 * Math.min(z, 0) ** 2;
      return svg("g", {}, svg("title", {}, `${legend.sounds[a].ipa} ${legend.sounds[b].ipa}: ${z ?? "-"}`),
        svg("rect", { ...cell, fill: `rgb(${grey} ${grey} ${grey})` }),
        z > 0 && svg("circle", { cx: x, cy: y, r: 1.2 * z, fill: "none", stroke: "#666", "stroke-width": 0.7 }));
    }),
  ]);
  const size = Math.max(at(shown.length), 240);
  return figure("Distances between sounds",
    "Dark: closer together than proficient speakers say them. Rings: further apart.",
    svg("svg", { viewBox: `0 0 ${size} ${at(shown.length)}`, role: "img", "aria-label": "Heat map" }, marks.flat()));
}

function vowelMap(one) {
  const shown = [...legend.reference.keys()].filter((k) => isMeasured(one, legend.vowels[k]));
  if (shown.length < 3) return null;
  const reach = Math.max(0.01, ...[...legend.reference, ...one.vowels].flat().map(Math.abs));
  const place = (point) => point.map((value) => 150 + (135 * value) / reach);
  const marks = shown.map((k) => {
    const [[x1, y1], [x2, y2]] = [place(legend.reference[k]), place(one.vowels[k])];
    return [
      svg("line", { x1, y1, x2, y2, stroke: "#888" }),
      svg("circle", { cx: x1, cy: y1, r: 3, fill: "#fff", stroke: "#555" }),
      label(x2, y2, 13, legend.sounds[legend.vowels[k]].ipa,
        { "font-weight": 700, stroke: "#fff", "stroke-width": 3, "paint-order": "stroke" }),
    ];
  });
  return figure("Vowels", "Letters: this speaker. Rings: proficient speakers. Vowels that sound alike lie close.",
    svg("svg", { viewBox: "0 0 300 300", role: "img", "aria-label": "Vowel map" },
      svg("rect", { width: 300, height: 300, fill: "none", stroke: "#ccc" }), marks));
}

function advice(title, items) {
  const heard = (at) => `${at.word ? `“${at.word}” ` : ""}at ${clock(at.start)} in ${at.recording}`;
  return [html("h4", {}, title), items.length === 0
    ? html("p", { class: "note" }, "None with enough evidence.")
    : html("ul", {}, items.map((item) => html("li", {}, html("strong", {}, ipa(item)),
      item.example && ` as in “${item.example}”`, `, said ${item.count} times. `,
      html("span", { class: "note" }, `Listen to ${item.instances.map(heard).join("; ")}.`))))];
}

function sheet(one) {
  const facts = [
    one.interval && `90% interval ${one.interval.map(decimal).join(" to ")}`,
    one.cefr && `CEFR ${one.cefr}`,
    ...Object.entries(one.aspects).map(([aspect, score]) => `${aspect} ${decimal(score)}`),
  ];
  return html("article", { class: "sheet" }, html("h3", {}, one.speaker),
    one.flag && html("p", { class: "flag" }, html("strong", {}, "A human should listen: "), one.flag),
    one.score === null ? html("p", {}, chances(one)) : [
      html("p", {}, html("span", { class: "score" }, decimal(one.score)), facts.filter(Boolean).join(" · ")),
      scoreLine(one),
    ],
    one.gaps && [advice("Sounds to practise", one.practise), advice("Contrasts that merge", one.merged),
      html("div", { class: "figures" }, heatMap(one), vowelMap(one))].flat());
}

const showSheets = (chosen) => byId("sheets").replaceChildren(...chosen.map(sheet));

function nameButton(one) {
  const button = html("button", {}, one.speaker);
  button.onclick = () => {
    showSheets([one]);
    byId("sheets").scrollIntoView();
  };
  return button;
}

const columns = [
  ["speaker", nameButton],
  sets > 1 && ["set", (one) => one.set],
  scale ? ["score", (one) => decimal(one.score)] : ["likeliest", chances],
  scale && ["90% interval", (one) => one.interval?.map(decimal).join(" to ")],
  legend && ["practise", (one) => one.practise.map(ipa).join(" ")],
  ["a human should listen", (one) => one.flag],
].filter(Boolean);

function showPage(start) {
  first = start;
  const page = listed.slice(first, first + PAGE);
  byId("range").textContent = `${first + Math.sign(page.length)} to ${first + page.length} of ${listed.length}`;
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE >= listed.length;
  byId("roster").replaceChildren(
    html("thead", {}, html("tr", {}, columns.map(([title]) => html("th", { scope: "col" }, title)))),
    html("tbody", {}, page.map((one) => html("tr", {}, columns.map(([, cell]) => html("td", {}, cell(one)))))));
  showSheets(page.slice(0, 1));
}

function choose() {
  const wanted = byId("search").value.toLowerCase();
  const key = {
    name: () => 0,
    low: (one) => one.score ?? 1e9,
    high: (one) => -(one.score ?? -1e9),
    flag: (one) => (one.flag ? 0 : 1),
  }[byId("order").value];
  listed = speakers.filter((one) => one.speaker.toLowerCase().includes(wanted)).sort((a, b) => key(a) - key(b));
  showPage(0);
}

byId("search").oninput = byId("order").onchange = choose;
byId("previous").onclick = () => showPage(first - PAGE);
byId("next").onclick = () => showPage(first + PAGE);
byId("all").onclick = () => showSheets(listed.slice(first, first + PAGE));
choose();
